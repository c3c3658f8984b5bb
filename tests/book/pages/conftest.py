import pytest


@pytest.fixture
def open_page(browser, tmp_path):
    """Open HTML from a file in a mobile viewport. Any other request, or any error, fails the test."""
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    file = tmp_path / "page.html"
    errors = []

    def block_request(route):
        errors.append(f"outside: {route.request.url}")
        route.abort()

    page.route(lambda url: url != file.as_uri(), block_request)
    page.on("pageerror", lambda error: errors.append(f"script: {error}"))
    page.on("console", lambda message: errors.append(f"console: {message.text}"))

    def open_html(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_html
    page.close()
    assert not errors
