"""The library under edits, renames, kills, crashes and company."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seecite import Library
from seecite.core.errors import LibraryError
from seecite.index.ingest import batching
from seecite.readers.isolation import ReaderProcess
from tests.disks import on_disk, posix_only
from tests.doubles import HashingEncoder, ScriptedModel, names
from tests.files import write_pdf

WORDS = ["walrus", "narwhal", "otter", "puffin", "heron", "seal"]
NAMES = ["a.txt", "b.txt", "c.md", "sub/a.txt", "sub/d.csv"]


def results(library):
    return [
        sorted((str(hit.source.lines), hit.text, round(hit.score, 3)) for hit in library.search(word, k=200))
        for word in WORDS[:3]
    ]


def assert_as_if_fresh(library, folder):
    library.add(folder)
    with tempfile.TemporaryDirectory() as elsewhere:
        fresh = Library(elsewhere)
        fresh.add(folder)
        assert results(library) == results(fresh)
        assert set(library.scope().catalogue.sources.values()) == set(fresh.scope().catalogue.sources.values())
    scope = library.scope()
    assert sorted(item for unit in scope.map.units for item in unit.members) == sorted(scope.catalogue.sources)


def reader_processes():
    commands = {child: child.as_dict(["cmdline"])["cmdline"] for child in psutil.Process().children()}
    return [child for child, command in commands.items() if "seecite.readers.worker" in (command or ())]


class KilledError(BaseException):
    pass


name = st.sampled_from(NAMES)
changes = st.one_of(
    st.tuples(st.just("write"), name, st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)),
    st.tuples(st.just("rename"), name, name),
    st.tuples(st.just("delete"), name, st.none()),
    st.tuples(st.just("index"), st.none(), st.integers(0, 8)),
)


@settings(max_examples=20)
@given(st.lists(changes, min_size=6, max_size=14))
@pytest.mark.slow
def test_any_history_ends_in_the_same_results_as_a_fresh_build(history):
    def killed_after(steps):
        remaining = iter(range(steps))

        def on_progress(progress):
            if next(remaining, None) is None:
                raise KilledError

        return on_progress

    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "_COMMIT_SECONDS", 0)
        folder, library = Path(root, "files").resolve(), Library(Path(root, "library"))
        (folder / "sub").mkdir(parents=True)
        for number, file in enumerate(NAMES[:3]):
            (folder / file).write_text(" ".join(WORDS[number:]))
        library.add(folder)
        for change, file, detail in history:
            if change == "write":
                (folder / file).write_text(detail)
            elif change == "index":
                with suppress(KilledError):
                    library.add(folder, on_progress=killed_after(detail))
            elif (folder / file).exists():
                (folder / file).replace(folder / detail) if change == "rename" else (folder / file).unlink()
        assert_as_if_fresh(library, folder)


def start_indexer(library, folder, preamble=""):
    script = f"""
