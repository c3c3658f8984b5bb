"""The built site, in a real browser. ``make test-book`` builds it first."""

import ast
import doctest
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from playwright.sync_api import expect

from browsing import DESKTOP_VIEWPORT, find_readability_problems, load_page
from build_book import SITE_DIRECTORY, build_config
from chapters import ROOT, chapter_names
from reference import EXAMPLE_IMPORTS, SUBJECTS, collect_page_names

PAGES = [f"notebooks/{name}.html" for name in chapter_names()]
PAGES += [f"book/{page.stem}.html" for page in sorted(ROOT.glob("book/*.md"))]
PAGES += [f"book/library/{subject.page}.html" for subject in SUBJECTS]


@pytest.mark.parametrize("name", PAGES)
def test_page_is_readable_at_both_viewports_and_has_no_broken_links(phone, site, name):
    load_page(phone, site + name)
    formulas = phone.locator("article .math")
    assert formulas.count() == formulas.locator("mjx-container").count()
    assert not find_readability_problems(phone)
    phone.set_viewport_size(DESKTOP_VIEWPORT)
    load_page(phone, site + name)
    assert not find_readability_problems(phone)

    for link in set(phone.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(site):
            target = urlsplit(link)
            content = (SITE_DIRECTORY / unquote(target.path[1:])).read_bytes()
            assert not target.fragment or f'id="{unquote(target.fragment)}"'.encode() in content, (
                link
            )


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.page)
def test_reference_page_lists_every_name_and_copies_examples_as_code(phone, site, subject):
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.goto(f"{site}book/library/{subject.page}.html")
    for name in collect_page_names(subject):
        assert phone.locator(f'dt[id="hypertraj{name.removeprefix("ht")}"]').count() == 1

    def copy_block(block):
        block.locator("button.copybtn").dispatch_event("click")
        return phone.evaluate("navigator.clipboard.readText()")

    imports, *blocks = phone.locator("article div.highlight").all()
    assert copy_block(imports) == EXAMPLE_IMPORTS
    examples = [block for block in blocks if block.inner_text().startswith(">>>")]
    assert examples
    for block in examples:
        doctest_examples = doctest.DocTestParser().get_examples(block.locator("pre").inner_text())
        source = "".join(example.source for example in doctest_examples)
        assert ast.dump(ast.parse(copy_block(block))) == ast.dump(ast.parse(source))


@pytest.mark.parametrize(
    ("defect_script", "expected_message"),
    [
        ("document.querySelectorAll('source').forEach(node => node.remove())", "A label is"),
        ("document.querySelector('div.math mjx-math').style.fontSize = '900%'", "too wide"),
        ("document.querySelector('figcaption').remove()", "No caption"),
        (
            "document.querySelector('table.dataframe').style.minWidth = '900px';"
            "document.querySelectorAll('.scroll-cue').forEach(node => node.remove())",
            "hides columns with no cue",
        ),
    ],
)
def test_find_readability_problems_detects_an_injected_defect(
    phone, site, defect_script, expected_message
):
    load_page(phone, site + "notebooks/hurst.html")
    phone.evaluate(defect_script)
    assert any(expected_message in problem for problem in find_readability_problems(phone))


def test_page_has_one_search_field_and_a_working_phone_menu(phone, site):
    phone.goto(site + "notebooks/hurst.html")
    phone.locator(".primary-toggle:visible").click()
    expect(phone.get_by_role("link", name="Procrustean rotations").first).to_be_in_viewport()
    phone.set_viewport_size(DESKTOP_VIEWPORT)
    phone.goto(site + "index.html")
    phone.wait_for_url("**/book/index.html")
    expect(phone.locator(".search-button-field:visible")).to_have_count(1)


def test_search_finds_a_chapter_and_shows_an_excerpt(phone, site):
    phone.goto(site + "search.html?q=Procrustean")
    chapter = phone.locator("a[href*='notebooks/procrustes.html']")
    phone.locator("#search-results li", has=chapter).locator("p.context").first.wait_for()


@pytest.mark.parametrize(
    ("query", "entry"),
    [
        ("ht.track", "hypertraj.track("),
        ("ht.series.unwrap", "hypertraj.series.unwrap("),
        ("ht.TemporalNetwork", "hypertraj.TemporalNetwork"),
        ("--min-degree", "--min-degree"),
        ("install", "Installing"),
    ],
)
def test_search_ranks_the_matching_entry_first(phone, site, query, entry):
    phone.goto(f"{site}search.html?q={query}")
    phone.locator("#search-results li a").first.click()
    phone.wait_for_url("**/book/**")
    assert entry in phone.locator(":target, article:not(:has(:target)) h1").text_content()


def test_api_name_in_a_chapter_links_to_the_reference(phone, site):
    phone.goto(site + "notebooks/hurst.html")
    assert phone.locator("article p a[href*='#hypertraj.']").count()


def test_download_button_serves_the_original_notebook(phone, site):
    phone.set_viewport_size(DESKTOP_VIEWPORT)
    phone.goto(site + "notebooks/hurst.html")
    phone.get_by_label("Download this page").hover()
    with phone.expect_download() as download:
        phone.locator("a.btn-download-source-button").first.click()
    assert download.value.path().read_bytes() == (ROOT / "notebooks/hurst.ipynb").read_bytes()


def test_copy_button_preserves_the_source_of_a_wrapped_cell(phone, site):
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.goto(site + "notebooks/hurst.html")
    cell = phone.locator("div.cell_input", has_text="def estimate_hurst")
    assert cell.locator(".line").count() > 10
    cell.locator("button.copybtn").dispatch_event("click")
    clipboard_text = phone.evaluate("navigator.clipboard.readText()")
    assert clipboard_text in [
        notebook_cell.source
        for notebook_cell in nbformat.read(ROOT / "notebooks/hurst.ipynb", 4).cells
    ]


def test_site_root_redirects_to_the_front_page(phone, site):
    phone.goto(site)
    phone.wait_for_url("**/book/index.html")
    explorer = phone.frame_locator("article iframe")
    expect(explorer.get_by_role("button", name="Play")).to_be_visible(timeout=30_000)


def test_scorecard_row_links_to_its_figure_or_section(phone, site):
    phone.goto(site + "book/scorecard.html")
    links = phone.locator("table.verdicts tbody a")
    assert links.count() == phone.locator("table.verdicts tbody tr").count() > 50
    assert phone.locator("table.verdicts a[href$='#verdict']").count() == 0
    links.nth(links.count() // 2).click()
    expect(phone.locator(":target")).to_be_in_viewport(timeout=30_000)


def test_launch_buttons_require_a_repository_url():
    assert not build_config(None)["launch_buttons"]["binderhub_url"]
    config = build_config("https://github.com/example/hypertraj")
    assert config["launch_buttons"]["binderhub_url"] and config["repository"]["url"].endswith(
        "/hypertraj"
    )
    page = (SITE_DIRECTORY / "notebooks/hurst.html").read_text(encoding="utf-8")
    assert ("mybinder.org" in page) == ("source-repository-button" in page)
