import pandas as pd
import pytest

from hypertraj.temporal.periods import parse_period
from hypertraj.temporal.summary import describe_snapshots


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("1D", "1 day"),
        ("1W", "7 days"),
        ("1Y", "12 months"),
        ("6h", "6 hours"),
        ("90min", "90 minutes"),
        ("500ms", "0.5 seconds"),
        (1, "1 step"),
        (1e-7, "1e-07 steps"),
    ],
)
def test_describe_snapshots_expands_period_units(every, expected):
    attrs = {"every": str(parse_period(every))}
    assert (
        describe_snapshots(pd.RangeIndex(3), attrs)
        == f"3 snapshots of {expected} each, from 0 to 2"
    )


@pytest.mark.parametrize(
    ("count", "attrs", "expected"),
    [
        (0, {}, "0 snapshots"),
        (1, {"every": "1D"}, "1 snapshot of 1 day, at 0"),
        (2, {"every": "file"}, "2 snapshots of one file each, from 0 to 1"),
        (2000, {}, "2,000 snapshots, from 0 to 1999"),
    ],
)
def test_describe_snapshots_omits_unknown_fields(count, attrs, expected):
    assert describe_snapshots(pd.RangeIndex(count), attrs) == expected
