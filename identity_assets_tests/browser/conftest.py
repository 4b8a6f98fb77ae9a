import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    """The `chromium` on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """A page that can reach only files and 127.0.0.1."""

    def stay_local(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            route.abort()

    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.route("**/*", stay_local)
        yield context.new_page()
