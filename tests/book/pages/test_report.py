"""The report in Chromium, in a mobile viewport."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import hypertraj as ht

FIND_WRAPPED_NUMBERS_SCRIPT = r"""() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const wrapped = [];
  let count = 0;
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.parentElement.closest("script, svg")) continue;
    // A SHA-256 digest is wider than a phone's screen, and has to wrap.
    const prose = text.data.replaceAll(/[0-9a-f]{64}/g, "x".repeat(64));
    for (const match of prose.matchAll(/(p = )?−?\d+([.,-]\d+)*%?( ± [\d.]+%)?/g)) {
      const range = new Range();
      range.setStart(text, match.index);
      range.setEnd(text, match.index + match[0].length);
      count += 1;
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) wrapped.push(match[0]);
    }
  }
  return { wrapped, count };
}"""


@pytest.fixture(scope="module")
def analysis(usair):
    return ht.analyze(usair[55:125], nodes=ht.datasets.airports(), progress=False)


@pytest.fixture
def page(open_page, analysis):
    return open_page(analysis.report())


def get_column_texts(page, heading):
    headings = page.locator("#node-table thead th").all_inner_texts()
    cells = f"#node-table tbody tr > :nth-child({headings.index(heading) + 1})"
    return page.locator(cells).all_inner_texts()


def test_report_shows_answer_and_events_in_first_viewport(page, analysis):
    expect(page.locator(".headline")).to_have_text(analysis.answer[0])
    expect(page.locator(".headline")).to_be_in_viewport()
    expect(page.locator("#findings h3 + p")).to_have_text(analysis.answer[1])
    expect(page.locator(".events")).to_have_text(analysis.sentences.events)
    expect(page.locator(".events")).to_be_in_viewport(ratio=0.5)


def test_report_draws_every_chart_and_keeps_numbers_on_one_line(page):
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.locator(".chart:not(:has(path.line[d^=M]))")).to_have_count(0)
    assert page.locator(".chart").count() > 15 and page.locator("path[d*=NaN]").count() == 0
    actual = page.evaluate(FIND_WRAPPED_NUMBERS_SCRIPT)
    assert actual["wrapped"] == [] and actual["count"] > 200
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_node_table_search_finds_node_and_selects_it_on_disc(page, analysis):
    expect(page.locator("#node-count")).to_have_text(f"{len(analysis.nodes)} nodes")
    page.click(
        "#search-input"
    )  # blurring this input clears the selection, which must not remove the caret
    page.click("#node-search")
    page.keyboard.type("allentown")
    assert get_column_texts(page, "node") == ["ABE"]
    (h,) = get_column_texts(page, "P1's H of θ, calendar time")
    assert float(h) == pytest.approx(analysis.nodes.h_theta["ABE"], abs=0.005)
    page.locator("#node-table").get_by_role("button", name="ABE", exact=True).click()
    expect(page.locator("#details h3")).to_contain_text("(ABE)")
    expect(page.locator("#disc")).to_be_in_viewport()


def test_node_table_sorts_all_rows_and_describes_each_get_column_texts(page, analysis):
    page.get_by_role("button", name="latitude").press("Enter")
    expected = analysis.attributes.latitude.nlargest(15)
    np.testing.assert_allclose(
        np.array(get_column_texts(page, "latitude"), float), expected, rtol=1e-5
    )
    page.get_by_role("button", name="Show more").click()
    assert len(get_column_texts(page, "node")) == 60
    described_headings = " ".join(page.locator("#nodes dt").all_inner_texts())
    headings = page.locator("#node-table thead th").all_text_contents()
    assert all(heading in described_headings for heading in headings)


def test_change_button_seeks_disc_to_change_point(page):
    page.locator(".changes").get_by_role("button", name="2001-04-01").click()  # a new timetable
    expect(page.locator("#current-time")).to_have_text("2001-04-01")
    expect(page.locator("#changes")).to_contain_text("2001-04-01")


def test_disc_starts_at_top_mover_across_change_point(open_page, analysis):
    times = analysis.network.times
    mover_rows = [
        ("2001-04-01", times[40], "SEA", 5),
        ("", times[-1], "SEA", 6),
        ("", times[-1], "BOS", 9),
    ]
    movers = pd.DataFrame(mover_rows, columns=["change", "end", "node", "score"])
    page = open_page(replace(analysis, movers=movers).report())
    expect(page.locator("#details h3")).to_contain_text("(SEA)")
    expect(page.locator("#current-time")).to_have_text(str(times[40].date()))
    page.get_by_role("button", name="clearly moved").press("Enter")
    assert get_column_texts(page, "node")[:2] == ["SEA", "BOS"]
    assert get_column_texts(page, "clearly moved")[:3] == ["2001-04-01, overall", "overall", "–"]


def test_node_table_reports_unlinked_count_and_orders_columns(page, analysis):
    unlinked_count = len(analysis.network.nodes) - len(analysis.nodes)
    expect(page.locator("#unlinked")).to_contain_text(f": {unlinked_count} of the nodes")
    assert page.locator("#node-table thead th").all_inner_texts()[:4] == [
        "node",
        "name",
        "mean κ",
        "city",
    ]
