"""The folder of a LoRA adapter."""

import json
from pathlib import Path

from seecite.core.errors import ModelError


def adapter_config(adapter: str) -> Path:
    if not (config := Path(adapter).expanduser() / "adapter_config.json").is_file():
        raise ModelError(f"There is no adapter at {adapter}. Name a folder that holds adapter_config.json.")
    return config


def base_of(adapter: str) -> str:
    """The model that an adapter was trained on."""
    return str(json.loads(adapter_config(adapter).read_bytes())["base_model_name_or_path"])
