import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import hypertraj as ht
from conventions import find_convention_violations
from coverage_page import SUBJECTS, collect_coverage_links
from hypertraj.chapter import Claim, Shown, show, table, verdicts
from hypertraj.chapter.display import SITE_BUILD_ENV_VAR
from hypertraj.chapter.papers import PAPER_PARTS
from staging import expand_include_placeholders, rewrite_chapter_links, stage_notebook


def make_notebook(*contents):
    def make_cell(content):
        if isinstance(content, str):
            return new_markdown_cell(content)
        output_fields = {
            "data": {"text/html": content.markup},
            "metadata": {"text/html": content.metadata},
        }
        return new_code_cell(outputs=[new_output("display_data", **output_fields)])

    return new_notebook(cells=[make_cell(content) for content in contents])


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[a `b`](hurst.ipynb#The-first-step)", '<a href="hurst.html#the-first-step">a `b`</a>'),
        ("[a](#exponents)", '<a href="#exponents">a</a>'),
        ("[a](hurst.ipynb) [b](../book/data.md#formats) `[c](#code)`", None),
    ],
)
def test_rewrite_chapter_links_rewrites_only_anchor_links_outside_code(markdown, expected):
    assert rewrite_chapter_links(markdown, within_page=True) == (expected or markdown)


def test_expand_include_placeholders_ignores_inline_links():
    inline = "See [the times](measured/a.md)."
    page = f"{inline}\n[Times](measured/a.md)\nOn the site. <!-- generated/b.md -->"
    expected_directives = "```{include} measured/a.md\n```\n```{include} generated/b.md\n```"
    assert expand_include_placeholders(page) == f"{inline}\n{expected_directives}"


def test_stage_notebook_labels_equations_and_extracts_images(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_BUILD_ENV_VAR, "1")
    figure = show(ht.plot.figure()[0], "Caption.", alt="Empty axes.")
    notebook = make_notebook("$$a = b$$\n\nand\n\n$$\nc = d \\tag{1}\n$$", figure)
    prose, code = stage_notebook("hurst", notebook, tmp_path / "figures").cells
    assert prose.source.split() == [
        "$$a",
        "=",
        "b$$",
        "and",
        "$$",
        "c",
        "=",
        "d",
        "$$",
        "(hurst-1)",
    ]
    images = list(tmp_path.glob("figures/*.png"))
    assert len(images) == 2
    assert all(f'"figures/{image.name}"' in code.outputs[0].data["text/html"] for image in images)


def test_collect_coverage_links_requires_a_target_of_the_same_kind():
    table_output = table(pd.DataFrame(), caption="c", name="sizes", covers="P1 Table 1; Fig. 6")
    figure_output = show(ht.plot.figure()[0], "c", alt="a", name="flights", covers="P1 Fig. 7")
    notebook = make_notebook(
        "# Data\n\n## Sources\n<!-- covers: P1 App. A; Fig. 8 -->", table_output, figure_output
    )
    actual = {
        part: links for part, links in collect_coverage_links({"data": notebook}).items() if links
    }
    assert actual == {
        part: [f'<a href="../notebooks/data.html#{anchor}">Data: Sources</a>']
        for part, anchor in [
            ("P1 Fig. 7", "flights"),
            ("P1 Table 1", "sizes"),
            ("P1 App. A", "sources"),
        ]
    }
    assert set(SUBJECTS) == set(PAPER_PARTS)


def test_find_convention_violations_reports_each_violation():
    def make_chapter(prose, anchor):
        claim = Claim(
            "P1", "c", "p", "o", "partly", key="c", at=anchor, rule="r", figures={"h": Shown(0.1)}
        )
        return make_notebook(
            prose, table(pd.DataFrame(), caption="c", name="sizes"), verdicts(claim)
        )

    assert not find_convention_violations(
        make_chapter("# Title\n$$a \\tag{1}$$ is equation (1)", "sizes")
    )
    violations = find_convention_violations(
        make_chapter("# Fig. 4\n$$a \\tag{2}$$ is equation (1)", "seizes")
    )
    assert len(violations) == 4
