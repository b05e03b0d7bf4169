"""LVBench: multiple-choice questions, each asked within a long video."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from seecite.evaluation.answers import same_words
from seecite.evaluation.benchmarks.benchmark import VIDEOS, Benchmark, files_by_stem
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt, Place

_OPTION = re.compile(r"^\(([A-D])\) *(.*\S)", re.M)
_BARE_LETTER = re.compile(r"\W*([A-D])\W*", re.I)
# "A dog" is not option A, so a letter among other words has to be marked as one.
_MARKED_LETTER = re.compile(r"\(([A-D])\)|^\s*([A-D])(?:[):]|\.\s)|(?i:answer|option)(?: is|:)? ([A-D])\b(?! [a-z])")
_SPAN = re.compile(r"\s*(\d+(?::\d+){1,2})\s*-\s*(\d+(?::\d+){1,2})\s*")


class _Asked(Row):
    uid: str
    question: Text
    answer: Literal["A", "B", "C", "D"]
    question_type: list[str]
    time_reference: str | None = None


class _Video(Row):
    key: str
    qa: list[_Asked]


class _Origin(Row):
    url: str


def read(benchmark: Benchmark) -> None:
    rows = list(_Video.from_lines(benchmark.file))
    videos = _videos(folder := benchmark.find_media("../scripts/videos", "videos"))
    for video in rows:
        for row in video.qa:
            if video.key in videos:
                _add(benchmark, row, videos[video.key].relative_to(folder).as_posix())
            else:
                benchmark.missing.append(f"{video.key}.mp4")


def _videos(folder: Path) -> dict[str, Path]:
    """By YouTube id. The benchmark's downloader numbers the videos and keeps each one's address in a file beside it."""
    videos = files_by_stem(folder, VIDEOS)
    for path in list(videos.values()):
        with suppress(OSError, ValueError):
            origin = _Origin.model_validate_json(path.with_suffix(".json").read_bytes())
            videos.setdefault(origin.url.rpartition("v=")[2], path)
    return videos


def _add(benchmark: Benchmark, row: _Asked, file: str) -> None:
    option = dict(_OPTION.findall(row.question)).get(row.answer)
    evidence = []
    if span := _SPAN.fullmatch(row.time_reference or ""):
        start, end = sorted(map(_seconds, span.groups()))
        evidence.append(Place(file=file, start=start, end=max(end, start + 1)))
    answers = [row.answer, *([option, f"({row.answer}) {option}"] if option else [])]
    benchmark.add(row.uid, row.question, answers, evidence, _score, document=file, tags=row.question_type)


def _seconds(clock: str) -> float:
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(clock.split(":"))))


def _score(attempt: Attempt) -> dict[str, float]:
    question = attempt.question
    right = _chosen(attempt.answer, question.question) == question.answers[0]
    return dict.fromkeys(["accuracy", *("_".join(["accuracy", *tag.split()]) for tag in question.tags)], right)


def _chosen(answer: str, question: str) -> str | None:
    """The one option that the answer names, by its letter or its words."""
    if letter := _BARE_LETTER.fullmatch(answer):
        return letter[1].upper()
    named = {letter for letter, option in _OPTION.findall(question) if same_words(answer, option)}
    named = named or {"".join(groups) for groups in _MARKED_LETTER.findall(answer)}
    return named.pop() if len(named) == 1 else None
