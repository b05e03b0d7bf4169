"""OCR of further scripts by Tesseract, where it is installed and the user has named languages."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from seecite.readers.pages.legibility import Detected

UNKNOWN_SCRIPT = (
    "print in a script that OCR cannot read, or too unclear to read; for scripts other than Latin, Chinese and "
    "Japanese, and for Vietnamese, install Tesseract and name the language in the setting ocr_languages"
)

_PLACES = ["tesseract", r"C:\Program Files\Tesseract-OCR\tesseract.exe"]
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
    picture.save(buffer := io.BytesIO(), "PPM")
    names = "+".join(dict.fromkeys([*codes, *installed & {"eng"}]))
    table = _run([program, "stdin", "stdout", "-l", names, "-c", "tessedit_create_tsv=1"], buffer.getvalue())
    rows = [row for line in table.splitlines()[1:] if len(row := line.split("\t")) == 12 and row[11].strip()]
    lines = [_line(list(own)) for _, own in groupby(rows, lambda row: row[2:5])]
    sure = [row[11] for row in rows if float(row[10]) >= _SURE]
    further = sum(bool(_FURTHER_LETTERS.search(word)) for word in sure)
    is_better = 2 * len(sure) > len(rows) and further >= (1 if has_failed else max(2, len(rows) / 20))
    return [line for line in lines if line.score >= 0.4] if is_better else []


@cache
def _installed() -> tuple[str, frozenset[str]]:
    if not (program := next(filter(None, map(shutil.which, _PLACES)), None)):
        raise TesseractError("print that OCR cannot read, as the setting ocr_languages needs Tesseract; install it")
    return program, frozenset(_run([program, "--list-langs"], b"").splitlines()[1:])


def _run(command: list[str], given: bytes) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its threads spend most of their time waiting.
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=_PATIENCE, check=True, env=environment)
    except (subprocess.SubprocessError, OSError) as error:
        raise TesseractError("print that OCR cannot read, as Tesseract failed; check that it runs") from error
    return done.stdout.decode(errors="replace")


def _line(rows: Sequence[Sequence[str]]) -> Detected:
    edges = np.array([row[6:10] for row in rows], float)
    edges[:, 2:] += edges[:, :2]
    # Its boxes are tight around the ink, where those of the built-in engine have a margin.
    margin = float(np.median(edges[:, 3] - edges[:, 1])) / 5
    edges += (0, -margin, 0, margin)
    words = [
        (re.sub("[\u200e\u200f]", "", row[11]).strip(), _corners(*own)) for row, own in zip(rows, edges, strict=True)
    ]
    words = [(text, corners) for text, corners in words if text]
    whole = _corners(*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0))
    return Detected(
        " ".join(text for text, _ in words), sum(float(row[10]) for row in rows) / len(rows) / 100, whole, words
    )


def _corners(left: float, top: float, right: float, bottom: float) -> NDArray[np.float64]:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
