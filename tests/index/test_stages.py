"""A large run commits words, then their vectors, then OCR and pictures."""

import logging
from pathlib import Path

import pytest
from lancedb.table import LanceTable
from PIL import Image

from seecite import Library
from seecite.core.errors import LibraryError
from seecite.index.ingest import sync
from seecite.index.storage import maintenance, writer
from seecite.index.storage.search_index import segment
from tests.conftest import EXAMPLES
from tests.disks import on_disk
from tests.doubles import HashingEncoder, ScriptedModel, names
from tests.files import write_pdf
from tests.index.test_library_life import KilledError, assert_as_if_fresh


@pytest.fixture
def mixed(folder, monkeypatch):
    monkeypatch.setattr(sync, "_STAGED_FROM", 0)
    write_pdf(folder / "a.pdf", "The walrus has long tusks and eats clams off the sea floor.", "The otter floats.")
    (folder / "b.md").write_text("The narwhal. ![](c.png)")
    Image.new("RGB", (60, 60), "red").save(folder / "c.png")
    (folder / "scan.pdf").write_bytes((EXAMPLES / "corpus" / "scanned-lease.pdf").read_bytes())
    return folder


def after(stage, action):
    return lambda progress: action() if (progress.stage, progress.path) == (stage, "") else None


def kill():
    raise KilledError


def test_keywords_are_found_before_anything_is_encoded_and_the_search_says_what_is_to_come(library, mixed, caplog):
    def look():
        assert HashingEncoder.encoded == []
        with caplog.at_level(logging.WARNING):
            seen.append(str(Library(library.location).search("walrus")[0].source))
        seen.append(
            Library(library.location)
            .ask("Who?", model=ScriptedModel(read={"evidence": []}, plan={"action": "answer"}))
            .caveats
        )

    seen = []
    logging.getLogger("seecite").propagate = True
    assert names(library.add(mixed, on_progress=after("words", look)).added) == ["a.pdf", "b.md", "c.png", "scan.pdf"]
    assert seen[0] == "a.pdf, page 1"
    to_come = "Still to come: all but the keywords of 3 files; the scans, speech and pictures of 1 file."
    assert to_come in caplog.text
    assert to_come in seen[1][0]
    assert library.tools().files.to_come == ""
    assert "lease" in library.search("lease")[0].text.lower()


@pytest.mark.parametrize(("stage", "unfinished"), [("words", 4), ("vectors", 3)])
@pytest.mark.slow
def test_a_run_stopped_between_stages_goes_on_and_encodes_each_passage_once(library, mixed, stage, unfinished):
    with pytest.raises(KilledError):
        library.add(mixed, on_progress=after(stage, kill))
    assert len(library.status().unfinished) == unfinished
    assert len(library.add(mixed).added) == unfinished
    texts = [each for each in HashingEncoder.encoded if isinstance(each, str)]
    assert len(texts) == len(set(texts))
    assert library.status().unfinished == []
    sync._STAGED_FROM = 10**6
    assert_as_if_fresh(library, mixed)


def test_a_file_edited_or_damaged_between_stages_ends_as_it_then_is(library, mixed):
    def meddle():
        write_pdf(mixed / "a.pdf", "The puffin")
        (mixed / "scan.pdf").write_text("no longer a PDF")

    assert names(library.add(mixed, on_progress=after("vectors", meddle)).failed) == ["scan.pdf"]
    assert library.search("puffin")[0].text.startswith("The puffin")
    assert b"walrus" not in on_disk(library)


@pytest.fixture
def large(library, folder, monkeypatch):
    """With the limits lowered until a few hundred notes count as a large library."""
    for name, value in {"LARGE": 500, "BACKLOG": 20, "FRAGMENT_ROWS": 200}.items():
        monkeypatch.setattr(maintenance, name, value)
    monkeypatch.setattr(segment, "ITEMS", 100)
    for number in range(300):
        (folder / f"{number}.txt").write_text(f"note {number} on topic{number % 7} qzxjkvw{number}x")
    library.add(folder)
    return library


def indexes(library):
    table = library.scope().searcher.store.table._lance
    return {index.columns[0]: table.index_stats(index.name).num_unindexed_rows for index in table.list_indices()}


def test_a_large_library_gets_indexes_and_takes_in_new_files_without_rewriting_them(large, folder):
    assert indexes(large) == dict.fromkeys(["id", "item_id", "path", "kind"], 0)
    assert names([large.search("note 77 on topic0", within=folder / "77.txt")[0].source]) == ["77.txt"]
    (folder / "new.txt").write_text("walrus")
    large.add(folder / "new.txt")
    assert indexes(large)["id"] == 3
    assert large.search("walrus")[0].text == "walrus"
    for number in range(10):
        (folder / f"more{number}.txt").write_text("otter")
    large.add(folder)
    assert set(indexes(large).values()) == {0}
    assert len(large.scope().map.unit_of) == 311


def test_removed_text_leaves_the_disk_of_a_large_library_and_the_rest_is_not_rewritten(large, folder):
    def stored(pattern):
        return set(Path(large.location).rglob(pattern))

    large.remove(folder / "5.txt")  # The first commit's one fragment is now in parts.
    fragments, segments = stored("data/*.lance"), stored("content.search/*.arrow")
    assert b"qzxjkvw123x" in on_disk(large)
    (folder / "123.txt").write_text("plain")
    large.add(folder / "123.txt")
    assert b"qzxjkvw123x" not in on_disk(large)
    assert len(segments) == 3 and len(segments - stored("content.search/*.arrow")) == 1
    # The table is compressed, so its bytes cannot be searched.
    assert fragments - stored("data/*.lance") and fragments & stored("data/*.lance")
    assert not stored("_deletions/*")
    assert large.search("qzxjkvw123x") == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_very_long_file_keeps_its_content_if_replacing_it_fails(library, folder, monkeypatch, is_killed):
    def fail(*arguments, **options):
        if is_killed:
            patch.setattr(writer.Writer, "_undo_unfinished", lambda *arguments: None)
        raise OSError("No space left on device")

    def stored():
        return [item.text for item in library.scope().searcher.store.texts(paths=[str(file)])]

    monkeypatch.setattr(writer, "_MOST_MERGED", 0)
    (file := folder / "long.txt").write_text("qzxotter")
    library.add(folder)
    file.write_text("walrus")
    with monkeypatch.context() as patch, pytest.raises(LibraryError, match="disk is full"):
        patch.setattr(LanceTable, "add", fail)
        library.add(folder)
    assert stored() == ([] if is_killed else ["qzxotter"])
    with library._index.writing():
        assert stored() == ["qzxotter"]
    assert names(library.add(folder).updated) == ["long.txt"]
    assert stored() == ["walrus"] and b"qzxotter" not in on_disk(library)
