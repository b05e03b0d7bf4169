"""A first run, adding files, and signing in, in the browser."""

import pytest
from playwright.sync_api import expect

from seecite.runtime import downloads
from tests.files import write_pdf
from tests.proxy import tls_proxy
from tests.serve.browser.conftest import PHONE, assert_accessible, drop
from tests.serving import serving

pytestmark = pytest.mark.slow


def test_from_a_first_run_a_folder_is_dropped_and_each_file_is_accounted_for(page, library, folder, monkeypatch):
    (folder / "acme").mkdir()
    (rent := folder / "acme" / "rent.md").write_text("<img src=x onerror=alert(1)> The rent is 950.")
    (folder / "empty.md").touch()
    (folder / "tool.exe").write_text("no")
    write_pdf(folder / "pay.pdf", "The pay", password="sesame")
    monkeypatch.setattr(downloads, "under_way", [downloads.Download("small/reader", 80_000_000, 20_000_000)])
    with serving(library, folder.with_name("uploads")) as site:
        page.goto(site.url)
        expect(page.locator("#activity")).to_contain_text("20 MB of 80 MB")
        page.locator("#first-run").get_by_role("button", name="Connect a stronger model").click()
        expect(page.get_by_role("dialog")).to_contain_text("seecite model")
        page.keyboard.press("Escape")
        assert_accessible(page)

        drop(page, page.locator(".drop-zone"), folder)
        expect(page.locator("#uploads li", has_text="tool.exe")).to_contain_text("does not read .exe files")
        expect(page.locator("#uploads li", has_text="empty.md")).to_contain_text("It is empty")
        page.get_by_label("Filter the files").fill("files")
        page.get_by_role("button", name="Enter its password").click()
        page.get_by_label("Password").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Keep to pay.pdf")).to_be_enabled()
        page.get_by_role("link", name="rent.md").click()
        expect(page.locator("#reader-where")).to_have_text("Uploads/files/acme")
        expect(page.locator("#sheet")).to_contain_text("950")

        rent.write_text("The rent is 990.")
        page.set_input_files("#choose-files", rent)
        page.get_by_role("button", name="Replace").click()
        expect(page.locator("#sheet")).to_have_text("The rent is 990.")
        page.get_by_role("button", name="Remove rent.md").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.locator("#sheet")).to_have_text("This file is no longer in the library.")

        page.set_viewport_size(PHONE)
        page.goto(f"{site.url}/#side=files")
        page.reload()
        expect(page.locator("#uploads")).to_contain_text("tool.exe")
        expect(page.locator("#tree .name")).to_contain_text(["Uploads", "files", "pay.pdf"])
        assert_accessible(page)


def test_signing_in_and_out_behind_a_tls_proxy(page, report, tmp_path):
    with serving(report, tmp_path / "uploads", token="a long; secret") as site, tls_proxy(site.port) as url:
        page.goto(url)
        token = page.get_by_label("Token")
        token.fill("a wrong one")
        token.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        assert_accessible(page)
        token.fill("a long; secret ")
        token.press("Enter")
        page.get_by_role("link", name="annual-report.pdf").click()
        expect(page.locator("#sheet img")).to_be_visible()
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
        page.get_by_role("button", name="Sign out").click()
        expect(token).to_be_visible()
        assert page.context.cookies() == []