from seecite import Library
from seecite.index.embedding import encoders
from seecite.index.ingest import batching
from tests.disks import on_disk, posix_only
from tests.doubles import HashingEncoder
encoders.PretrainedEncoder, batching._COMMIT_SECONDS = HashingEncoder, 0
{preamble}
library = Library({library.location!r})
library.add({str(folder)!r}, on_progress=lambda progress: print(flush=True))
"""
    root = Path(__file__).parents[2]
    return subprocess.Popen([sys.executable, "-c", script], cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@posix_only
@pytest.mark.slow
def test_real_kills_at_twenty_random_moments(library, folder):
    chance, killed = random.Random(0), 0
    library.add(folder)
    while killed < 20:
        edition = chance.randrange(10**6)
        for number in chance.sample(range(8), 4):
            paragraphs = (f"{' '.join(chance.choices(WORDS, k=150))} edition{edition}" for _ in range(3))
            (folder / f"{number}.txt").write_text("\n\n".join(paragraphs))
        with start_indexer(library, folder) as indexer:
            # Some steps in, and then at any point of a commit or of the clean-up.
            for _ in range(chance.randint(1, 17)):
                indexer.stdout.readline()
            time.sleep(chance.uniform(0, 0.08))
            indexer.kill()
        killed += indexer.returncode == -signal.SIGKILL
        scope = library.scope()
        assert all(len(scope.catalogue.by_file[path]) == record.items for path, record in scope.catalogue.files.items())
        assert all(hit.text in Path(hit.source.path).read_text() for hit in library.search("walrus", k=30))
        if killed % 5 == 0:
            assert_as_if_fresh(library, folder)


@posix_only
@pytest.mark.slow
def test_a_full_disk_loses_nothing_that_was_committed(library, folder):
    (folder / "a.txt").write_text("walrus")
    library.add(folder)
    (folder / "b.txt").write_text(" ".join(random.Random(0).choices(WORDS, k=100_000)))
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    _, error = start_indexer(library, folder, no_room).communicate()
    assert b"What was indexed before is safe" in error
    assert [hit.text for hit in library.search("walrus")] == ["walrus"]
    assert names(library.add(folder).added) == ["b.txt"]


def test_searches_work_while_files_are_replaced(library, folder):
    (folder / "steady.txt").write_text("walrus")
    library.add(folder)
    found, done = [], threading.Event()

    def keep_searching():
        reader = Library(library.location)
        while not done.is_set():
            try:
                found.append(reader.search("walrus")[0].text)
            except (LibraryError, IndexError) as error:
                found.append(error)

    searcher = threading.Thread(target=keep_searching)
    searcher.start()
    try:
        for number in range(15):
            (folder / "busy.txt").write_text(f"otter {number}")
            library.add(folder)
    finally:
        done.set()
        searcher.join()
    assert set(found) == {"walrus"}


def test_a_renamed_file_is_not_read_again(library, folder, monkeypatch):
    write_pdf(folder / "a.pdf", "walrus", "otter")
    library.add(folder)
    (folder / "a.pdf").rename(folder / "b.pdf")
    HashingEncoder.encoded.clear()
    monkeypatch.delattr(ReaderProcess, "_results")
    report = library.add(folder)
    assert (names(report.added), names(report.removed), HashingEncoder.encoded) == (["b.pdf"], ["a.pdf"], [])
    assert str(library.search("otter")[0].source) == "b.pdf, page 2"


@pytest.mark.parametrize("how", ["edit", "delete", "remove", "exclude"])
def test_removed_content_leaves_the_disk(library, folder, how):
    for number in range(10, 40):
        (folder / f"{number}.txt").write_text(f"{number} qzxjkvw{number}")
    library.add(folder)
    # The one that its unit's title is written from.
    path = Path(library.map(model=ScriptedModel())[0].examples[0].path)
    secret = path.read_text().split()[1]
    assert secret in library.map(describe=False)[0].title
    if how == "remove":
        library.remove(path)
    else:
        {"edit": lambda path: path.write_text("plain"), "delete": Path.unlink}.get(how, str)(path)
        library.add(folder, exclude=[path.name] * (how == "exclude"))
    assert b"qzxjkvw" in on_disk(library)
    assert secret.encode() not in on_disk(library)


@pytest.mark.slow
def test_fifty_edits_leave_the_size_level(library, folder):
    sizes = []
    for number in range(50):
        (folder / "a.txt").write_text(f"walrus {number}")
        library.add(folder)
        sizes.append(library.status().library_bytes)
    assert sizes[-1] < 1.2 * sizes[1]


def test_a_file_deleted_while_it_is_read_is_not_kept(library, folder):
    write_pdf(folder / "a.pdf", "walrus", "otter")
    library.add(folder, on_progress=lambda progress: progress.done == 1 and (folder / "a.pdf").unlink())
    assert (library.search("walrus"), library.status().files) == ([], 0)


@posix_only
@pytest.mark.parametrize(("sent", "cause"), [("SIGSEGV", "crashed"), ("SIGSTOP", "got nowhere")])
@pytest.mark.slow
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(folder, tmp_path, sent, cause):
    write_pdf(folder / "bad.pdf", *["page"] * 40)
    (folder / "good.txt").write_text("walrus")
    os.utime(folder / "good.txt", (0, 0))

    def sabotage(progress):
        for process in reader_processes() if progress.done == 1 else ():
            process.send_signal(getattr(signal, sent))

    report = Library(tmp_path / "lib", read_timeout=5).add(folder, on_progress=sabotage)
    assert (names(report.added), names(report.failed)) == (["good.txt"], ["bad.pdf"])
    assert cause in report.failed[0].reason


def test_a_file_past_its_limit_is_refused_unread(library, folder):
    with (folder / "huge.txt").open("wb") as file:
        file.truncate(101_000_000)
    assert "over the limit of 100 MB" in library.add(folder).failed[0].reason


def test_newest_files_come_first_and_ctrl_c_keeps_those_finished(library, folder):
    for age, file in enumerate(["b.txt", "c.txt", "a.txt"]):
        (folder / file).write_text(file)
        os.utime(folder / file, (0, 1000 - age))

    def interrupt(progress):
        if progress.path.endswith("a.txt"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.add(folder, on_progress=interrupt)
    assert names(library.add(folder).unchanged) == ["b.txt", "c.txt"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
def test_jobs_holds_both_processes_to_that_many_cores(folder, tmp_path):
    (folder / "a.txt").write_text("walrus")
    before, seen = os.sched_getaffinity(0), set()

    def look(progress):
        newest = max(reader_processes(), key=psutil.Process.create_time)
        seen.update(len(process.cpu_affinity()) for process in (psutil.Process(), newest))

    Library(tmp_path / "lib", jobs=1).add(folder, on_progress=look)
    assert (seen, os.sched_getaffinity(0)) == ({1}, before)


def test_exclusions_are_remembered_and_status_accounts_for_every_file(library, folder):
    (folder / "private").mkdir()
    for file in ("kept.txt", "edited.txt", "private/pay.txt", "draft-1.txt", "old.wpd"):
        (folder / file).write_text(file)
    library.add(folder, exclude=["private/", "draft-*"])
    assert names(library.add(folder).unchanged) == ["edited.txt", "kept.txt"]
    (folder / "edited.txt").write_text("changed")
    (folder / "new.txt").write_text("new")
    status = library.status()
    assert (status.kinds, names(status.stale), names(status.new)) == ({"text": 2}, ["edited.txt"], ["new.txt"])
    assert names(status.skipped) == ["draft-1.txt", "old.wpd", "private"]
    assert "does not read .wpd" in status.skipped[-1].reason
    assert len(library.add(folder, exclude=[]).added) == 3
    folder.rename(folder.with_name("unplugged"))
    assert (library.status().away, library.status().stale) == ([str(folder)], [])


def test_watching_takes_in_each_change(folder):
    library, stop = Library(folder / "inside"), threading.Event()
    (folder / "a.txt").write_text("walrus")
    giving_up = threading.Timer(60, stop.set)
    giving_up.start()
    reports = library.watch(folder, stop=stop)
    assert names(next(reports).added) == ["a.txt"]
    (folder / "a.txt").rename(folder / "b.txt")
    assert names(next(reports).added) == ["b.txt"]
    giving_up.cancel()
    threading.Timer(1.5, stop.set).start()
    assert list(reports) == []


def test_indexing_many_named_files_leaves_a_missing_folder_alone(library, folder, tmp_path):
    (folder / "a.txt").write_text("walrus")
    library.add(folder)
    folder.rename(folder.with_name("unplugged"))
    named = [tmp_path / f"{number}.txt" for number in range(51)]
    for path in named:
        path.write_text(path.name)
    assert library.add(*named).removed == []
    assert library.search("walrus")[0].text == "walrus"
