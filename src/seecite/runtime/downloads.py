"""Finding or downloading a pretrained model's files, without importing torch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from seecite.core.errors import ModelError, first_line

log = logging.getLogger(__name__)

# Repositories often carry the same weights in several formats. Safetensors cannot run code.
_NEEDED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = (".safetensors", ".gguf")
_LONGEST_WAIT = 24 * 3600
_IGNORED_FILES = ["onnx/*", "openvino/*"]


@dataclass(eq=False)
class Download:
    """A model that is being fetched. Sizes are in bytes."""

    name: str
    size: int
    done: int = 0


under_way: list[Download] = []
"""In this process."""


def model_folder(name: str, patterns: list[str] = _NEEDED_FILES) -> str:
    """The folder that holds a model. The network is used only if the model is not on disk yet."""
    if Path(name).expanduser().is_dir():
        return str(Path(name).expanduser())
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

    # People set a huge timeout to mean none, but a socket cannot wait for more than 24 days, and raises.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    download = partial(snapshot_download, name, allow_patterns=patterns, ignore_patterns=_IGNORED_FILES)
    try:
        with suppress(LocalEntryNotFoundError):
            local = Path(download(local_files_only=True))
            # Another process may be in the middle of fetching it, and the weights come last.
            if any(file.suffix in _WEIGHTS for file in local.rglob("*")):
                return str(local)
        files: Any = download(dry_run=True)
        size = sum(file.file_size or 0 for file in files if file.will_download)
        log.info("Downloading %s (%.1f GB); this happens once.", name, size / 1e9)
        with _watched(Download(name, size)) as bar:
            return str(download(tqdm_class=bar))
    except Exception as error:
        unknown = any(isinstance(cause, HfHubHTTPError | HFValidationError) for cause in (error, error.__cause__))
        if unknown:
            raise ModelError(
                f"Unknown model {name!r}: it is not a folder, and Hugging Face does not offer it. "
                "Check the name, or add --base-url if it runs on a server."
            ) from error
        raise ModelError(
            f"Could not download the model {name!r} ({first_line(error)}). "
            "Check the name and the connection, or name a folder that holds the model."
        ) from error


@contextmanager
def _watched(download: Download) -> Iterator[Any]:
    """List a download while it lasts. Gives the progress bar's class, which counts its bytes even if it is hidden."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        counted = 0

        def update(self, n: float | None = 1) -> Any:
            # There are several bars: bytes received, bytes written, and files.
            self.counted += int(n or 0)
            download.done = min(max(download.done, self.counted), download.size)
            return super().update(n)

    under_way.append(download)
    try:
        yield Bar
    finally:
        under_way.remove(download)
