"""Render chapters or pages as the site does, into _build/preview, and list their problems.

Writes each page's text, and screenshots at the desktop and phone viewports.
"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from browsing import (
    DESKTOP_VIEWPORT,
    PHONE_VIEWPORT,
    find_readability_problems,
    launch_chromium,
    load_page,
    serve_directory,
)
from build_book import BUILD_DIRECTORY, build_partial_site
from chapters import ROOT, execute_all
from conventions import find_convention_violations

PREVIEW_DIRECTORY = BUILD_DIRECTORY / "preview"
_COLUMN_HEIGHT = 1700  # px of the page per column of a screenshot; heuristic, for legibility
_MAX_IMAGE_WIDTH = 1750  # px; heuristic, for legibility
_EXTRACT_TEXT_SCRIPT = """() => {
    for (const formula of window.MathJax?.startup?.document?.math ?? []) {
        formula.typesetRoot.replaceWith(`$${formula.math.trim()}$`);
    }
    for (const image of document.querySelectorAll("article img")) {
        image.replaceWith(`[Picture: ${image.alt}]`);
    }
    return document.querySelector("article").innerText;
}"""


def save_screenshots(page: Page, stem: Path) -> None:
    """Save the article as PNG files, split into columns that read from left to right."""
    box = page.locator("article").bounding_box()
    width, height = int(box["width"]), int(box["height"])
    column_offsets = range(0, height, _COLUMN_HEIGHT)
    columns_per_image = _MAX_IMAGE_WIDTH // (width + 20)
    for number, first_column in enumerate(
        range(0, len(column_offsets), columns_per_image), start=1
    ):
        offsets = column_offsets[first_column : first_column + columns_per_image]
        clip = box | {"y": box["y"] + offsets[0], "height": _COLUMN_HEIGHT * len(offsets)}
        screenshot = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
        image = Image.new("RGB", (len(offsets) * (width + 20), _COLUMN_HEIGHT), "grey")
        for column in range(len(offsets)):
            column_image = screenshot.crop(
                (0, column * _COLUMN_HEIGHT, width, (column + 1) * _COLUMN_HEIGHT)
            )
            image.paste(column_image, (column * (width + 20), 0))
        image.save(f"{stem}-{number}.png")


def preview_pages(site_directory: Path, pages: list[str]) -> None:
    PREVIEW_DIRECTORY.mkdir(exist_ok=True)
    with serve_directory(site_directory) as base_url, launch_chromium() as browser:
        for name in pages:
            stem = PREVIEW_DIRECTORY / Path(name).name
            for screen, viewport in {"phone": PHONE_VIEWPORT, "desktop": DESKTOP_VIEWPORT}.items():
                for stale_file in PREVIEW_DIRECTORY.glob(f"{stem.name}-{screen}-*.png"):
                    stale_file.unlink()
                page = browser.new_page(viewport=viewport)
                load_page(page, f"{base_url}{name}.html")
                for problem in find_readability_problems(page):
                    print(f"{stem.name}, {screen}: {problem}")
                save_screenshots(page, stem.with_name(f"{stem.name}-{screen}"))
                stem.with_suffix(".txt").write_text(
                    page.evaluate(_EXTRACT_TEXT_SCRIPT), encoding="utf-8"
                )
                page.close()
            print(f"Wrote {stem}.txt, {stem.name}-desktop-*.png and {stem.name}-phone-*.png")


def main(names: list[str]) -> None:
    if not names:
        raise SystemExit('Name the chapters or pages, as in: make preview CHAPTERS="hurst data"')
    manual_pages = [name for name in names if (ROOT / "book" / f"{name}.md").exists()]
    chapter_names = [name for name in names if name not in manual_pages]
    chapters = execute_all(chapter_names) if chapter_names else {}
    for name, notebook in chapters.items():
        for violation in find_convention_violations(notebook):
            print(f"{name}: {violation}")
    pages = [f"notebooks/{name}" for name in chapters] + [f"book/{name}" for name in manual_pages]
    preview_pages(build_partial_site(chapters, pages), pages)


if __name__ == "__main__":
    main(sys.argv[1:])
