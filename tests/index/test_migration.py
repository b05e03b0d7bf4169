"""A library that the first release wrote, with the tests' encoder. Never write this fixture again.

It has a locked PDF, a sheet, a note, an exclusion, a topic's title, a past answer and a folder that is now offline.
"""

import json
import shutil
from pathlib import Path

import lancedb
import pytest
from filelock import FileLock

from seecite import Library, Trace
from seecite.index.storage import maintenance, table
from seecite.index.storage.writer import Writer
from tests.disks import posix_only
from tests.doubles import names
from tests.index.test_library_life import KilledError
from tests.serving import CONVERSATIONS, serving

pytestmark = posix_only
HOME = Path("/tmp/seecite-format-1")
"""Where its files were. A library knows them by their absolute paths."""


@pytest.fixture
def old():
    if HOME.resolve() != HOME:
        pytest.skip("/tmp is a link here")
    with FileLock(f"{HOME}.lock"):
        shutil.rmtree(HOME, ignore_errors=True)
        shutil.unpack_archive(Path(__file__).with_name("format-1.served.tar.gz"), HOME, filter="data")
        yield Library(HOME / "library")
        shutil.rmtree(HOME)


def assert_whole(library):
    for word, name in {"narwhal": "locked.pdf", "walrus": "away.txt", "otter": "lease.md", "7000": "costs.csv"}.items():
        assert names([library.search(word)[0].source]) == names(hit.source for hit in library.find(word)) == [name]
    assert library.render(library.search("narwhal")[0].source).height == 1600
    assert "The vault code is narwhal." in library.read("locked.pdf")
    assert [section.title for section in library.outline("lease.md")] == ["Lease", "Pets"]
    assert "One otter" in (pets := library.read("lease.md", section="Pets")) and "950" not in pets
    assert names(library.files()) == ["away.txt", "costs.csv", "lease.md", "locked.pdf"]
    with serving(library, HOME / "uploads") as site:
        (kept,) = site.json("/api/answers")
        assert site.json(f"/api/answers/{kept['id']}")["citations"][0]["quote"] == "The rent is 950."
        (conversation,) = site.json(CONVERSATIONS)
        (turn,) = site.json(f"{CONVERSATIONS}/{conversation['id']}")["turns"]
        assert turn["answer"]["citations"][0]["place"]["name"] == "lease.md"
        assert "One otter" in str(site.json(f"/api/workspace/documents/{site.id_of('lease.md')}/pages/1"))


def test_its_traces_load(old, tmp_path):
    (kept,) = (HOME / "library" / "kept").iterdir()
    (tmp_path / "trace.json").write_text(json.dumps(json.loads(kept.read_text())["value"]["trace"]))
    trace = Trace.load(tmp_path / "trace.json")
    assert ([node.tool for node in trace.searches], trace.evidence[0].quote) == (["search"], "The rent is 950.")


def test_it_opens_whole_without_being_written_to(old):
    assert_whole(old)
    assert old.map(describe=False)[0].title
    assert (old.status().format_version, old.tables(), len(old.status().unstructured)) == (1, [], 4)


def test_the_next_run_reads_again_what_it_can_and_keeps_the_rest(old):
    assert old.search("otter")
    report = Library(old.location).add(HOME / "files")
    assert (names(report.updated), names(report.unchanged)) == (["costs.csv", "lease.md"], ["locked.pdf"])
    assert (report.failed, names(report.skipped)) == ([], ["draft.txt"])
    assert_whole(old)
    assert (old.status().format_version, names(old.status().unstructured)) == (2, ["away.txt", "locked.pdf"])
    assert old.query("SELECT year_2023 FROM costs").rows == [(7000,), (300,)]
    assert names(old.add(HOME / "files", passwords=["open"]).updated) == ["locked.pdf"]
    assert old.add(HOME / "files").updated == []


@pytest.mark.parametrize("moment", ["while copying", "before the keyword index"])
def test_a_kill_during_migration_loses_nothing(old, monkeypatch, moment):
    def kill(*arguments):
        raise KilledError

    batches = table.Table.batches

    def copy_some(*arguments):
        yield next(batches(*arguments))
        kill()

    with monkeypatch.context() as patch:
        patch.setattr(table, "BATCH_ROWS", 3)
        patch.setattr(Writer, "replace", kill)
        if moment == "while copying":
            patch.setattr(table.Table, "batches", copy_some)
        # A killed process cleans nothing up.
        patch.setattr(maintenance, "discard_failed_writes", kill)
        with pytest.raises(KilledError):
            old.add(HOME / "files")
    assert Library(old.location).status().format_version == (1 if moment == "while copying" else 2)
    assert_whole(Library(old.location))
    old.add(HOME / "files")
    assert_whole(old)
    assert len(lancedb.connect(old.location).open_table("content").list_versions()) == 1
