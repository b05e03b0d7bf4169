"""The reader, search, the table and the map in the browser."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.files import write_video
from tests.serve.browser.conftest import ask, assert_accessible, drop
from tests.serving import QUESTION

pytestmark = pytest.mark.slow
SUBTITLES = (
    "1\n00:00:00,000 --> 00:00:03,000\nWelcome aboard.\n\n2\n00:00:06,000 --> 00:00:07,500\nThe zeppelin lands.\n"
)


def test_a_pdf_is_turned_zoomed_searched_and_asked_about(page, site):
    page.goto(site.url)
    page.get_by_role("link", name="annual-report.pdf").press("Enter")
    sheet = page.locator("#sheet")
    expect(sheet).to_have_attribute("data-page", "1")
    page.keyboard.press("ArrowRight")
    expect(sheet).to_have_attribute("data-page", "2")

    first, last = (sheet.locator(".words span", has_text=word).first for word in ("120", "April"))
    start, end = first.bounding_box(), last.bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + 1, end["y"] + end["height"] / 2, steps=4)
    page.mouse.up()
    page.get_by_role("button", name="Ask about this", exact=True).click()
    expect(page.locator("#about")).to_have_text("“120 electric bikes in”")
    page.mouse.move(start["x"] - 90, start["y"] - 70)
    page.mouse.down()
    page.mouse.move(end["x"] + 60, end["y"] + 40, steps=4)
    page.mouse.up()
    page.get_by_role("button", name="Ask about this", exact=True).click()
    ask(page, QUESTION)
    expect(page.locator(".answer")).to_have_text("120")
    expect(page.locator(".asked .about img")).to_be_visible()
    assert any(picture.source is None for request in site.model.all_requests for picture in request.pictures)

    page.get_by_role("button", name="Show as text").click()
    expect(sheet.get_by_role("row", name="Hillside").get_by_role("cell")).to_have_text(
        ["Hillside", "9", "95", "12,100"]
    )
    page.get_by_role("button", name="Show as text").click()
    page.get_by_role("button", name="Zoom in").click()
    page.get_by_role("button", name="Fill the window").click()
    expect(page.locator("main")).to_be_hidden()
    page.get_by_role("button", name="Outline").click()
    page.locator("#outline a").first.click()
    expect(sheet).to_have_attribute("data-page", "1")
    page.get_by_role("button", name="Find in this file").click()
    page.get_by_label("Text to find").fill("punctures")
    expect(page.locator("#find")).to_contain_text("1 of 1")
    page.reload()
    expect(sheet).to_have_attribute("data-page", "2")
    expect(sheet).to_have_css("--zoom", "1.25")
    expect(sheet.locator(".mark.current")).to_be_in_viewport()
    assert_accessible(page)


def test_search_the_table_and_the_map_lead_to_marked_places(page, site, folder, tmp_path):
    write_video(folder / "talk.mp4", [(second, Image.new("RGB", (800, 400), "blue")) for second in range(8)])
    (folder / "talk.srt").write_text(SUBTITLES)
    site.library.add(folder)
    held = []
    page.route("**/search?*", lambda route: held.append(route), times=1)
    page.goto(f"{site.url}/#view=search&q=punctures")
    while not held:
        page.wait_for_timeout(20)
    words = page.get_by_label("Words to search for")
    with page.expect_event("requestfailed"):  # The earlier search can never overtake the later.
        words.fill("zeppelin")
        words.press("Enter")
    expect(page.locator(".result mark").first).to_have_text("zeppelin")
    page.locator(".result").first.click()
    expect(page.locator(".transcript .current")).to_contain_text(["The zeppelin lands."])
    expect(page.locator("video")).to_have_js_property("currentTime", 6)
    assert_accessible(page)
    page.get_by_label("Kind of file").select_option("Slides")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.go_back()
    Image.new("RGB", (64, 64), "blue").save(tmp_path / "photo.png")
    words.fill("")
    drop(page, words, tmp_path / "photo.png")
    expect(page.locator(".result mark")).to_have_count(0)
    expect(page.locator(".result").first).to_contain_text("talk.mp4")
    assert "photo.png" not in site.names()

    page.get_by_role("link", name="Table", exact=True).click()
    page.get_by_label("Keep to annual-report.pdf").check()
    page.get_by_label("Columns, separated by commas").fill("electric bikes added")
    page.get_by_role("button", name="Fill the table").click()
    page.get_by_role("button", name="120", exact=True).click()
    expect(page.locator("#sheet .mark.current")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert '"120"' in download.value.path().read_text("utf-8")
    assert_accessible(page)

    page.get_by_role("button", name="Close the reader").click()
    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#tiles a").first).to_be_visible()
    assert_accessible(page)
    page.locator("#tiles a").first.click()
    page.locator("#topic .result").first.click()
    expect(page.locator("#sheet [data-item]").first).to_be_visible()
