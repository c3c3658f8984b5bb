import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import hypertraj as ht
from caputo import solve_with_fodeint, solve_with_pycaputo
from hypertraj.models.caputo.kernel import compute_power_law_modes
from hypertraj.models.caputo.solve import METHODS

GRID = np.linspace(0, 1, 101)


def compute_decay_rates(t, y):
    return -y


def compute_coupled_rates(t, y):
    return np.array([np.sin(3 * t) - y[0] * y[1], y[0] - y[1]])


@given(st.floats(1e-6, 1), st.integers(1, 200_000))
def test_power_law_modes_match_exact_weights_at_every_age(alpha, steps):
    ages = np.unique(np.geomspace(1, steps, 50).astype(int))
    expected = np.append(1, ages**alpha * np.expm1(alpha * np.log1p(1 / ages))) / math.gamma(
        1 + alpha
    )
    kernel = compute_power_law_modes(alpha, steps)
    np.testing.assert_allclose(
        kernel.compute_powers(np.append(0, ages)) @ kernel.step_amplitudes, expected, rtol=1e-10
    )


@pytest.mark.parametrize("alpha", [0.2, 0.5, 0.8, 1])
def test_solve_caputo_matches_mittag_leffler_solutions(alpha):
    rates, t, k = np.array([-1, 0.5]), np.linspace(0, 1, 4001), np.arange(200)
    expected = (rates[:, None] ** k * special.rgamma(alpha * k + 1)).sum(axis=1)
    y = ht.solve_caputo(lambda t, y: rates * y, [1, 1], alpha, t)
    assert y.shape == (4001, 2)
    np.testing.assert_allclose(y[-1], expected, rtol=t[1] ** (1 + alpha))


@pytest.mark.parametrize("alpha", [0.4, 0.7, 1])
@pytest.mark.parametrize("method", METHODS)
def test_solve_caputo_converges_at_documented_order(alpha, method):
    def f(t, y):  # the solution is t^(2 + α)
        return math.gamma(3 + alpha) / 2 * t**2 + t ** (2 + alpha) - y

    coarse_error, fine_error = (
        ht.solve_caputo(f, 0, alpha, np.linspace(0, 1, n + 1), method=method)[-1, 0] - 1
        for n in (1000, 2000)
    )
    expected_order = 1 if method == "predictor" else 1 + alpha
    assert math.log2(coarse_error / fine_error) == pytest.approx(expected_order, abs=0.06)


def test_predictor_equals_euler_method_at_alpha_one():
    y = ht.solve_caputo(compute_decay_rates, 1, 1, GRID, method="predictor")
    np.testing.assert_allclose(y[:, 0], 0.99 ** np.arange(101), rtol=1e-13)


@pytest.mark.parametrize("epsilon", [1e-6, 1e-12, 1e-15])
def test_solve_caputo_is_continuous_at_alpha_one(epsilon):
    actual, expected = (
        ht.solve_caputo(compute_coupled_rates, [1, 2], alpha, GRID) for alpha in (1 - epsilon, 1)
    )
    np.testing.assert_allclose(actual, expected, atol=10 * epsilon + 1e-13, rtol=0)


@given(st.floats(0.01, 1), st.integers(1, 70), st.sampled_from(METHODS))
def test_solve_caputo_conserves_total_activity(alpha, steps, method):
    t = np.arange(steps + 1)
    k = ht.solve_caputo(lambda t, k: 1 + 3 * k / k.sum(), [1, 2, 7], alpha, t + 5, method=method)
    np.testing.assert_allclose(k.sum(axis=1), 10 + 6 * t**alpha / math.gamma(1 + alpha), rtol=1e-10)


@pytest.mark.parametrize("alpha", [0.3, 0.9])
@pytest.mark.parametrize("method", METHODS)
def test_solve_caputo_matches_pycaputo(alpha, method):
    def compute_nonstiff_rates(t, y):  # scaled down so that the explicit steps are accepted
        return compute_coupled_rates(t, y) / 20

    problem = compute_nonstiff_rates, np.array([1.0, 2.0]), alpha, GRID
    actual = ht.solve_caputo(*problem, method=method)
    np.testing.assert_allclose(actual, solve_with_pycaputo(*problem, method), atol=1e-9)


def test_predictor_matches_fodeint():
    problem = compute_coupled_rates, np.array([1.0, 2.0]), 0.6, np.linspace(0, 20, 2001)
    actual = ht.solve_caputo(*problem, method="predictor")
    np.testing.assert_allclose(actual, solve_with_fodeint(*problem), atol=1e-10)


def test_solve_caputo_accepts_f_that_returns_its_argument_or_reuses_a_buffer():
    buffer = np.empty(1)
    expected = ht.solve_caputo(lambda t, y: [y[0]], 1, 0.5, GRID)
    for f in (lambda t, y: y, lambda t, y: np.positive(y, out=buffer)):
        np.testing.assert_array_equal(ht.solve_caputo(f, 1, 0.5, GRID), expected)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        *(({"alpha": alpha}, "alpha must") for alpha in (0, 1.5, -1, np.nan, "0.5", None, True)),
        ({"t": [0, 1, 3]}, "uniform"),
        ({"t": [0, 1e-12, 3e-12]}, "uniform"),
        ({"t": [1, 0]}, "increasing"),
        ({"t": [0]}, "two or more"),
        ({"y0": [np.nan]}, "finite"),
        ({"y0": [1j]}, "real"),
        ({"y0": [[1]]}, "at most 1-D"),
        ({"y0": []}, "y0"),
        ({"f": lambda t, y: [1, 2]}, "one for each"),
        ({"f": lambda t, y: None}, "real"),
        ({"method": "rk4"}, "method"),
        ({"y0": np.ones(10**5), "t": np.arange(10**5)}, "limit"),
        ({"f": lambda t, y: y**2}, "diverges"),
        ({"f": lambda t, y: math.exp(y[0])}, "diverges"),
        ({"f": lambda t, y: y * (np.nan if t > 0.495 else 1)}, "past t = 0.495:"),
        ({"f": lambda t, y: y**2, "method": "predictor"}, "diverges"),
        ({"f": lambda t, y: 5 * y, "alpha": 0.02}, "diverges"),  # the step's only root is negative
        ({"f": lambda t, y: -5 * np.sign(y)}, "not continuous"),
        ({"f": lambda t, y: -y * int("no" if t > 0.5 else "1")}, "invalid literal"),
    ],
)
def test_solve_caputo_reports_invalid_arguments_and_divergence(overrides, message):
    with pytest.raises(ValueError, match=message):
        ht.solve_caputo(
            **{"f": compute_decay_rates, "y0": [1.0], "alpha": 0.5, "t": GRID} | overrides
        )
