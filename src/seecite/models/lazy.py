"""A model whose weights are loaded only when a request needs them."""

import threading
from collections.abc import Callable

from seecite.core.settings import ProfileName
from seecite.models.grids import Grid
from seecite.models.protocol import Model, Reply, Request


class LazyModel:
    """Many questions are answered without a call to the model, and should not wait for it."""

    def __init__(self, name: str, profile: ProfileName, grid: Grid, load: Callable[[], Model]) -> None:
        self.name, self.profile, self.grid = name, profile, grid
        self._load = load
        self._model: Model | None = None
        self._loading = threading.Lock()

    def loaded(self) -> Model:
        with self._loading:
            self._model = self._model or self._load()
            return self._model

    def generate(self, request: Request) -> Reply:
        return self.loaded().generate(request)
