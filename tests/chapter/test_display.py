from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.chapter import show, table
from hypertraj.chapter.display import SITE_BUILD_ENV_VAR
from hypertraj.chapter.papers import parse_citation
from hypertraj.plot.mobile_layout import MOBILE_WIDTH, apply_mobile_layout


def test_parse_citation_expands_ranges_and_drops_panels():
    figures = [f"P1 Fig. {number}" for number in (4, 13, 14, 15)]
    other_parts = ["P1 App. J", "P1 Table 1", "P2 Fig. 2"]
    assert (
        parse_citation("P1 Figs. 4c–f, 13–15; App. J.2; Table 1; P2 Fig. 2a")
        == figures + other_parts
    )


@pytest.mark.parametrize("citation", ["P2 Fig. 6", "Fig. 1", "P1 App. K", "figure one"])
def test_parse_citation_rejects_invalid_citation(citation):
    with pytest.raises(ValueError, match="covers must (cite|have the form)"):
        parse_citation(citation)


def test_table_records_caption_anchor_and_citation():
    output = table(pd.DataFrame({"a": [1.0]}), caption="<b>", name="sizes", covers="P1 Table 1")
    assert 'id="sizes"' in output.markup and "<figcaption>&lt;b&gt;" in output.markup
    assert output.metadata == {"kind": "table", "name": "sizes", "covers": ["P1 Table 1"]}
    with pytest.raises(ValueError, match="lower-case"):
        table(pd.DataFrame(), caption="c", name='a"b')


def test_table_uses_unicode_minus_and_one_header_row():
    frame = pd.DataFrame({"step": [-0.25, -0.001]}, index=pd.Index(["a", "b"], name="node"))
    output = table(frame, 2, caption="Steps.")
    assert output.text.split() == ["node", "step", "a", "−0.25", "b", "0.00", "Steps."]
    assert output.markup.split("</thead>")[0].count("<tr") == 1


def test_mobile_layout_stacks_panels_and_restores_labels(monkeypatch):
    monkeypatch.setenv(SITE_BUILD_ENV_VAR, "1")
    fig, axes = ht.plot.figure(1, 3, sharey=True)
    axes[0].set_ylabel("height")
    axes[0].plot([0, 1], label="a line with a long name")
    fig.colorbar(axes[2].imshow(np.eye(2), aspect="auto"))
    fig.legend(loc="outside lower center")
    assert "<source media" in show(fig, "caption", alt="alt").markup

    assert fig.get_figwidth() == MOBILE_WIDTH
    boxes = [ax.get_position() for ax in axes]
    assert boxes[0].y0 > boxes[1].y1 and boxes[1].y0 > boxes[2].y1
    assert all(box.width > 0.5 for box in boxes)
    assert all(ax.get_ylabel() == "height" and ax.get_yticklabels() for ax in axes)


def test_mobile_layout_labels_do_not_overlap_or_clip_in_two_columns():
    fig, axes = ht.plot.figure(1, 2)
    for ax in axes:
        ax.plot(pd.date_range("2011-06-01", "2016-02-01", periods=9), np.arange(9) * 1000)
        ax.set(xlabel="velocity of θ (radians in a snapshot)", ylabel="height")
    apply_mobile_layout(fig, 2)
    fig.draw_without_rendering()
    date_boxes = [label.get_window_extent() for label in axes[1].get_xticklabels()]
    assert len(date_boxes) >= 2 and all(left.x1 < right.x0 for left, right in pairwise(date_boxes))
    assert axes[1].xaxis.label.get_window_extent().x1 <= fig.bbox.x1


def test_mobile_layout_does_not_copy_label_between_different_scales():
    fig, (first, second) = ht.plot.figure(1, 2)
    first.set(ylabel="weight", ylim=(0, 5))
    apply_mobile_layout(fig)
    assert second.get_ylabel() == ""
