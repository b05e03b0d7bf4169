"""Drives that come and go, and permissions that hold even for root."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and permissions")


def on_disk(library):
    return b"".join(path.read_bytes() for path in Path(library.location).rglob("*") if path.is_file())


def mount(*arguments):
    if sys.platform != "linux" or subprocess.run(["mount", *arguments], capture_output=True).returncode:
        pytest.skip("needs the right to mount")


class Drive:
    """A file system of its own, which keeps its files while it is unplugged."""

    def __init__(self, home, size="8m"):
        self.home, self.at = home, None
        home.mkdir()
        mount("-t", "tmpfs", "-o", f"size={size}", "tmpfs", home)

    def plug_in(self, at):
        at.mkdir(exist_ok=True)
        mount("--bind", self.home, at)
        self.at = at

    def unplug(self):
        subprocess.run(["umount", "--lazy", self.at], check=True)
        self.at = None

    def close(self):
        subprocess.run(["umount", "--lazy", *filter(None, [self.at, self.home])], check=True)


@contextmanager
def as_ordinary_user():
    """Root passes every check of permissions, unless its thread sets that capability aside."""
    if os.geteuid():
        yield
        return
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@contextmanager
def barred(path, mode=0):
    before = path.stat().st_mode
    path.chmod(mode)
    try:
        with as_ordinary_user():
            yield
    finally:
        path.chmod(before)
