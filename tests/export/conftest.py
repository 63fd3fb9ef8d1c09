"""Pages are tested in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright runs, it holds the thread's event loop."""
    path = shutil.which("chromium")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@pytest.fixture
def page_faults():
    """What went wrong in the pages that a test opened. Anything left here fails the test."""
    faults = []
    yield faults
    assert not faults


@pytest.fixture
def open_page(browser, page_faults):
    """Open an HTML file, offline. Console errors, page errors, dialogs and requests are faults."""
    pages = []

    def open_file(path, width=1200, height=900):
        address = path.resolve().as_uri()
        page = browser.new_page(
            viewport={"width": width, "height": height}, offline=True, reduced_motion="reduce"
        )
        pages.append(page)

        def on_console(message):
            if message.type in ("error", "warning"):
                page_faults.append(f"console: {message.text}")

        def on_request(request):
            if request.url != address:
                page_faults.append(f"request: {request.url}")

        def on_dialog(dialog):
            page_faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page.on("console", on_console)
        page.on("request", on_request)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: page_faults.append(f"error: {error}"))
        page.set_default_timeout(20_000)
        page.goto(address)
        return page

    yield open_file
    for page in pages:
        page.evaluate("0")  # Events still on their way arrive before the answer does.
        page.close()
