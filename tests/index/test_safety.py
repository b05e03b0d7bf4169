"""What is wiped, kept and shown when files, folders and drives go away, and who can read a library."""

import os
import random
import shutil
import stat
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from seecite import Library
from seecite.core import paths
from seecite.core.errors import LibraryError, UsageError
from seecite.index.storage.locking import sole_writer
from tests.disks import Drive, barred, on_disk, posix_only
from tests.doubles import names
from tests.files import write_pdf

pytestmark = posix_only


def found(library, word="walrus"):
    return names(hit.source for hit in library.search(word, k=50) if word in hit.text)


def write(path, text="walrus"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text} {path.name}")


@pytest.fixture
def drive(tmp_path):
    with closing(Drive(tmp_path / "drive")) as made:
        yield made


@pytest.mark.parametrize("recorded", [True, False], ids=["", "as the first release left it"])
@pytest.mark.parametrize("place", [".", "usb"])
def test_an_unmounted_drive_keeps_its_entries(library, folder, drive, place, recorded):
    drive.plug_in(point := folder / place)
    write(point / "deep" / "a.txt")
    library.add(folder)
    drive.unplug()
    if not recorded:
        Path(library.location, "folders.json").unlink()
    for stray in ("", "saved-by-mistake.txt", ""):
        if stray:
            write(point / stray, "otter")
        report = library.add(folder)
        assert (report.removed, [failure.path for failure in report.failed]) == ([], [str(point)])
        assert "not mounted" in report.failed[0].reason
    assert (found(library), library.status().away) == (["a.txt"], [str(point)])
    drive.plug_in(point)
    assert names(library.add(folder).unchanged) == ["a.txt"]
    (point / "deep" / "a.txt").unlink()
    assert (found(library), names(library.add(folder).removed)) == ([], ["a.txt"])


def test_a_named_file_on_an_unmounted_drive_keeps_its_entries(library, folder, drive):
    drive.plug_in(folder)
    write(folder / "a.txt")
    library.add(folder / "a.txt")
    drive.unplug()
    assert (library.add(folder / "a.txt").removed, found(library)) == ([], ["a.txt"])


def test_an_empty_folder_in_place_of_the_indexed_one_wipes_nothing(library, folder):
    write(folder / "a.txt")
    library.add(folder)
    folder.rename(folder.with_name("away"))
    folder.mkdir()
    assert library.add(folder).removed == []
    write(folder / "b.txt")
    assert names(library.add(folder).removed) == ["a.txt"]


@pytest.mark.parametrize("recorded", [True, False], ids=["", "as the first release left it"])
@pytest.mark.parametrize("delete", [shutil.rmtree, lambda hr: (hr / "pay.txt").unlink()], ids=["folder", "emptied"])
def test_a_deleted_folders_text_is_left_out_and_then_removed(library, folder, caplog, delete, recorded):
    write(folder / "hr" / "pay.txt", "qzxjkvw")
    library.add(folder, folder / "hr", folder / "hr" / "pay.txt")
    if not recorded:
        Path(library.location, "folders.json").unlink()
    time.sleep(0.02)
    delete(folder / "hr")
    assert found(library, "qzxjkvw") == []
    assert "changed or gone" in caplog.text
    assert names(library.add(folder).removed) == ["pay.txt"]
    assert b"qzxjkvw" not in on_disk(library)


@pytest.mark.parametrize(("place", "mode"), [("..", 0), (".", 0), ("sub", 0), ("sub", 0o400), ("sub/a.pdf", 0)])
def test_what_may_not_be_opened_is_left_out_and_kept(library, tmp_path, place, mode):
    (root := tmp_path / "above" / "root").joinpath("sub").mkdir(parents=True)
    write_pdf(root / "sub" / "a.pdf", "walrus", password="open")
    library.add(root, passwords=["open"])
    with barred((root / place).resolve(), mode):
        assert found(library) == []
        assert library.status().files == 1
        if place == "..":
            with pytest.raises(FileNotFoundError, match="permission denied"):
                library.add(root)
        else:
            report = library.add(root)
            assert (report.removed, len(report.failed)) == ([], 1)
    assert (names(library.add(root).unchanged), found(library)) == (["a.pdf"], ["a.pdf"])


def open_to_others(folder):
    """What another user could reach."""
    if not folder.stat().st_mode & 0o077:
        return []
    return [folder.name] if folder.is_file() else [name for entry in folder.iterdir() for name in open_to_others(entry)]


def test_only_its_owner_can_read_a_library_also_one_that_exists(library, folder):
    write(folder / "a.txt")
    library.add(folder)
    location = Path(library.location)
    assert stat.S_IMODE(location.stat().st_mode) == 0o700
    for path in (location, *location.rglob("*")):
        path.chmod(0o755)
    Library(location, shared=True).add(folder)
    assert open_to_others(location)
    Library(location).search("walrus")
    assert open_to_others(location) == []


def test_a_library_among_a_users_files_leaves_them_as_they_are(folder):
    write(folder / "a.txt")
    folder.chmod(0o755)
    (folder / "a.txt").chmod(0o644)
    report = Library(folder).add(folder)
    assert (names(report.added), report.skipped, open_to_others(folder)) == (["a.txt"], [], ["a.txt"])
    write(folder / "other" / "map" / "mine.json")
    with pytest.raises(LibraryError, match="holds map"):
        Library(folder / "other").add(folder)


