import inspect

import pytest

import hypertraj as ht
from hypertraj.io.options import ReadOptions


def test_read_options_matches_read_temporal_keywords():
    keywords = inspect.signature(ht.read_temporal).parameters.keys() - {"source"}
    assert ReadOptions.__annotations__.keys() == keywords


@pytest.mark.parametrize(
    "name",
    [
        "cumulative",
        "reciprocal",
        "largest_component",
        "keep_unfinished",
        "day_first",
        "coordinates",
    ],
)
def test_boolean_option_rejects_unknown_text(name):
    with pytest.raises(ValueError, match=f"{name} must be True or False, got 'maybe'"):
        ht.read_temporal([("a", "b", 1)], **{name: "maybe"})


@pytest.mark.parametrize(("text", "value"), [("false", False), ("No", False), ("TRUE", True)])
def test_boolean_option_accepts_text(read_content, text, value):
    rows = "date,from,to\n01/01/2024,a,b\n01/02/2024,b,c\n"
    net = read_content(rows, day_first=text, cumulative=text, every="1D")
    assert net.recipe.cumulative is value
    assert len(net) == (32 if value else 2)
