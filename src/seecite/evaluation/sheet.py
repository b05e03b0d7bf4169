"""A run's replies and scores, a line to a question, for a person to read."""

from pathlib import Path
from typing import Any

from pydantic_core import to_json

from seecite.evaluation.dataset import Question
from seecite.evaluation.journal import JsonLines
from seecite.evaluation.scoring import Result, Scores


class ScoreSheet:
    """Replaces the sheet of an earlier run, and no other file."""

    def __init__(self, path: Path) -> None:
        JsonLines(path, "id", _check_ours)
        path.write_bytes(b"")
        self._file = JsonLines(path, "id", _check_ours)

    def add(self, question: Question, result: Result, scores: Scores) -> None:
        row = question.model_dump(include={"id", "question", "answers", "must", "tags"})
        row["condition"] = result.condition
        if result.usage:
            reply = dict(vars(result.shown))
            cited = [str(citation.source) for citation in reply.pop("citations")]
            row |= reply | {"cited": cited, "guess": result.guess}
        else:
            row["hits"] = list(map(str, result.hits))
        self._file.append(to_json(row | {"scores": {name: round(float(value), 3) for name, value in scores.items()}}))


def _check_ours(row: dict[str, Any]) -> None:
    if not row.keys() >= {"condition", "scores"}:
        raise ValueError("a foreign row")
