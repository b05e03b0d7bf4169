"""Uploads and removals: whose files they are, and the queue that takes them in."""

import shutil
import stat
import threading

import pytest

from seecite import Library
from seecite.index.storage.locking import sole_writer
from seecite.serve import indexing
from tests.disks import posix_only
from tests.files import lettered, write_video
from tests.serving import serving

SUBTITLES = b"1\n00:00:00,000 --> 00:00:01,000\nThe walrus speaks\n"


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "made.mp4", [(0, lettered("")), (1, lettered(""))]).read_bytes()


def test_only_an_untouched_upload_is_deleted(library, folder):
    (folder / "mine.txt").write_text("walrus")
    library.add(folder)
    before = (folder / "mine.txt").stat()
    with serving(library, folder) as site:
        assert site.upload("mine.txt", b"walrus")["name"] == "mine.txt"
        site.upload("edited.txt", b"otter")
        site.upload("dropped.txt", b"heron")
        (folder / "edited.txt").write_text("my own words")
    with serving(library, folder) as site:
        assert [site.remove(name) for name in site.names()] == [204] * 3
        assert site.names() == []
    assert sorted(path.name for path in folder.iterdir()) == ["edited.txt", "mine.txt"]
    assert (folder / "mine.txt").stat().st_ctime_ns == before.st_ctime_ns


def test_libraries_that_share_the_folder_keep_their_uploads_apart(tmp_path, folder, video):
    with serving(Library(tmp_path / "private"), folder) as private, serving(Library(tmp_path / "team"), folder) as team:
        private.upload("pay.txt", b"otter")
        private.upload("talk.srt", SUBTITLES)
        team.upload("pay.txt", b"otter")
        team.upload("talk.mp4", video)
        assert (private.names(), team.names()) == (["pay.txt", "talk.srt"], ["pay (2).txt", "talk (2).mp4"])
        assert "walrus" not in team.texts("walrus")
        assert [team.remove(name) for name in team.names()] == [204] * 2
    assert sorted(path.name for path in folder.iterdir()) == ["pay.txt", "talk.srt"]


@pytest.mark.parametrize("order", [1, -1])
def test_subtitles_go_with_their_recording(library, folder, video, order):
    with serving(library, folder) as site:
        for name, content in [("talk.mp4", video), ("talk.en.srt", SUBTITLES)][::order]:
            site.upload(name, content)
        assert site.names() == ["talk.mp4"]
        assert "walrus" in site.texts("walrus")
        site.remove("talk.mp4")
        site.upload("other.txt", b"otter")
        assert site.texts("walrus otter") == "otter"
    assert [path.name for path in folder.iterdir()] == ["other.txt"]


def test_changes_wait_for_another_writer_and_outlast_a_restart(report, folder, monkeypatch):
    monkeypatch.setattr(indexing, "_REMOVAL_SECONDS", 0)
    with sole_writer(report.location), serving(report, folder) as site:
        assert site.status("/api/documents?name=a.txt", b"walrus") == site.remove("notes.md") == 202
        assert site.json("/api/indexing") == {"waiting": ["a.txt", "notes.md"], "progress": None, "error": None}
    with serving(report, folder) as site:
        site.settle()
        assert site.names() == ["a.txt", "annual-report.pdf"]


def test_a_removal_is_done_between_two_files_that_are_being_indexed(report, folder, monkeypatch):
    add, reading, queued, order = report.add, threading.Event(), threading.Event(), []

    def slow_add(*paths, on_progress, **options):
        def pause(progress):
            reading.set()
            queued.wait(60)
            on_progress(progress)

        order.append(sorted(name for name in site.names() if name.endswith(".md")))
        return add(*paths, on_progress=pause)

    monkeypatch.setattr(indexing, "_REMOVAL_SECONDS", 0)
    monkeypatch.setattr(report, "add", slow_add)
    with serving(report, folder) as site:
        site.status("/api/documents?name=a.txt", b"walrus")
        reading.wait(60)
        site.status("/api/documents?name=b.txt", b"otter")
        assert site.remove("notes.md") == 202
        queued.set()
        site.settle()
        assert (order, site.names()) == ([["notes.md"], []], ["a.txt", "annual-report.pdf", "b.txt"])


@posix_only
def test_uploads_are_private(site, tmp_path):
    site.upload("a.txt", b"walrus")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "uploads", tmp_path / "uploads" / "a.txt")]
    assert modes == [0o700, 0o600]


def test_a_library_that_is_made_again_is_served(library, folder, tmp_path):
    (folder / "a.txt").write_text("walrus")
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        assert site.names() == ["a.txt"]
        shutil.rmtree(library.location)
        (folder / "b.txt").write_text("otter")
        Library(library.location).add(folder)
        assert site.names() == ["a.txt", "b.txt"]
