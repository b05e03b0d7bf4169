"""Pretrained text models as 8-bit ONNX graphs: exported once for each user, and then run without torch."""

import logging
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike, NDArray
from platformdirs import user_cache_path

from seecite.core.errors import ModelError
from seecite.runtime.cpu_limits import usable_cores
from seecite.runtime.downloads import model_folder
from seecite.runtime.processes import start_module

log = logging.getLogger(__name__)

GRAPH_FILE = "graph.onnx"
TOKENIZER_FILE = "tokenizer.json"


class OnnxModel:
    """A model's tokenizer and graph. Each is loaded when it is first needed, and threads may share both.

    `exporter` is a module that is run as `python -m exporter NAME SOURCE_FOLDER TARGET_FOLDER`, and calls
    `onnx_export.export`. Raise `version` whenever what it writes changes. One run uses up to `threads` cores.
    """

    def __init__(self, name: str, exporter: str, version: int, threads: int = 8) -> None:
        self.name, self._exporter, self._version, self._threads = name, exporter, version, threads
        self._tokenizer: Any = None
        self._session: Any = None
        self._loading_tokenizer, self._loading_session = threading.Lock(), threading.Lock()

    @property
    def tokenizer(self) -> Any:
        """The `tokenizers.Tokenizer`, with the truncation and padding that the exporter gave it."""
        with self._loading_tokenizer:
            if self._tokenizer is None:
                from tokenizers import Tokenizer

                self._tokenizer = Tokenizer.from_file(str(self.exported() / TOKENIZER_FILE))
            return self._tokenizer

    @property
    def session(self) -> Any:
        with self._loading_session:
            if self._session is None:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = min(usable_cores(), self._threads)
                options.add_session_config_entry("session.force_spinning_stop", "1")
                graph = self.exported() / GRAPH_FILE
                self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            return self._session

    def run(self, **inputs: ArrayLike) -> list[NDArray[Any]]:
        """The graph's outputs, for inputs of whole numbers, such as token ids."""
        return list(self.session.run(None, {name: np.asarray(value, np.int64) for name, value in inputs.items()}))

    def exported(self) -> Path:
        """The folder of the graph and the tokenizer, made if need be."""
        folder = user_cache_path("seecite", ensure_exists=True) / f"{self.name.replace('/', '--')}-{self._version}"
        if not folder.exists():
            with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                if not folder.exists():
                    (draft := Path(scratch, "draft")).mkdir()
                    self._export(draft)
                    draft.rename(folder)
        return folder

    def _export(self, target: Path) -> None:
        """Runs in another process: it takes gigabytes for a moment, and the quantiser takes over logging."""
        arguments = self.name, model_folder(self.name), target
        log.info("Preparing %s for this processor; this happens once.", self.name)
        with start_module(self._exporter, *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            errors = run.communicate()[1].decode(errors="replace").strip().splitlines()
        if run.returncode:
            cause = errors[-1] if run.returncode > 0 and errors else "it may have run out of memory"
            raise ModelError(f"Could not prepare {self.name} in {target.parents[1]} ({cause}).")
