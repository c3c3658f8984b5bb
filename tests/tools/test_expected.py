import math

import numpy as np
import pytest

from expected import describe_changes, set_tolerances
from hypertraj.chapter import Claim, Shown, verdicts


def make_results(h, verdict="reproduced", key="low_h", tolerance=0.02, **options):
    figures = {"H": Shown(h, ".2f", tolerance=tolerance)}
    claim = Claim("P1", "H is low", "", "", verdict, key=key, figures=figures, **options)
    (row,) = verdicts(claim).metadata["claims"]
    return {key: row}


@pytest.mark.parametrize(
    ("actual", "changes"),
    [
        (make_results(0.07), []),
        (make_results(0.09), []),
        (make_results(0.091), ["low_h: H was 0.07, is 0.091"]),
        (make_results(math.nan), ["low_h: H was 0.07, is None"]),
        (make_results(0.07, "partly"), ["low_h: was reproduced, is partly"]),
        (make_results(0.07, key="other"), ["low_h: removed", "other: added"]),
    ],
)
def test_describe_changes_reports_differences_beyond_the_tolerance(actual, changes):
    assert list(describe_changes(make_results(0.07), actual)) == changes


def test_close_call_exempts_the_verdict_but_not_the_figures():
    expected = make_results(0.04, close_call=True)
    assert list(describe_changes(expected, make_results(0.05, "partly"))) == []
    changes = list(describe_changes(expected, make_results(0.1, "partly")))
    assert changes == ["low_h: H was 0.04, is 0.1"]


@pytest.mark.parametrize(
    ("values", "lower_bound", "tolerance"),
    [
        ([0.30, 0.31, 0.28, 0.33], None, 3 * np.std([0.30, 0.31, 0.28, 0.33], ddof=1)),
        ([0.30, 0.30, math.nan], None, 0.0003),
        ([0.30, 0.30], 0.05, 0.05),
    ],
)
def test_set_tolerances_uses_the_spread_over_seeds(values, lower_bound, tolerance):
    results, *replicates = (make_results(value, tolerance=lower_bound) for value in values)
    set_tolerances(results, replicates)
    assert results["low_h"]["figures"]["H"]["tolerance"] == pytest.approx(tolerance, rel=0.05)
