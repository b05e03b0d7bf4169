"""How quickly the web app responds, timed inside headless Chromium from a key press to the frame that shows its result.

    python benchmarks/web_app.py LIBRARY                    Turns the pages of its longest PDF.
    python benchmarks/web_app.py LIBRARY QUESTIONS.jsonl    Asks the first few questions.
    python benchmarks/web_app.py 20000                      Browses the tree of a library of that many small files.

LIBRARY is copied, since the benchmark leaves conversations in it.
"""

import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched
from pathlib import Path
from statistics import median

from measure import URL, served
from playwright.sync_api import Page, sync_playwright

from seecite import Library
from seecite.core.source import Source
from seecite.index.index import Index
from seecite.index.storage.rows import Content, file_id

TIMES, READING_MS, FOLDERS = 20, 1000, 10
# Each condition is tested at every frame. A timer that is set in a frame fires once that frame has been drawn.
START_CLOCKS = """(conditions) => {
  const pressed = new Promise((resolve) => addEventListener("keydown", resolve, { capture: true, once: true }));
  const shown = (selector) => new Promise(function check(resolve) {
    requestAnimationFrame(() => (document.querySelector(selector) ? setTimeout(resolve) : check(resolve)));
  });
  window.clocks = pressed.then(({ timeStamp }) =>
    Promise.all(conditions.map((selector) => shown(selector).then(() => performance.now() - timeStamp))));
}"""


def timed(page: Page, key: str, *selectors: str) -> list[float]:
    """The milliseconds from pressing a key until each of these is on the page."""
    page.evaluate(START_CLOCKS, selectors)
    page.keyboard.press(key)
    return page.evaluate("clocks")


def report(name: str, times: list[float]) -> None:
    print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms of {len(times)}", flush=True)


def turn_pages(page: Page, library: Library) -> None:
    pdf = max(library.files(kind="pdf"), key=lambda file: file.pages or 0)
    page.goto(f"{URL}/#doc={file_id(pdf.path)}")
    page.wait_for_selector('#sheet[data-page="1"]').focus()
    turns, jumps = [], []
    for number in range(2, TIMES + 2):
        page.wait_for_timeout(READING_MS)
        turns += timed(page, "ArrowRight", f'#sheet[data-page="{number}"] img')
    report("The next page", turns)
    for number in random.Random(0).sample(range(TIMES + 4, pdf.pages or 0, 3), TIMES // 2):
        page.wait_for_timeout(READING_MS)
        page.get_by_label("Page", exact=True).fill(str(number))
        jumps += timed(page, "Enter", f'#sheet[data-page="{number}"] img')
    report("A jump to a page that was not fetched ahead", jumps)


def ask(page: Page, questions: list[str]) -> None:
    times = []
    for question in questions[: TIMES // 2 + 1]:
        page.get_by_label("Question", exact=True).fill(question)
        times.append(timed(page, "Enter", ".progress li, .reply", ".stop:enabled, .reply"))
        page.wait_for_selector(".reply")
        page.get_by_role("link", name="New", exact=True).click()
        page.wait_for_selector("#start")
    shown, taken = map(list, zip(*times[1:], strict=True))  # The first loads the models.
    report("The first sign of progress", shown)
    report("The server has taken the question", taken)


def browse(page: Page, count: int) -> None:
    opening, filtering = [], []
    for folder in range(FOLDERS):
        page.get_by_role("button", name=f"folder {folder} ").first.focus()
        opening += timed(page, "Enter", f'#tree [title="note {folder}.txt"]')
        page.keyboard.press("Enter")
        page.wait_for_selector(f'#tree [title="note {folder}.txt"]', state="detached")
    report(f"Opening a folder of {count // FOLDERS} files", opening)
    for number in range(count - FOLDERS, count):
        page.get_by_label("Filter the files").fill(str(number))
        filtering += timed(page, ".", f'#tree:not(:has(> :nth-child(4))) [title="note {number}.txt"]')
    report("Filtering by name, with the 150 ms that it waits for the next key", filtering)


def fill(library: Library, folder: Path, count: int) -> None:
    """One file is indexed, and its rows are written again for the others, which saves many minutes."""
    paths = [folder / f"folder {number % FOLDERS}" / f"note {number}.txt" for number in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    paths[0].write_text("A short note.")
    library.add(folder)
    store = library.scope().searcher.store
    (first,) = store.contents_of(store.files()).values()

    def copied(path: Path) -> Content:
        path.write_bytes(paths[0].read_bytes())
        record = replace(first.record, path=str(path)).now()
        entries = (replace(each, item=replace(each.item, source=Source(str(path)))) for each in first.entries)
        return Content(record, list(entries))

    with Index(library.settings, lambda *_: None).writing() as writer:
        for batch in batched(map(copied, paths[1:]), 2000, strict=False):
            writer.replace(batch)


@contextmanager
def opened(library: Library, uploads: Path) -> Iterator[Page]:
    with served(library.location, uploads), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(URL)
        page.wait_for_selector("#tree li")
        yield page


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    if sys.argv[1].isdecimal():
        library = Library(work / "library")
        fill(library, work / "files", int(sys.argv[1]))
        with opened(library, work / "uploads") as page:
            browse(page, int(sys.argv[1]))
    else:
        library = Library(shutil.copytree(sys.argv[1], work / "library"))
        with opened(library, work / "uploads") as page:
            if sys.argv[2:]:
                ask(page, [json.loads(line)["question"] for line in Path(sys.argv[2]).read_text("utf-8").splitlines()])
            else:
                turn_pages(page, library)
