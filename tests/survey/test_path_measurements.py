"""Each test of a claim about paths, on paths for which the claim is true and on ones where it is not."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import hypertraj as ht
from hypertraj.chapter import NOT_TESTABLE, PARTLY, choose_data, choose_several
from hypertraj.survey import cases
from hypertraj.survey.measurements import (
    counterparts,
    estimates,
    flips,
    predictions,
    scaling,
    steps,
)

PATH_COUNT, PATH_LENGTH = 30, 1000


def make_fbm(hurst=0.1, seed=0):
    return ht.fbm(PATH_LENGTH, hurst, PATH_COUNT, seed)


def make_white_noise(seed=1):
    return np.random.default_rng(seed).normal(size=(PATH_COUNT, PATH_LENGTH))


def make_ar1(phi):
    return signal.lfilter([1], [1, -phi], make_white_noise())


def make_heteroscedastic(period=1000):
    volatility = 1 + 0.8 * np.sin(2 * np.pi * np.arange(PATH_LENGTH) / period)
    return ht.series.RiemannLiouville(0.0, 0.1, np.zeros(PATH_LENGTH), volatility).simulate(
        PATH_COUNT
    )


def insert_gaps(paths):
    return np.where(make_white_noise(seed=9) > 1.5, np.nan, paths)


@pytest.mark.parametrize("method", ["moments", "rs"])
def test_sign_flip_test_detects_weak_anti_persistence_with_gaps(method):
    paths = make_fbm(0.44)
    paths[:, 300:350] = np.nan
    assert flips.against_flips(paths, method).margin > 0


def test_sign_flip_test_keeps_level_for_identical_paths():
    walks = ht.fbm(100, 0.5, 80)
    false_positives = [flips.against_flips(np.tile(walk, (3, 1))).margin > 0 for walk in walks]
    assert sum(false_positives) <= 7  # 2 are expected, and more than 7 has a chance of 1 in 1,000


def test_error_of_mean_is_unchanged_by_duplicate_paths():
    paths = make_fbm(0.3)
    errors = [flips.error_of_mean(np.tile(path, (5, 1))) for path in paths]
    expected = ht.hurst(ht.fbm(PATH_LENGTH, 0.3, 500)).std()
    assert np.mean(errors) == pytest.approx(expected, rel=0.2)  # 30 errors, each good to a quarter


@pytest.mark.parametrize(
    ("paths", "is_fbm"),
    [(insert_gaps(make_fbm(0.05)), True), (make_fbm(0.4), True), (make_ar1(0.5), False)],
)
def test_scaling_limits_accept_fbm_and_reject_ar1(paths, is_fbm):
    actual = scaling.departures(paths)
    assert (scaling.largest_gap(actual["correlation"]) < scaling.CORRELATION_LIMIT) == is_fbm
    assert (scaling.largest_factor(actual["variance"]) < scaling.FACTOR_LIMIT) == is_fbm


def test_lasting_change_equals_std_of_true_exponent():
    two_regimes = np.hstack([np.diff(make_fbm(0.1)), np.diff(make_fbm(0.3, seed=1))]).cumsum(axis=1)
    assert estimates.lasting_change(two_regimes) == pytest.approx(0.1, abs=0.015)
    assert estimates.lasting_change(make_heteroscedastic()) < 0.03
    assert np.isnan(estimates.lasting_change(two_regimes[:, :200]))


def test_describe_steps_separates_heavy_tails_from_heteroscedasticity():
    heavy = np.random.default_rng(0).standard_t(3, (PATH_COUNT, PATH_LENGTH))
    expectations = [
        (make_fbm(), [0, 0]),
        (heavy, [1, 0]),
        (make_heteroscedastic(), [1, 1]),
        (make_heteroscedastic(100), [1, 1]),
    ]
    for paths, expected in expectations:
        actual = steps.describe_steps(insert_gaps(paths))
        np.testing.assert_allclose(
            actual[["not_gaussian", "variance_changes"]], expected, atol=0.15
        )


def test_find_jumps_detects_only_abrupt_persistent_shifts():
    path = 0.05 * make_white_noise()[0]
    path[100] += 3
    path[400:] += 1
    path[700:] -= 2 * np.pi
    assert steps.find_jumps(path) == pytest.approx({400: 1, 700: -2 * np.pi}, abs=0.06)
    assert steps.count_jumps(path[None]).whole_turns == 0.5
    assert steps.count_jumps(0.3 * make_fbm(0.5)).rate < 0.2


@pytest.mark.parametrize(
    ("paths", "expected_failures"),
    [
        (make_fbm(), []),
        (make_heteroscedastic(), []),
        (np.sign(make_white_noise()), ["shape"]),
        (make_fbm() + 2 * (np.arange(PATH_LENGTH) % 7 == 0), ["rhythm"]),
        (make_ar1(0.9), ["reach"]),
    ],
    ids=["fBm", "the model", "random signs", "weekly cycle", "AR(1)"],
)
def test_misfit_exceeds_limits_only_for_other_processes(paths, expected_failures):
    actual = counterparts.misfit(paths)
    assert [
        name for name, limit in counterparts.LIMITS.items() if actual[name] > limit
    ] == expected_failures


def test_misfit_rejects_memoryless_model_for_fbm():
    assert counterparts.misfit(make_fbm(0.3), memory=False).reach > counterparts.LIMITS["reach"]


def test_last_fifth_succeeds_at_low_hurst_and_fails_on_random_walk():
    assert predictions.last_fifth(make_fbm(0.02)).succeeds > 0.7
    assert predictions.last_fifth(make_fbm(0.5)).succeeds < 0.25


def test_relative_score_uses_disjoint_origins():
    scores = ht.backtest(make_white_noise(), 100, origins=21, methods=["mean", "last"])
    selected = predictions.select_disjoint_origins(scores, 100)
    assert selected.loc["last"].index.tolist() == [500, 600, 700, 800, 900]
    actual = predictions.relative_score(selected, "mean", "last")
    assert (
        actual.low < np.sqrt(0.5) < actual.high < 1
    )  # the last value has twice the error variance


def test_tally_lists_failures_and_skips_nan():
    values = pd.DataFrame({"angle": [0.499, 0.1], "radius": [np.nan, 0.2]}, ["PGP", "arXiv"])
    actual = cases.tally(values, lambda h: h < 0.5)
    assert actual.verdict == PARTLY
    assert actual.ours.endswith("2 of 3 cases pass. Fails: PGP (angle).")
    assert cases.tally(values * np.nan, lambda h: h < 0.5).verdict == NOT_TESTABLE


def test_line_up_judges_only_main_network_with_custom_recipe():
    others = choose_several("pgp-debian,as-733")
    custom = cases.line_up(choose_data("usair-2001", reading={"window": 2}), others, 0)
    assert (custom.judged, custom.papers_case) == (["flights of 2001"], False)
    default = cases.line_up(choose_data("pgp-debian"), others, 0)
    assert list(default.shown) == default.judged == ["PGP", "Internet"]
    assert default.papers_case


def test_line_up_raises_with_too_few_snapshots():
    with pytest.raises(ht.InsufficientDataError, match="6 snapshots.*shorter period"):
        cases.line_up(choose_data("usair-2001", every="1M"), [], 0)
