"""A library and its files in a real S3 server: SeaweedFS."""

import json
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest

from seecite import Library
from seecite.core.errors import LibraryError
from seecite.index.ingest import file_indexer
from seecite.index.storage import locking
from seecite.readers import buckets
from seecite.training.data.tasks import tasks_in
from tests.conftest import EXAMPLES
from tests.doubles import names
from tests.s3 import BUCKET


@pytest.fixture
def prefix(s3):
    return secrets.token_hex(4)


def everything_in(s3, prefix):
    return b"".join(bytes(s3.get(entry["path"]).bytes()) for entry in s3.list(prefix).collect())


@pytest.mark.slow
def test_a_library_in_a_bucket_keeps_step_with_files_in_a_bucket(s3, prefix):
    files, library = f"s3://{BUCKET}/{prefix}/files", Library(f"s3://{BUCKET}/{prefix}/library")
    s3.put(f"{prefix}/files/year 1/report.pdf", (EXAMPLES / "corpus" / "annual-report.pdf").read_bytes())
    for name, words in {"a.txt": "walrus qzxjkvw", "b.txt": "otter", ".hidden.txt": "seal", "old.wpd": "x"}.items():
        s3.put(f"{prefix}/files/{name}", words.encode())
    report = library.add(files)
    assert (names(report.added), names(report.skipped)) == (["a.txt", "b.txt", "report.pdf"], ["old.wpd"])
    source = library.search("busiest station", within=f"{files}/year 1")[0].source
    assert source.path == f"{files}/year 1/report.pdf"
    assert max(library.render(source, edge=300).size) == 300
    assert b"qzxjkvw" in everything_in(s3, f"{prefix}/library")

    s3.put(f"{prefix}/files/a.txt", b"narwhal")
    s3.delete(f"{prefix}/files/b.txt")
    assert not any("walrus" in hit.text for hit in Library(library.location).search("walrus"))
    report = library.add(files)
    assert [names(paths) for paths in (report.updated, report.removed, report.unchanged)] == [
        ["a.txt"],
        ["b.txt"],
        ["report.pdf"],
    ]
    assert b"qzxjkvw" not in everything_in(s3, f"{prefix}/library")
    assert (library.status().files, len(library.map(describe=False))) == (2, 1)


@pytest.mark.slow
def test_training_questions_can_name_files_in_a_bucket(s3, prefix, library, tmp_path):
    s3.put(f"{prefix}/a.txt", b"The walrus weighs a tonne.")
    library.add(path := f"s3://{BUCKET}/{prefix}/a.txt")
    line = {"id": 1, "question": "How heavy?", "answers": ["a tonne"], "evidence": [{"file": path}]}
    (file := tmp_path / "train.jsonl").write_text(f"{json.dumps(line)}\n{json.dumps(line | {'document': path})}")
    tasks, source = tasks_in([file], library), library.search("walrus")[0].source
    assert [(task.document, task.place_of(source).file) for task in tasks] == [(None, path), (path, path)]


@pytest.mark.slow
def test_a_prefix_that_is_not_there_wipes_nothing(s3, prefix, library):
    s3.put(f"{prefix}/a.txt", b"walrus")
    library.add(f"s3://{BUCKET}/{prefix}")
    s3.delete(f"{prefix}/a.txt")
    report = library.add(f"s3://{BUCKET}/{prefix}")
    assert (len(report.failed), report.removed) == (1, [])


@pytest.mark.slow
def test_an_object_that_is_out_of_reach_keeps_its_entries(s3, prefix, library, monkeypatch):
    def unreachable(path):
        raise ConnectionError(0, "timed out")

    s3.put(f"{prefix}/a.txt", b"walrus")
    library.add(f"s3://{BUCKET}/{prefix}")
    with monkeypatch.context() as patch:
        for module in (buckets, file_indexer):
            patch.setattr(module, "facts", unreachable)
        assert "timed out" in library.add(f"s3://{BUCKET}/{prefix}").failed[0].reason
    assert [hit.text for hit in library.search("walrus")] == ["walrus"]


WRITER = """
import json, sys, time
from seecite import Library
from seecite.core.errors import LibraryError
from seecite.index.embedding import encoders
from tests.doubles import HashingEncoder
encoders.PretrainedEncoder, refused = HashingEncoder, 0
print(flush=True)
sys.stdin.readline()
for folder in sys.argv[2:]:
    while True:
        try:
            Library(sys.argv[1]).add(folder)
            break
        except LibraryError as error:
            assert "Another process" in str(error), error
            refused += 1
            time.sleep(0.05)
print(json.dumps(refused))
"""


@pytest.mark.slow
def test_two_writers_take_turns_and_nothing_is_lost_or_doubled(s3, prefix, folder):
    location, folders = f"s3://{BUCKET}/{prefix}", [folder / name for name in ("one", "other", "both")]
    for own in folders:
        own.mkdir()
        for number in range(3):
            (own / f"{number}.txt").write_text(f"walrus {own.name} {number}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, location, folders[2], own], **pipes) for own in folders[:2]
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    assert sum(json.loads(writer.communicate(timeout=120)[0]) for writer in writers) > 0
    assert len(Library(location).scope().catalogue.item_ids) == len(Library(location).search("walrus", k=20)) == 9


@pytest.mark.slow
def test_a_dead_writers_lease_runs_out_and_a_sleeping_one_may_not_commit(s3, prefix, monkeypatch):
    location = f"s3://{BUCKET}/{prefix}"
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.2)
    monkeypatch.setattr(locking._Lease, "_keep", lambda lease: None)
    with locking.sole_writer(location) as before_commit:
        time.sleep(0.3)
        with locking.sole_writer(location), pytest.raises(LibraryError, match="Another process"):
            before_commit()
