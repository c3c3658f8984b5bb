import pytest

from browsing import PHONE_VIEWPORT, launch_chromium, serve_directory
from build_book import SITE_DIRECTORY


@pytest.fixture(scope="session")
def site():
    with serve_directory(SITE_DIRECTORY) as base_url:
        yield base_url


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as instance:
        yield instance


@pytest.fixture
def phone(browser, site):
    """A page at the phone viewport; an external request, HTTP error or script error fails the test."""
    page, problems = browser.new_page(viewport=PHONE_VIEWPORT), []

    def block_request(route):
        problems.append(f"external request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(site), block_request)
    page.on(
        "response", lambda response: response.ok or problems.append(f"HTTP error: {response.url}")
    )
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    yield page
    page.close()
    assert not problems
