import os
import subprocess
import sys
import tempfile

import pytest

from seecite.runtime.scratch import ScratchFolder

OWNER = """
from seecite.runtime.scratch import ScratchFolder
folder = ScratchFolder()
(folder.path / "copy.txt").write_text("walrus")
print(flush=True)
input()
"""


@pytest.fixture(autouse=True)
def _own_temp_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_a_folder_is_private_and_lasts_as_long_as_its_object(tmp_path):
    first, second = ScratchFolder(), ScratchFolder()
    assert first.path.is_dir() and second.path.is_dir()
    assert os.name == "nt" or first.path.parent.stat().st_mode & 0o077 == 0
    first.remove()
    del second
    assert not list(tmp_path.iterdir())


def test_a_killed_process_s_folder_is_deleted_but_not_a_living_one_s(tmp_path):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        ScratchFolder().remove()
        assert len(list(tmp_path.rglob("copy.txt"))) == 1
        owner.kill()
    ScratchFolder().remove()
    assert not list(tmp_path.iterdir())
