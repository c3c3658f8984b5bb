"""Serve a built site on localhost, open it in Chromium, and detect readability problems."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

PHONE_VIEWPORT = {"width": 390, "height": 844}
DESKTOP_VIEWPORT = {"width": 1366, "height": 900}
_READABILITY_SCRIPT = Path(__file__).with_name("reading_faults.js").read_text(encoding="utf-8")
_MATHJAX_READY_SCRIPT = """() => !document.querySelector("article .math")
    || window.MathJax?.startup?.promise?.then(() => true)"""
_LOAD_IMAGES_SCRIPT = """() => Promise.allSettled([...document.images].map(image => {
    image.loading = "eager";
    return image.decode();
}))"""


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    """Serve ``directory`` over HTTP on a free loopback port, and yield its base URL."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(_QuietHandler, directory=directory)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    executables = list(
        filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"]))
    )
    if not executables:
        raise SystemExit("No Chromium or Chrome executable was found on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executables[0], args=["--disable-quic"])


def load_page(page: Page, url: str) -> None:
    """Navigate to ``url``, and wait until its formulas, fonts and images have loaded."""
    page.goto(url)
    page.wait_for_function(_MATHJAX_READY_SCRIPT)
    page.evaluate(_LOAD_IMAGES_SCRIPT)
    page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")


def find_readability_problems(page: Page) -> list[str]:
    """List content that is clipped, too small, unrendered or uncaptioned at the current viewport."""
    return page.evaluate(_READABILITY_SCRIPT)
