"""Headless Chromium, where one is installed. Any script error, or request to another host, fails the test."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[3] / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = "axe.run().then((found) => found.violations.map((each) => `${each.id}: ${each.nodes[0].html}`))"
DESKTOP, PHONE = {"width": 1400, "height": 860}, {"width": 360, "height": 700}
expect.set_options(timeout=60_000)


def axe_source():
    if not AXE.exists():
        pytest.skip("axe-core is not installed. Run `npm ci`.")
    return AXE.read_text("utf-8")


@pytest.fixture(scope="module")
def chromium():
    if not (program := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    context, faults = chromium.new_context(viewport=DESKTOP, ignore_https_errors=True), []
    context.set_default_timeout(60_000)
    context.add_init_script(axe_source())
    page = context.new_page()
    # The test's server stops before its page closes, and the page then rightly says so.
    page.on("pageerror", lambda error: "cannot be reached" in error.message or faults.append(error))
    own = ("http://127.0.0.1:", "https://127.0.0.1:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
    yield page
    context.close()
    assert faults == []


def assert_accessible(page):
    """In both themes, with nothing wider than the screen."""
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(VIOLATIONS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def ask(page, question):
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_enabled()
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def drop(page, target, *paths):
    """Drag files or folders from the desktop onto an element."""
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 20, "y": box["y"] + 10, "data": data})
