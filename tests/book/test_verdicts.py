"""The verdicts, figures and link targets that the chapters recorded during the book's build."""

import nbformat
import pytest

from chapters import RUNS, chapter_names
from conventions import find_convention_violations
from coverage_page import collect_coverage_links
from expected import EXPECTED, describe_changes, extract_results, read_expected


@pytest.fixture(scope="module")
def chapters():
    return {name: nbformat.read(RUNS / f"{name}.ipynb", 4) for name in chapter_names()}


@pytest.mark.parametrize("name", chapter_names())
def test_verdicts_and_headline_figures_match_the_expected_values(chapters, name):
    changes = list(describe_changes(read_expected(name), extract_results(chapters[name])))
    assert not changes, f"If the change is intended, run: make expected CHAPTERS={name}"


def test_every_expected_file_belongs_to_a_chapter():
    assert {path.stem for path in EXPECTED.iterdir()} <= set(chapter_names())


@pytest.mark.parametrize("name", chapter_names())
def test_chapter_has_no_convention_violations(chapters, name):
    assert not find_convention_violations(chapters[name])


def test_every_figure_table_and_appendix_of_both_papers_is_covered(chapters):
    assert not [part for part, links in collect_coverage_links(chapters).items() if not links]