def test_indexing_a_folder_takes_in_no_other_librarys_content(library, folder):
    write(folder / "seecite-uploads" / "private.txt")
    Library(folder / "private.library").add(folder / "seecite-uploads")
    report = library.add(folder)
    assert (report.added, names(report.skipped)) == ([], ["seecite-uploads"])


@pytest.mark.parametrize("named", ["old", "old/a.txt", "old/*.txt"])
def test_removing_the_old_place_of_a_moved_folder_leaves_the_new(library, folder, named):
    write(folder / "old" / "a.txt")
    library.add(folder / "old")
    (folder / "old").rename(folder / "new")
    (folder / "old").symlink_to(folder / "new")
    library.add(folder / "new")
    assert library.remove(folder / named) == [str(folder / "old" / "a.txt")]
    assert library.search("walrus", within=folder / "old")[0].source.path == str(folder / "new" / "a.txt")


def test_entries_that_are_reached_only_through_a_link_go(library, folder):
    write(folder / "old" / "a.txt")
    library.add(folder)
    (folder / "old").rename(folder / "new")
    (folder / "old").symlink_to(folder / "new")
    assert library.add(folder).removed == [str(folder / "old" / "a.txt")]


def test_a_folder_has_one_name_on_a_disk_that_ignores_case_and_unicode_forms(folder, monkeypatch):
    (folder / "Café").mkdir()
    monkeypatch.setattr(os.path, "lexists", lambda path: True)  # As such a disk answers for any spelling.
    assert {paths.full_name(folder / typed) for typed in ("Café", "CAFÉ", "cafe\u0301")} == {str(folder / "Café")}


def test_a_name_that_is_not_utf8_is_named_as_the_cause(report, folder):
    write(odd := folder / os.fsdecode(b"caf\xe9") / "a.txt")
    for action in (report.add, report.remove, Library, lambda path: report.search("walrus", within=path)):
        with pytest.raises(UsageError, match=r"caf\? is not valid UTF-8"):
            action(odd.parent)
    assert "not valid UTF-8" in report.add(folder).failed[0].reason


def test_a_damaged_list_of_roots_is_named_and_searches_go_on(report, folder):
    (roots := Path(report.location, "roots.json")).write_text(roots.read_text()[:9])
    with pytest.raises(LibraryError, match=r"roots\.json.*Delete that one file"):
        report.add(folder)
    assert report.search("punctures")
    roots.unlink()
    report.add(folder)


def test_a_library_that_is_made_again_is_seen_by_those_who_have_it_open(library, folder):
    write(folder / "a.txt")
    library.add(folder)
    assert found(library) == ["a.txt"]
    shutil.rmtree(library.location)
    with pytest.raises(LibraryError, match="no library"):
        found(library)
    Library(library.location).add(folder)
    assert found(library) == ["a.txt"]
    shutil.rmtree(library.location)
    write(folder / "b.txt")
    Library(library.location).add(folder)
    assert found(library) == ["a.txt", "b.txt"]


@pytest.mark.parametrize("room", [100, 430, 520])
def test_failing_on_a_full_disk_leaves_no_debris(tmp_path, folder, room):
    with closing(Drive(tmp_path / "small", f"{room}k")) as small:
        library, sizes = Library(small.home / "library"), []
        write(folder / "a.txt")
        write(folder / "b.txt", "otter")
        library.add(folder)
        write(folder / "b.txt", " ".join(f"{random.Random(n).random():.8f}" for n in range(15_000)))
        for _ in range(3):
            with pytest.raises(LibraryError, match="disk is full"):
                library.add(folder)
            sizes.append((len(list(small.home.rglob("*"))), len(on_disk(library)) // 4000))
        assert sizes[2] <= sizes[1]
        assert found(library) == ["a.txt"]


def test_every_kind_of_read_outlasts_a_clean_up(report):
    class FailingOnce:
        def __getattr__(self, name):
            if name not in failed:
                failed.append(name)
                raise ValueError("lance error: Not found: _versions/7.manifest")
            return getattr(lance, name)

    library, failed = Library(report.location), []
    table = library.scope().searcher.store.table
    lance, table._lance = table._lance, FailingOnce()
    assert library.search("punctures")[0].source.page == 2
    assert {"version", "search"} <= set(failed)


@pytest.fixture
def watched(library, folder):
    """Gives a function that waits until a file has been taken in."""
    stop = threading.Event()
    giving_up = threading.Timer(60, stop.set)
    giving_up.start()
    reports = library.watch(folder, stop=stop)
    yield lambda name: any(name in names(report.added) for report in reports)
    giving_up.cancel()


def test_watching_goes_on_after_a_new_folder_an_odd_name_and_another_writer(library, folder, watched):
    write(folder / "a.txt")
    assert watched("a.txt")
    shutil.rmtree(folder)
    write(folder / "b.txt")
    write(folder / os.fsdecode(b"caf\xe9") / "odd.txt")
    assert watched("b.txt")
    writer = sole_writer(library.location)
    writer.__enter__()
    threading.Timer(2.5, writer.__exit__, [None] * 3).start()
    write(folder / "c.txt")
    assert watched("c.txt")
    assert found(library) == ["b.txt", "c.txt"]


def test_watching_goes_on_after_a_remount(library, folder, drive, watched):
    drive.plug_in(folder)
    write(folder / "a.txt")
    assert watched("a.txt")
    drive.unplug()
    threading.Timer(1.5, lambda: (drive.plug_in(folder), write(folder / "b.txt"))).start()
    assert watched("b.txt")
    assert found(library) == ["a.txt", "b.txt"]
