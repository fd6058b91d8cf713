import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.servers import serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("YORIAI_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Install Chromium, or set YORIAI_TEST_CHROMIUM to a browser's path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "team.db") as running:
        yield running


@pytest.fixture
def page(browser, server):
    """A tab that must end with no script error, no blocked resource and no request to another host."""
    faults = []

    def logged(message):
        if message.type == "error" and "status of 4" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id="America/Los_Angeles") as context:
        page = context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith((server.url, "data:")) or faults.append(request.url))
        yield page
    assert faults == []


@pytest.fixture
def visit(page, server):
    """Signs in by link on first use, then goes to a route and waits for all of it to load."""

    def visit(route, role="admin"):
        if page.url == "about:blank":
            page.goto(f"{server.url}/console/#token={server.token(role)}")
            expect(page.get_by_role("navigation")).to_be_visible()
        page.goto(f"{server.url}/console/#/{route}")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        return page.locator("main")

    return visit
