"""The web app in headless Chromium, where one is installed."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.doubles import draft, notes
from tests.files import lettered, write_video
from tests.serving import QUESTION, expert, serving

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")]
expect.set_options(timeout=20_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda request: request.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(request)
        )
        yield page
        assert faults == []


def ask(page, question):
    page.get_by_label("Question").press_sequentially(question)
    page.keyboard.press("Enter")


def test_ask_by_keyboard_open_the_citation_follow_up_and_come_back(page, site):
    site.model = expert(restate={"question": "When were electric bikes added?"})
    page.goto(site.url)
    expect(page.get_by_label("Question")).to_be_focused()
    ask(page, QUESTION)
    expect(page.locator(".answer")).to_have_text("120")
    page.get_by_role("link", name="annual-report.pdf, page 2").first.press("Enter")
    expect(page.locator("#viewer img")).to_have_js_property("naturalHeight", 2000)
    page.keyboard.press("Escape")
    ask(page, "When?")
    expect(page.get_by_text("Taken as: When were electric bikes added?")).to_be_visible()
    page.reload()
    page.get_by_role("link", name="Answers").click()
    page.get_by_role("link", name=QUESTION).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the report").click()
    assert "We added 120 electric bikes" in download.value.path().read_text("utf-8")


def test_the_graph_grows_before_the_answer_and_can_be_cancelled(page, site):
    may_go_on = threading.Event()
    site.model = expert(read=lambda request: may_go_on.wait(60) and {"evidence": []})
    page.goto(site.url)
    ask(page, QUESTION)
    expect(page.locator(".graph rect")).to_have_count(2)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect(page.get_by_label("Question")).to_have_value(QUESTION)
    may_go_on.set()


def test_files_are_dropped_in_chosen_and_removed_and_their_words_stay_words(page, site):
    markup = "<img src=x onerror=alert(1)> walrus"
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{site.url}/#files")
    files = {"a&b.txt": markup.encode(), "bad.pdf": b"no"}
    page.set_input_files("#upload", [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()])
    expect(page.get_by_text("Failed: it is damaged")).to_be_visible()
    page.get_by_role("checkbox", name="a&b.txt").check()
    site.model = expert(read=notes(("a&b.txt", markup, markup)), answer=draft(markup))
    page.get_by_role("link", name="Ask", exact=True).click()
    ask(page, "walrus?")
    expect(page.locator(".answer")).to_have_text(markup)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Words to search for").fill("bikes walrus")
    page.keyboard.press("Enter")
    expect(page.locator("#hits .words")).to_have_text([markup])
    page.get_by_role("link", name="Files", exact=True).click()
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Remove a&b.txt").click()
    expect(page.locator("#files li")).to_have_count(3)


def test_a_file_dropped_in_while_the_list_is_still_loading_appears_and_stays(page, site):
    slow = []
    page.route(
        "**/api/documents", lambda route: slow.append((route, route.fetch())) if len(slow) < 2 else route.continue_()
    )
    page.goto(f"{site.url}/#files")
    while len(slow) < 2:
        page.wait_for_timeout(20)
    page.set_input_files("#upload", {"name": "late.txt", "mimeType": "text/plain", "buffer": b"walrus"})
    expect(page.get_by_role("checkbox", name="late.txt text, 1 item")).to_be_visible()
    expect(page.locator("#indexing")).to_be_hidden()
    for route, before_the_upload in slow:
        with page.expect_request_finished():
            route.fulfill(response=before_the_upload)
    page.get_by_label("Filter the files").fill("late")
    expect(page.locator("#files li")).to_contain_text(["late.txt"])


def test_a_topic_is_titled_and_searched_and_a_video_opens_at_its_moment(page, site, folder):
    frames = [(second, lettered("Zeppelin" * (second > 3))) for second in range(8)]
    site.library.add(write_video(folder / "a.mp4", frames))
    page.goto(f"{site.url}/#map")
    page.locator("#bubbles g").first.press("Enter")
    page.get_by_role("button", name="Write its title").click()
    expect(page.locator("#topic-description")).to_contain_text("Such as")
    page.get_by_label("Search within this topic").fill("punctures")
    page.keyboard.press("Enter")
    expect(page.locator("#topic-hits .card").first).to_contain_text("page 2")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Words to search for").fill("Zeppelin")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="a.mp4, 0:04").click()
    page.wait_for_selector("#viewer video[src$='#t=4']")


def test_a_token_is_asked_for(page, report, tmp_path):
    with serving(report, tmp_path, token="a long secret") as site:
        page.goto(f"{site.url}/#files")
        page.get_by_label("Token").fill("a long secret")
        page.keyboard.press("Enter")
        expect(page.locator("#files li")).to_have_count(2)
