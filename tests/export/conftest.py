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


@pytest.fixture(scope="module")
def shared_tab(browser):
    """A new tab costs more than most tests do."""
    return browser.new_page(offline=True)


@pytest.fixture
def tab(request, browser):
    """A test that leaves a mark, such as a stopped clock, asks for "own" by indirect parameter."""
    if getattr(request, "param", None) != "own":
        yield request.getfixturevalue("shared_tab")
        return
    with browser.new_page(offline=True) as own:
        yield own


@pytest.fixture
def page_faults():
    """What went wrong in the pages that a test opened. Anything left here fails the test."""
    faults = []
    yield faults
    assert not faults


@pytest.fixture
def open_page(tab, page_faults):
    """Open an HTML file, offline. Console errors, page errors, dialogs and requests are faults."""
    opened = set()

    def on_console(message):
        if message.type in ("error", "warning"):
            page_faults.append(f"console: {message.text}")

    def on_request(request):
        if request.url not in opened:
            page_faults.append(f"request: {request.url}")

    def on_dialog(dialog):
        page_faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def on_error(error):
        page_faults.append(f"error: {error}")

    def open_file(path, width=1200, height=900):
        opened.add(address := path.resolve().as_uri())
        tab.emulate_media(media="screen", reduced_motion="reduce")
        tab.set_viewport_size({"width": width, "height": height})
        tab.set_default_timeout(20_000)
        tab.goto(address)
        return tab

    listeners = {
        "console": on_console,
        "request": on_request,
        "dialog": on_dialog,
        "pageerror": on_error,
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_file
    tab.evaluate("0")  # Events still on their way arrive before the answer does.
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
