"""Telling what OCR has read from what it has only guessed at, as it does with a script that it does not know."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_LEGIBLE = 0.5
_LONG_LINE = 4
# The recogniser lacks most Vietnamese vowels, and is sure of the stumps that it makes of the words.
_VIETNAMESE_ONLY = re.compile(r"[ơưƠƯ]|[đĐ][^\W\d]*[àáâãèéêìíòóôõùúă]|\b(?:[Nn]g|[Nn]h|[Kk]h|[Tt]h)[àáâãèêìòôùú]")
_WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_GREEK = re.compile("[α-ωΑ-Ω]")


@dataclass(frozen=True, eq=False)
class Detected:
    """A line that OCR has found. Corners are in pixels, clockwise from the top left."""

    text: str
    score: float
    corners: NDArray[np.float64]
    words: list[tuple[str, NDArray[np.float64]]]
    pixels: NDArray[np.uint8] | None = None

    @cached_property
    def _sides(self) -> tuple[float, float]:
        along, down = np.linalg.norm(self.corners[[1, 3]] - self.corners[0], axis=1).clip(1).tolist()
        return along, down

    @property
    def is_tall(self) -> bool:
        return self._sides[1] > 2 * self._sides[0] and len(self.text) != 1

    @property
    def thickness(self) -> float:
        return self._sides[not self.is_tall]

    @property
    def length(self) -> float:
        """In units of its thickness."""
        return max(self._sides) / min(self._sides)

    @property
    def is_print(self) -> bool:
        """Whether it is marks on a plain ground, unlike the railings or brickwork of a photo."""
        if self.pixels is None:
            return True
        grey = self.pixels[..., 1].astype(np.int16)
        return bool((np.abs(grey - np.median(grey)) < 25).mean() > 0.55 and grey.std() > 12)

    @property
    def is_unread(self) -> bool:
        """Whether far fewer letters were read than it has room for."""
        letters = len(self.text.replace(" ", "")) + len(_WIDE.findall(self.text)) / 2
        has_holes = self.text.count("  ") + (self.text != self.text.strip()) > 1
        is_greek = len(_GREEK.findall(self.text)) > max(letters / 2, 5)
        return (
            self.score < _LEGIBLE or is_greek or letters < (1.2 if has_holes or self.score < 0.9 else 0.4) * self.length
        )


def sifted(lines: Sequence[Detected]) -> tuple[list[Detected], bool]:
    """The lines that are worth keeping, and whether print had to be left out."""
    legible = [line for line in lines if line.score >= _LEGIBLE and line.text.strip()]
    if _is_vietnamese(legible):
        return [], True
    unread = [line for line in lines if line.length >= _LONG_LINE and line.is_unread and line.is_print]
    lost, whole = (sum(line.length for line in some) for some in (unread, lines))
    if lost < max(2 * _LONG_LINE, 0.2 * whole):
        return legible, False
    # Figures are no use without their words, and a short line may be letters that only look Latin.
    least = 0.95 if lost > 0.4 * whole else 0.8
    sure = [line for line in legible if line.score >= least and not line.is_unread]
    return sure if any(len(re.findall(r"[^\W\d]", line.text)) >= 12 for line in sure) else [], True


def _is_vietnamese(lines: Sequence[Detected]) -> bool:
    text = " ".join(line.text for line in lines)
    words = re.findall(r"[^\W\d]+", text)
    are_syllables = sum(len(word) <= 6 for word in words) >= 0.93 * len(words)
    return are_syllables and len(_VIETNAMESE_ONLY.findall(text)) >= max(2, len(words) / 25)
