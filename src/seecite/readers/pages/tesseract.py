"""OCR of further scripts by Tesseract, where it is installed and the user has named languages."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from seecite.readers.pages.legibility import Detected

UNKNOWN_SCRIPT = (
    "print in a script that OCR cannot read, or too unclear to read; for scripts other than Latin, Chinese and "
    "Japanese, and for Vietnamese, install Tesseract and name the language in the setting ocr_languages"
)

_PLACES = ["tesseract", r"C:\Program Files\Tesseract-OCR\tesseract.exe"]
# It takes the page as one block, since columns and tables are found afterwards.
_SETTINGS = "--psm 6 -c preserve_interword_spaces=1 -c tessedit_create_tsv=1 -c tessedit_create_txt=1"
_PATIENCE = 60
_SURE = 70
_TWO_LETTER_CODES = dict(
    pair.split(":")
    for pair in (  # noqa: SIM905
        "ar:ara be:bel bg:bul bn:ben de:deu el:ell en:eng es:spa fa:fas fr:fra gu:guj he:heb hi:hin hy:hye it:ita "
        "ja:jpn ka:kat kk:kaz km:khm kn:kan ko:kor mk:mkd ml:mal mr:mar ne:nep pa:pan pt:por ru:rus sr:srp ta:tam "
        "te:tel th:tha uk:ukr ur:urd vi:vie zh:chi_sim"
    ).split()
)
_CUT_APART = re.compile("[\u0e00-\u0eff\u3040-\ud7a3]")
# What the built-in recogniser lacks: the alphabets from Greek to Khmer, Vietnamese vowels, and Hangul.
_FURTHER_LETTERS = re.compile("[\u0370-\u17ff\u1ea0-\u1ef9\uac00-\ud7a3]")


class TesseractError(Exception):
    """Why print could not be read, and the cure."""


def read(picture: Image, languages: Sequence[str], has_failed: bool) -> list[Detected]:
    """The picture's lines, or none if they have nothing that the built-in recogniser could not read."""
    program, installed = _installed()
    codes = [_TWO_LETTER_CODES.get(code.lower(), code) for code in languages]
    if missing := [code for code in codes if code not in installed]:
        raise TesseractError(
            f"print that OCR cannot read, as Tesseract has no data for {', '.join(missing)}; install it"
        )
    names = "+".join(dict.fromkeys([*codes, *installed & {"eng"}]))
    with tempfile.TemporaryDirectory(prefix="seecite-") as folder:
        picture.save(page := Path(folder) / "page.ppm")
        _run([program, str(page), str(page.with_suffix("")), "-l", names, *_SETTINGS.split()])
        table, text = (page.with_suffix(suffix).read_text("utf-8", "replace") for suffix in (".tsv", ".txt"))
    rows = [row for line in table.splitlines()[1:] if len(row := line.split("\t")) == 12 and row[11].strip()]
    printed = {"".join(line.split()): line for line in text.splitlines() if _CUT_APART.search(line)}
    lines = [_line(list(own), printed) for _, own in groupby(rows, lambda row: row[2:5])]
    sure = [row[11] for row in rows if float(row[10]) >= _SURE]
    further = sum(bool(_FURTHER_LETTERS.search(word)) for word in sure)
    is_better = 2 * len(sure) > len(rows) and further >= (1 if has_failed else max(2, len(rows) / 20))
    return [line for line in lines if line.score >= 0.4] if is_better else []


@cache
def _installed() -> tuple[str, frozenset[str]]:
    if not (program := next(filter(None, map(shutil.which, _PLACES)), None)):
        raise TesseractError("print that OCR cannot read, as the setting ocr_languages needs Tesseract; install it")
    return program, frozenset(_run([program, "--list-langs"]).splitlines()[1:])


def _run(command: list[str]) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its threads spend most of their time waiting.
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, check=True, env=environment
        )
    except (subprocess.SubprocessError, OSError) as error:
        raise TesseractError("print that OCR cannot read, as Tesseract failed; check that it runs") from error
    return done.stdout.decode(errors="replace")


def _line(rows: Sequence[Sequence[str]], printed: Mapping[str, str]) -> Detected:
    """The table has the boxes, but cuts Korean and Thai words apart. The plain text has the true spaces."""
    edges = np.array([row[6:10] for row in rows], float)
    edges[:, 2:] += edges[:, :2]
    # Its boxes are tight around the ink, where those of the built-in engine have a margin.
    margin = float(np.median(edges[:, 3] - edges[:, 1])) / 4
    edges += (0, -margin, 0, margin)
    pieces = ["".join(row[11].split()) for row in rows]
    owners = iter([number for number, piece in enumerate(pieces) for _ in piece])
    words = []
    for word in printed.get("".join(pieces), " ".join(pieces)).split():
        corners = _corners(edges[list(islice(owners, len(word)))])
        if text := "".join(filter(str.isprintable, word)):
            words.append((text, corners))
    score = sum(float(row[10]) for row in rows) / len(rows) / 100
    return Detected(" ".join(text for text, _ in words), score, _corners(edges), words)


def _corners(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    (left, top), (right, bottom) = edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
