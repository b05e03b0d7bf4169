"""Conversations in the browser."""

import threading
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

from seecite.agent.trace import Text
from seecite.core.errors import ModelError
from seecite.core.items import Span
from tests.serve.browser.conftest import PHONE, ask, assert_accessible, drop
from tests.serving import QUESTION, expert

pytestmark = pytest.mark.slow


def test_a_conversation_is_held_by_keyboard_reloaded_exported_deleted_and_brought_back(page, site, tmp_path):
    Image.new("RGB", (64, 64), "red").save(tmp_path / "photo.png")
    page.goto(site.url)
    expect(page.get_by_label("Question", exact=True)).to_be_focused()
    page.get_by_label("Keep to annual-report.pdf").check()
    drop(page, page.locator("#composer .box"), tmp_path / "photo.png")
    expect(page.get_by_role("button", name="Remove the photo")).to_be_visible()
    ask(page, QUESTION)
    expect(page.locator(".answer")).to_have_text("120")
    expect(page.locator(".asked")).to_contain_text("annual-report.pdf")
    page.locator(".citation").press("Enter")
    expect(page.locator("#sheet .mark.current")).to_be_in_viewport()
    page.get_by_role("button", name="How this was found").press("Enter")
    expect(page.locator(".edges circle")).to_have_count(3)
    assert_accessible(page)
    page.go_back()
    expect(page.locator("#reader")).to_be_hidden()

    site.model = expert(restate={"question": QUESTION}, read=ModelError("The model is down."))
    ask(page, "Really?")
    expect(page.locator(".outcome").get_by_text("The model is down.")).to_be_in_viewport()
    site.model = expert(restate={"question": QUESTION})
    page.get_by_role("button", name="Ask again").click()
    expect(page.locator(".answer")).to_have_count(2)
    page.reload()
    expect(page.locator(".turn h2")).to_have_text([QUESTION, "Really?"])
    expect(page.get_by_alt_text("The photo that was asked about")).to_have_js_property("naturalWidth", 64)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export this conversation").click()
    assert "We added 120 electric bikes" in download.value.path().read_text("utf-8")

    page.get_by_role("button", name="Rename this conversation").click()
    page.get_by_label("Title", exact=True).fill("Bikes")
    page.keyboard.press("Enter")
    expect(page.locator("#thread-title")).to_have_text("Bikes")
    site.json("/api/ask", {"question": "Another?"})
    page.get_by_role("link", name="Conversations").click()
    page.get_by_role("button", name="Delete Another?").dblclick(delay=100)
    expect(page.locator("#conversation-list b")).to_have_text(["Bikes"])
    assert_accessible(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#conversation-list b")).to_have_text(["Another?", "Bikes"])
    page.get_by_role("link", name="New conversation").click()
    expect(page.locator("#recent b")).to_have_text(["Another?", "Bikes"])


def test_on_a_phone_text_streams_outlasts_a_reload_and_each_outcome_has_its_look(page, site):
    answer, may_go_on = site.library.ask(QUESTION), threading.Event()
    quote, markup = answer.citations[0].quote, "<img src=x onerror=alert(1)>"
    outcomes = [
        replace(answer, text=f"- {markup} [1]\n- Again [2]", citations=answer.citations * 2),
        replace(answer, answered=False, text=quote, marks=[Span(9, 12)], caveats=["One file was not searched."]),
        replace(answer, answered=False, text="Not in these files: nothing answers it.", citations=[]),
    ]

    def slowly(question, on_event, **rest):
        on_event(Text(f"- {markup}"))
        may_go_on.wait(120)
        return outcomes[int(question)]

    site.library.ask = slowly
    page.set_viewport_size(PHONE)
    page.goto(site.url)
    page.get_by_label("Question", exact=True).fill("2")
    page.get_by_role("button", name="Ask", exact=True).dblclick()
    expect(page.locator(".streamed li")).to_have_text(markup)
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.locator(".turn")).to_contain_text(["You stopped this question"])
    ask(page, "0")
    expect(page.locator(".streamed li")).to_have_text(markup)
    page.reload()
    expect(page.locator(".streamed li")).to_have_text(markup)
    may_go_on.set()
    expect(page.locator(".answer li")).to_have_text([f"{markup} 1", "Again 2"])
    ask(page, "1")
    expect(page.locator(".passage mark")).to_have_text("120")
    expect(page.get_by_text("One file was not searched.")).to_be_visible()
    ask(page, "2")
    expect(page.locator(".not-found h3")).to_be_in_viewport()
    assert_accessible(page)

    page.get_by_role("link", name="Citation 1:").click()
    expect(page.locator("#sheet .mark.current")).to_be_in_viewport()
    assert page.locator("#sheet .page").bounding_box()["width"] > 700
    page.get_by_role("button", name="Next citation").click()
    expect(page.locator("#citations")).to_contain_text("2 of 2")
    assert_accessible(page)
    page.go_back()
    expect(page.get_by_role("link", name="Citation 1:")).to_be_visible()
