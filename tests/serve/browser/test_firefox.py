"""One walk through the app in Firefox as Debian ships it, which only its own driver can steer."""

import shutil

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.serve.browser.conftest import VIOLATIONS, axe_source
from tests.serving import QUESTION

PROGRAM, DRIVER = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (PROGRAM and DRIVER), reason="It needs Firefox and geckodriver."),
]


@pytest.fixture
def firefox():
    options = FirefoxOptions()
    options.binary_location = PROGRAM
    for argument in ("--headless", "--width=1400", "--height=900"):
        options.add_argument(argument)
    with Firefox(options, FirefoxService(DRIVER)) as browser:
        yield browser


def test_ask_read_select_upload_and_search(firefox, site, folder):
    patiently = WebDriverWait(firefox, 60, 0.1, [StaleElementReferenceException])

    def shown(selector, text=""):
        def first(browser):
            found = browser.find_elements("css selector", selector)
            return next(
                (each for each in found if each.is_displayed() and text in each.get_property("textContent")), None
            )

        return patiently.until(first, f"No {selector} shows {text!r}.")

    firefox.get(site.url)
    shown("#start")
    shown("#question").send_keys(QUESTION, Keys.ENTER)
    shown(".answer", "120")
    shown(".citation").click()
    mark, word = shown(".mark.current").rect, shown(".words span", "electric")
    assert mark["x"] < word.rect["x"] < mark["x"] + mark["width"] and abs(mark["y"] - word.rect["y"]) < 5
    ActionChains(firefox).double_click(word).perform()
    shown("#ask-selection").click()
    shown("#about", "“electric”")
    assert firefox.execute_script(f"{axe_source()}; return {VIOLATIONS}") == []
    shown("#sheet").send_keys(Keys.ARROW_LEFT)
    shown('#sheet[data-page="1"]')
    firefox.refresh()
    shown(".answer", "120")

    (folder / "walrus.txt").write_text("The walrus sleeps.")
    firefox.find_element("id", "choose-files").send_keys(str(folder / "walrus.txt"))
    shown("#tree .ready", "walrus.txt")
    shown("#top a", "Search").click()
    shown("#search-form input").send_keys("walrus", Keys.ENTER)
    shown(".result mark", "walrus")
    assert firefox.find_elements("css selector", ".notice") == []
