import pytest

from hypertraj.chapter import READING, check_parameters, choose_data, choose_several

CALLS_CSV = "a;b;c\nx;01/02/2024;y\ny;08/02/2024;<b>z\n"


def test_stands_for_is_set_only_with_default_recipe():
    assert choose_data("usair-2001").stands_for == "US Air"
    assert choose_data("usair-2001", "1d", {"window": 1}).stands_for == "US Air"
    assert choose_data("usair-2001", "1W").stands_for is None
    assert choose_data("usair-2001", "", {"reciprocal": False}).stands_for is None
    assert not choose_data("usair-2001").is_papers_own


def test_about_describes_data_set_and_relation_to_paper():
    assert choose_data("usair-2001").about().text == (
        "The data shown is usair-2001: flights between US airports, January to June 2001. It has 229 "
        "nodes in 181 snapshots of 1 day each, from 2001-01-01 to 2001-06-30. It stands in for the "
        "US Air network of P1, the paper on trajectories."
    )
    assert "did not study these snapshots" in choose_data("usair-2001", "1M").about().text


def test_choose_data_reads_user_file_with_options(tmp_path):
    path = tmp_path / "calls.csv"
    path.write_text(CALLS_CSV)
    data = choose_data(str(path), "1D", {"columns": "b,a,c", "day_first": True, "timezone": ""})
    assert (data.name, len(data.net), data.stands_for) == ("calls.csv", 8, None)
    assert "makes no claim" in data.about().text


def test_is_papers_own_detects_tv_hgg_directory(tmp_path):
    (tmp_path / "USAir" / "EdgeLists").mkdir(parents=True)
    data = choose_data(str(tmp_path / "USAir"))
    assert (data.is_papers_own, data.stands_for) == (True, "US Air")
    assert choose_data(data.source, "", {"window": 7}).stands_for is None


def test_choose_several_applies_options_to_files_or_else_to_all():
    weekly = {"every": "1W"}
    assert [data.options for data in choose_several("as-733, mine.csv", "1W")] == [{}, weekly]
    assert [data.options for data in choose_several("as-733,pgp-debian,", "1W")] == [weekly] * 2


def test_invalid_reading_options_are_rejected():
    with pytest.raises(ValueError, match="Did you mean window"):
        choose_data("usair-2001", "", {"windw": 7})
    with pytest.raises(ValueError, match="Parameter reading must be"):
        check_parameters({"every": 7, "reading": "window=7"}, **READING)
