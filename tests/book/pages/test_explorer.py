"""The explorer in Chromium, opened from a file and in a notebook's iframe. It needs no built site."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import hypertraj as ht
from hypertraj.plot.colouring import PALETTE

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
CHANGES = ["2001-01-05", "2001-01-09"]


@pytest.fixture(scope="module")
def net(usair):
    names = [MARKUP if name == "ORD" else name for name in usair.nodes]
    return ht.TemporalNetwork.from_snapshots(names, list(usair[:12].snapshots()), usair.times[:12])


@pytest.fixture(scope="module")
def steady(net):
    return ht.smooth(net)


@pytest.fixture(scope="module")
def explorer(net, steady):
    airports = ht.datasets.airports().rename(index={"ORD": MARKUP})
    side = pd.Series(np.where(airports.longitude < -100, "west", MARKUP), airports.index)
    nodes = pd.DataFrame({"label": airports.city, MARKUP: side, "latitude": airports.latitude})
    return ht.explore(steady, net, nodes=nodes, changes=CHANGES, title=MARKUP)


@pytest.fixture
def page(open_page, explorer):
    return open_page(explorer.html())


def capture_canvas(page):
    return page.locator("#disc").evaluate("canvas => canvas.toDataURL()")


def search_node(page, text):
    page.fill("#search-input", text)
    page.press("#search-input", "Enter")


def test_explorer_plays_pauses_and_seeks_with_slider(page):
    initial_image = capture_canvas(page)
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#current-time")).not_to_have_text("2001-01-01")
    page.get_by_role("button", name="Pause").click()
    paused_image = capture_canvas(page)
    page.wait_for_timeout(300)
    assert initial_image != paused_image == capture_canvas(page)
    slider = page.locator("#time")
    slider.drag_to(slider, target_position={"x": slider.bounding_box()["width"] - 2, "y": 10})
    expect(page.locator("#current-time")).to_have_text("2001-01-12")


def test_search_matches_name_or_label_and_shows_links_and_bands(page, net, steady):
    for text in ("sea", "Seatt"):
        search_node(page, text)
        expect(page.locator("#details h3")).to_have_text("Seattle (SEA)")
    position = steady.sel(node="SEA").isel(time=0)
    expect(page.locator(".readout")).to_contain_text(
        f"θ = {position.theta:.2f} ± {1.96 * position.theta_error:.2f}"
    )
    expect(page.locator("#details .nodes button")).to_have_count(net[0].degree["SEA"])
    expect(page.locator("#details path.band[d^=M]")).to_have_count(2)
    search_node(page, "Atlantis")
    expect(page.get_by_role("status")).to_contain_text("No node")


def test_tap_selects_node_and_draws_trail(page, steady):
    hub = steady.isel(time=0).kappa.idxmax().item()
    position = steady.sel(node=hub).isel(time=0)
    r = page.evaluate("k => explorer.tracks.computeRadius(Math.log(k))", float(position.kappa))
    half_width = page.locator("#disc").bounding_box()["width"] / 2
    offset = (half_width - 8) * r * np.exp(1j * float(position.theta))
    page.locator("#disc").tap(
        position={"x": half_width + offset.real, "y": half_width - offset.imag}
    )
    expect(page.locator("#details h3")).to_contain_text(f"({hub})")
    page.press("#disc", "End")
    image_with_trail = capture_canvas(page)
    page.evaluate("explorer.disc.drawTrail = () => {}; explorer.draw()")
    assert capture_canvas(page) != image_with_trail


def test_keyboard_operates_all_controls(page):
    focused_ids = []
    for _ in range(8):
        page.keyboard.press("Tab")
        focused_ids.append(page.evaluate("document.activeElement.id"))
    assert focused_ids == [
        "play",
        "time",
        "search-input",
        "changes",
        "colour",
        "speed",
        "all-links",
        "disc",
    ]
    for key, time in [
        ("ArrowRight", "2001-01-02"),
        ("n", CHANGES[0]),
        ("n", CHANGES[1]),
        ("p", CHANGES[0]),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#current-time")).to_have_text(time)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#details h3")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#details h3")).to_have_count(0)
    page.keyboard.press("Space")
    expect(page.locator("#current-time")).to_have_text("2001-01-12")


def test_menus_seek_to_change_and_set_colours(page):
    page.select_option("#changes", label=CHANGES[1])
    expect(page.locator("#current-time")).to_have_text(CHANGES[1])
    expect(page.locator("#legend > span")).to_have_text([MARKUP, "west"])
    image_by_side = capture_canvas(page)
    page.select_option("#colour", label="latitude")
    expect(page.locator("#legend .colour-bar")).to_be_visible()
    assert capture_canvas(page) != image_by_side


def test_explorer_escapes_markup_and_fits_mobile_viewport(page):
    search_node(page, MARKUP)
    expect(page.locator("#details h3")).to_have_text(f"Chicago ({MARKUP})")
    assert page.title() == MARKUP and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_notebook_iframes_are_independent_and_resize_to_content(open_page, explorer):
    page = open_page(f'<!doctype html><meta charset="utf-8">{explorer._repr_html_() * 2}')
    first, second = page.frames[1:]
    search_node(first, "BOS")
    expect(first.locator("#details svg path.line")).to_have_count(2)
    expect(second.locator("#details h3")).to_have_count(0)
    page.wait_for_timeout(200)
    assert first.evaluate("innerHeight > 800 && innerHeight >= document.body.scrollHeight")


def test_legend_has_title_and_caption_explains_marks(page):
    page.select_option("#colour", label="latitude")
    expect(page.locator("#legend b")).to_have_text("latitude")
    for mark in ("trail", "shaded patch", "Orange marks"):
        expect(page.locator("#disc-caption")).to_contain_text(mark)
    assert page.evaluate("ACCENT_COLOUR") not in PALETTE
    assert page.evaluate("[2007, 25000].map((value) => formatNumber(value))") == ["2007", "25,000"]


def test_readout_shows_kappa_with_confidence_interval(page, steady):
    search_node(page, "SEA")
    position = steady.sel(node="SEA").isel(time=0)
    actual = re.match(r"κ = (\S+) \((\S+) to (\S+)\)", page.inner_text(".readout")).groups()
    expected = float(position.kappa) * np.exp(
        float(position.log_kappa_error) * np.array([0, -1.96, 1.96])
    )
    np.testing.assert_allclose(np.array(actual, float), expected, rtol=0.006)  # three digits


def test_typing_replaces_selected_node_name(page):
    search_node(page, "SEA")
    page.keyboard.type("BOS\n")
    expect(page.locator("#details h3")).to_have_text("Boston (BOS)")
    page.focus("#disc")
    page.click("#search-input")
    page.keyboard.type("DEN\n")
    expect(page.locator("#details h3")).to_have_text("Denver (DEN)")


def test_neighbour_list_is_single_tab_stop(page):
    search_node(page, "DFW")
    links = page.locator("#details .nodes button")
    page.press("#disc", "Tab")
    page.keyboard.press("ArrowRight")
    expect(links.nth(1)).to_be_focused()
    second_title = links.nth(1).get_attribute("title")
    assert links.count() > 50 and page.locator("#details [tabindex='0']").count() == 1
    page.keyboard.press("Enter")
    expect(page.locator("#details h3")).to_have_text(second_title)


def test_search_seeks_to_first_frame_of_late_node(open_page, steady):
    late_tracks = steady.copy(deep=True)
    for name in ("kappa", "theta"):
        late_tracks[name].loc[{"node": "SEA", "time": slice(None, "2001-01-06")}] = np.nan
    page = open_page(ht.explore(late_tracks).html())
    search_node(page, "SEA")
    expect(page.locator("#current-time")).to_have_text("2001-01-07")


def test_chart_uses_integer_ticks_for_integer_values(page):
    labels = page.evaluate("""() => {
      const lines = [{ y: [57, null, 59], colour: "red" }];
      const chart = new Chart({ title: "", xTitle: "", x: [0, 1, 2], lines });
      document.body.append(chart.root);
      chart.draw();
      return [...chart.svg.querySelectorAll(".grid + text")].map((text) => text.textContent);
    }""")
    assert labels == ["57", "58", "59"]


def test_chart_labels_do_not_overlap_on_log_axis(page):
    heights = page.evaluate("""() => {
      const lines = [{ y: [1.4, 10.5], colour: "red" }];
      const chart = new Chart({ title: "", xTitle: "", x: [0, 1], lines, logY: true, height: 130 });
      document.body.append(chart.root);
      chart.draw();
      return [...chart.svg.querySelectorAll(".grid")].map((line) => line.y1.baseVal.value);
    }""")
    assert len(heights) >= 3 and (-np.diff(heights) >= 12).all()  # the font size
