"""The default method where explicit steps fail. An implicit step is accurate to about four digits."""

import math

import numpy as np
import pytest
from scipy import integrate, special

import hypertraj as ht
from hypertraj.models.caputo import implicit, newton

TIMES = np.linspace(0, 2, 51)


def mittag_leffler(alpha, x):
    """Return E_α(-x), by inverting its Laplace transform s^(α-1) / (s^α + x) along a parabola."""
    u = np.arange(-24, 25) / 8
    s = 2 * np.pi * (1 + 1j * u) ** 2
    terms = np.exp(s) * s ** (alpha - 1) / (s**alpha + np.expand_dims(x, -1)) * (1 + 1j * u)
    return terms.sum(axis=-1).real / 4


def test_mittag_leffler_oracle_matches_closed_forms_and_series():
    x, k = np.geomspace(1e-3, 1e6, 30), np.arange(400)
    np.testing.assert_allclose(mittag_leffler(0.5, x), special.erfcx(x), rtol=1e-9)
    np.testing.assert_allclose(mittag_leffler(1, x), np.exp(-x), atol=1e-10)
    series = ((-0.8) ** k * special.rgamma(0.1 * k + 1)).sum()
    assert mittag_leffler(0.1, 0.8) == pytest.approx(series, rel=1e-9)


@pytest.mark.parametrize("rate", [0.3, 2, 14, 1e3, 1e8])
@pytest.mark.parametrize("alpha", [0.02, 0.1, 0.3, 0.5, 0.8, 1])
def test_solve_caputo_matches_exact_decay_at_every_time(alpha, rate):
    y = ht.solve_caputo(lambda t, y: -rate * y, 1, alpha, TIMES)[:, 0]
    expected = mittag_leffler(alpha, rate * TIMES**alpha)
    np.testing.assert_allclose(y, expected, atol=2e-3)
    assert y[-1] == pytest.approx(expected[-1], rel=5e-3, abs=1e-6 if alpha == 1 else 0)


def test_solve_caputo_resolves_one_stiff_equation_among_many_nonstiff():
    rates = np.append(np.linspace(0.01, 0.1, 2500), 1e6)
    y0 = np.append(np.ones(2500), 1e-6)
    y = ht.solve_caputo(lambda t, y: -rates * y, y0, 0.2, TIMES)
    np.testing.assert_allclose(y[-1], y0 * mittag_leffler(0.2, rates * 2**0.2), rtol=1e-3)


@pytest.mark.parametrize("n", [5, 60])  # a dense matrix, and a sparse one
def test_solve_caputo_matches_eigendecomposition_of_heat_equation(n):
    laplacian = 100 * (np.eye(n, k=1) + np.eye(n, k=-1) - 2 * np.eye(n))
    eigenvalues, eigenvectors = np.linalg.eigh(laplacian)
    y0 = np.arange(n) % 3
    y = ht.solve_caputo(lambda t, y: laplacian @ y, y0, 0.7, TIMES)
    expected = (
        mittag_leffler(0.7, -eigenvalues * TIMES[:, None] ** 0.7) * (y0 @ eigenvectors)
    ) @ eigenvectors.T
    np.testing.assert_allclose(y, expected, atol=1e-3)


@pytest.mark.parametrize("alpha", [0.1, 0.6, 1])
def test_solve_caputo_matches_manufactured_nonlinear_solution(alpha):
    def compute_coupling(y):
        return np.array([-1e4 * y[0] ** 3 + 50 * y[1], -1e3 * np.tanh(y[1] - y[0]) - y[1]])

    def compute_solution(t):
        return np.array([1 + t**alpha, 1 + t**2 / 4])

    def f(t, y):
        derivative = [math.gamma(1 + alpha), t ** (2 - alpha) / math.gamma(3 - alpha) / 2]
        return derivative + compute_coupling(y) - compute_coupling(compute_solution(t))

    np.testing.assert_allclose(
        ht.solve_caputo(f, [1, 1], alpha, TIMES), compute_solution(TIMES).T, rtol=1e-3
    )


def test_solve_caputo_matches_scipy_on_robertson_problem():
    def f(t, y):
        slow_flux, fast_flux = 0.04 * y[0] - 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
        return [-slow_flux, slow_flux - fast_flux, fast_flux]

    expected = integrate.solve_ivp(
        f, (0, 40), [1, 0, 0], "LSODA", 20 * TIMES, rtol=1e-9, atol=1e-13
    ).y.T
    np.testing.assert_allclose(ht.solve_caputo(f, [1, 0, 0], 1, 20 * TIMES), expected, rtol=1e-3)


@pytest.mark.parametrize("mixing", [0, 0.001])
def test_solve_caputo_finds_positive_root_when_growth_is_faster_than_min_step(mixing):
    def f(t, y):
        return 100 * y * (1 - y) + mixing * (y[::-1] - y)

    y = ht.solve_caputo(f, [0.001, 0.002], 0.02, TIMES)
    # Long after the initial growth, D^α y is that of a jump from 0 to 1, and balances 100 (1 - y).
    np.testing.assert_allclose(1 - y[-1], 2**-0.02 / math.gamma(0.98) / 100, rtol=0.01)


def test_solve_caputo_handles_intermittent_stiffness():
    def f(t, y):
        return 1 - y * (1e7 if 0.5 < t < 1.02 else 1)

    y = ht.solve_caputo(f, 1, 1, TIMES)[:, 0]
    expected = np.select([TIMES < 0.5, TIMES < 1.02], [1, 0], 1 - np.exp(1.02 - TIMES))
    np.testing.assert_allclose(y, expected, atol=1e-3)


def test_solve_caputo_recovers_when_iterate_leaves_domain_of_f():
    actual = ht.solve_caputo(lambda t, y: 1 - 50 * math.sqrt(y[0]), 1, 1, TIMES)
    assert actual[-1, 0] == pytest.approx(1 / 50**2, rel=1e-3)


def test_solve_caputo_rejects_stiff_system_above_dense_limit(monkeypatch):
    monkeypatch.setattr(newton, "MAX_DENSE_EQUATIONS", 3)
    monkeypatch.setattr(implicit, "_MAX_ATTEMPTS", 100)
    with pytest.raises(ValueError, match="densely coupled"):
        ht.solve_caputo(lambda t, y: 1e6 * (np.sin(t) - y.cumsum()), np.arange(10), 1, TIMES)
