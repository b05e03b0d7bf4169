"""What the reader process leaves behind, and what it keeps from parsers."""

import os
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from seecite.core.errors import UnreadableError
from seecite.readers.isolation import ReaderProcess
from seecite.readers.options import Options

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and programs")

# Takes the place of the text reader in the child. The file's text says what it does.
PARSER = """
import os, subprocess, sys, tempfile, time, types

def read(path, options):
    if (plan := path.read_text()) == "read input":
        yield os.read(0, 1)
        return
    with open(tempfile.mkstemp(".pdf")[0], "w") as copy:
        copy.write("walrus")
    yield subprocess.Popen(["sleep", "60"], stdin=subprocess.DEVNULL).pid
    os._exit(1) if plan == "crash" else time.sleep(60)

sys.modules["seecite.readers.text.plain"] = types.SimpleNamespace(read=read)
"""
PARENT = """
import sys, time, pathlib
from seecite.readers.isolation import ReaderProcess, Options
sys.path.insert(1, sys.argv[1])
reading = ReaderProcess().read(pathlib.Path(sys.argv[2]), Options(), 60)
print(next(reading), flush=True)
time.sleep(60)
"""


@pytest.fixture
def temp(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(PARSER)
    monkeypatch.setattr(sys, "path", [sys.path[0], str(tmp_path), *sys.path[1:]])
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    return temp


def plan(temp, words):
    (path := temp.with_name("plan.txt")).write_text(words)
    return path


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def soon(check):
    deadline = time.monotonic() + 20
    while not check() and time.monotonic() < deadline:
        time.sleep(0.02)
    return check()


@pytest.mark.parametrize("ending", ["crash", "hang"])
def test_a_parser_s_files_and_programs_go_with_it(temp, ending):
    reading = ReaderProcess().read(plan(temp, ending), Options(), 60)
    helper = next(reading)
    assert [copy.read_text() for copy in temp.rglob("*.pdf")] == ["walrus"]
    if ending == "crash":
        with pytest.raises(UnreadableError, match="crashed"):
            next(reading)
    reading.close()
    assert not list(temp.iterdir())
    assert soon(lambda: has_ended(helper))


def test_they_go_when_the_parent_is_killed_too(temp):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, temp.parent, plan(temp, "hang")], stdout=subprocess.PIPE
    ) as parent:
        helper = int(parent.stdout.readline())
        assert list(temp.rglob("*.pdf"))
        parent.kill()
    assert soon(lambda: has_ended(helper) and not any(path.suffix == ".pdf" for path in temp.rglob("*")))


def test_standard_input_is_empty_and_never_blocks_a_parser(temp):
    process = ReaderProcess()
    assert list(process.read(plan(temp, "read input"), Options(), 20)) == [b""]
    process.stop()
