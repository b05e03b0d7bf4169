"""Reusing the reply to an identical request."""

from pathlib import Path

from seecite.evaluation.journal import Journal, key_of
from seecite.models.protocol import Model, Reply, Request


class ReplayingModel:
    """A model with a cache of replies. `seconds_saved` lets an answer be charged the time that it first took."""

    def __init__(self, model: Model, path: Path | None, identity: str = "") -> None:
        self.name, self.profile, self.grid = model.name, model.profile, model.grid
        self.seconds_saved = 0.0
        self._model = model
        self._identity = identity
        self._replies = Journal(path, Reply) if path else None

    def generate(self, request: Request) -> Reply:
        if self._replies is None:
            return self._model.generate(request)
        constraint = request.format.json_schema or request.format.grammar
        key = key_of(self.name, self._identity, request.fingerprint, constraint, request.max_tokens, request.candidates)
        if reply := self._replies.get(key):
            self.seconds_saved += reply.seconds
            return reply
        return self._replies.put(key, self._model.generate(request))
