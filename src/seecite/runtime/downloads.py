"""Finding or downloading a pretrained model's files, without importing torch."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from seecite.core.errors import ModelError, first_line

log = logging.getLogger(__name__)

# Repositories often carry the same weights in several formats. Safetensors cannot run code.
_NEEDED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_LONGEST_WAIT = 24 * 3600
_IGNORED_FILES = ["onnx/*", "openvino/*"]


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
            return str(download(local_files_only=True))
        files: Any = download(dry_run=True)
        size = sum(file.file_size or 0 for file in files if file.will_download)
        log.info("Downloading %s (%.1f GB); this happens once.", name, size / 1e9)
        return str(download())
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
