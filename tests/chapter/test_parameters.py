import pytest

from hypertraj import chapter
from hypertraj.chapter import Between, check_parameters


def test_check_parameters_rejects_invalid_values_and_unknown_names():
    rules = {
        "size": Between(1, 9),
        "fraction": Between(0.0, 1.0),
        "kind": ["a", "b"],
        "node": chapter.NAME,
    }
    valid_namespace = {
        "size": 3,
        "fraction": 1,
        "kind": "a",
        "node": 7,
        "In": ["# Parameters\nsize = 3\n", "check_parameters(globals())"],
    }
    check_parameters(valid_namespace, **rules)
    for name, value in [
        ("size", 2.5),
        ("size", True),
        ("size", "3"),
        ("fraction", float("nan")),
        ("kind", "c"),
        ("node", 1.5),
    ]:
        with pytest.raises(ValueError, match=f"Parameter {name} must be"):
            check_parameters(valid_namespace | {name: value}, **rules)
    with pytest.raises(ValueError, match="No parameter is called sise. Did you mean size?"):
        check_parameters(
            valid_namespace | {"In": ["# Parameters\nsise = 3\n", "check_parameters()"]}, **rules
        )


def test_choose_node_uses_default_or_suggests_similar_names(usair_trajectories):
    assert chapter.choose_node(usair_trajectories, "") == "CLT"
    assert chapter.choose_node(usair_trajectories, "", "absent") in ("ORD", "DFW", "ATL")
    with pytest.raises(ValueError, match="no node LAXX. It has LAX"):
        chapter.choose_node(usair_trajectories, "LAXX")


def test_choose_node_suggests_case_insensitive_match_first(usair_trajectories):
    with pytest.raises(ValueError, match="no node lax. It has LAX"):
        chapter.choose_node(usair_trajectories, "lax")


PARAMETERS_CELL = 'source = "old.csv"\nevery = ""\nreading = {}\nseed = 0'
CHECK_CELL = "check_parameters(globals(), source=str, **READING, seed=SEED)"
LATER_CELL = "seeds = [1, 2]\nlags = 10"


def run_cells(*cells):
    """Execute ``cells`` with an input history, as IPython does, and return the namespace."""
    namespace = {name: getattr(chapter, name) for name in chapter.__all__} | {"In": [""]}
    for cell in cells:
        namespace["In"].append(cell)
        exec(cell, namespace)
    return namespace


@pytest.mark.parametrize(
    "cells",
    [
        [PARAMETERS_CELL.replace("source", "sorce")],
        [PARAMETERS_CELL, CHECK_CELL, LATER_CELL, PARAMETERS_CELL.replace("source", "sorce")],
        [PARAMETERS_CELL, CHECK_CELL, LATER_CELL, PARAMETERS_CELL + '\nsorce = "mine.csv"'],
        [PARAMETERS_CELL, CHECK_CELL, LATER_CELL, PARAMETERS_CELL, 'sorce = "mine.csv"'],
        [PARAMETERS_CELL, '# Parameters\nsorce = "mine.csv"\n'],
    ],
    ids=["first run", "second run", "added line", "added cell", "papermill"],
)
def test_check_parameters_rejects_mistyped_name_in_history(cells):
    with pytest.raises(ValueError, match="called sorce. Did you mean source?"):
        run_cells(*cells, CHECK_CELL)


def test_check_parameters_ignores_corrected_typos_and_other_variables():
    mistyped_cell = PARAMETERS_CELL.replace("source", "sorce")
    corrected_cell = PARAMETERS_CELL.replace("old", "new")
    assert (
        run_cells(
            PARAMETERS_CELL,
            CHECK_CELL,
            LATER_CELL,
            mistyped_cell,
            corrected_cell,
            CHECK_CELL,
            CHECK_CELL,
        )["source"]
        == "new.csv"
    )


def test_check_parameters_merges_reading_options():
    namespace = run_cells(
        PARAMETERS_CELL + "\nday_first = True", '# Parameters\ncolumns = "3,1,2"\n', CHECK_CELL
    )
    assert namespace["reading"] == {"day_first": True, "columns": "3,1,2"}
    assert (
        run_cells(PARAMETERS_CELL + "\nday_first = True", CHECK_CELL, PARAMETERS_CELL, CHECK_CELL)[
            "reading"
        ]
        == {}
    )
    with pytest.raises(ValueError, match="Did you mean columns?"):
        run_cells(PARAMETERS_CELL + '\ncolums = "3,1,2"', CHECK_CELL)


def test_papermill_values_are_converted_to_the_types_of_the_options():
    injected_cell = (
        '# Parameters\nday_first = "false"\ncumulative = "TRUE"\nsheet = 2024\nweight = 4\n'
    )
    reading = run_cells(PARAMETERS_CELL, injected_cell, CHECK_CELL)["reading"]
    expected = {"day_first": False, "cumulative": True, "sheet": 2024, "weight": 4}
    assert chapter.choose_data("a.xlsx", "", reading).options == expected
    with pytest.raises(ValueError, match="day_first must be True or False, got 'maybe'"):
        chapter.choose_data("a.csv", "", {"day_first": "maybe"})
    namespace = {"overwrite": "false"}
    check_parameters(namespace, overwrite=bool)
    assert namespace["overwrite"] is False
