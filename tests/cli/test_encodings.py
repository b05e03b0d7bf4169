"""Output that is redirected where the system's encoding is not Unicode."""

import os
import subprocess
import sys

import pytest

TEXT = "café → 销售额"
PROGRAM = f"""
import sys
from seecite.cli import app, terminal
if sys.argv.pop() == "code page":
    sys.stdout.reconfigure(encoding="cp1252"), sys.stderr.reconfigure(encoding="cp1252")

@app.app.command()
def say():
    terminal.results.print(terminal.plain({TEXT!a}))
    terminal.messages.print(terminal.plain({TEXT!a}))

app.main()
"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [("code page", TEXT.encode()), ("variable", rb"caf" + b"\xe9" + rb" \u2192 \u9500\u552e\u989d")],
)
def test_any_character_is_printed(source, expected):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252" if source == "variable" else ""}
    done = subprocess.run([sys.executable, "-c", PROGRAM, "say", source], capture_output=True, env=environment)
    assert (done.returncode, done.stdout.strip(), done.stderr.strip()) == (0, expected, expected)
