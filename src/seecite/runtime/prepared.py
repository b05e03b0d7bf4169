"""Pretrained text models in a quicker form: converted once for each user, and then run without torch."""

import logging
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from seecite.core.errors import ModelError
from seecite.runtime.downloads import model_folder
from seecite.runtime.processes import start_module

log = logging.getLogger(__name__)

TOKENIZER_FILE = "tokenizer.json"


class PreparedModel:
    """A converted model's folder and tokenizer. Each is made when it is first needed, and threads may share both.

    `exporter` is a module that is run as `python -m exporter NAME SOURCE_FOLDER TARGET_FOLDER`. Change `version`
    whenever what it writes changes.
    """

    def __init__(self, name: str, exporter: str, version: int | str) -> None:
        self.name, self._exporter, self._version = name, exporter, version
        self._tokenizer: Any = None
        self._loading_tokenizer = threading.Lock()

    @property
    def tokenizer(self) -> Any:
        """The `tokenizers.Tokenizer`, with the truncation and padding that the exporter gave it."""
        with self._loading_tokenizer:
            if self._tokenizer is None:
                from tokenizers import Tokenizer

                self._tokenizer = Tokenizer.from_file(str(self.exported() / TOKENIZER_FILE))
            return self._tokenizer

    def exported(self) -> Path:
        """The folder of the converted files, made if need be."""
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
