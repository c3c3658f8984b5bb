import pandas as pd
import pytest

from hypertraj.report.events import describe_events

NAMES = list("abcdefg")
CHANGES = pd.DataFrame({"score": [0.0, 9.0], "changed": [False, True]}, [1, 2])


def describe_movers(change_movers, overall_movers):
    rows = [("2", node) for node in change_movers] + [("", node) for node in overall_movers]
    movers = pd.DataFrame(rows, columns=["change", "node"])
    (paragraph,) = describe_events(CHANGES, movers, pd.Series(NAMES, NAMES))
    return paragraph


@pytest.mark.parametrize(
    ("count", "expected_suffix"), [(6, "d, e and f."), (7, "d, e and 2 more.")]
)
def test_describe_events_truncates_list_only_if_two_or_more_names_are_omitted(
    count, expected_suffix
):
    assert describe_movers([], NAMES[:count]).endswith(expected_suffix)


def test_describe_events_names_identical_movers_once():
    assert describe_movers("ab", "ba").endswith(
        "a and b. From the first snapshot to the last, the same nodes moved."
    )
    assert describe_movers("ab", "ac").endswith("2 nodes clearly moved: a and c.")
