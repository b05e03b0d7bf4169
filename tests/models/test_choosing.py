import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from seecite.core.errors import ModelError, UsageError
from seecite.core.settings import Settings
from seecite.models import choose
from seecite.models.choose import LARGE, MEDIUM, QUANTISED, SMALL, default_model
from seecite.models.grids import TileGrid
from seecite.models.lazy import LazyModel
from tests.doubles import ScriptedModel
from tests.models.test_remote_model import REQUEST


def test_the_default_model_follows_the_hardware():
    assert [default_model(gigabytes, 0) for gigabytes in (24, 8, 0)] == [LARGE, MEDIUM, SMALL]
    assert [default_model(0, gigabytes) for gigabytes in (17, 8.5)] == [QUANTISED, SMALL]


def test_the_default_model_is_described_without_loading_anything():
    program = (
        "import sys, seecite; model = seecite.Library(device='cpu').model()\n"
        "print(model.name, model.profile, model.grid, {'torch', 'transformers'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == f"google/flan-t5-base with {SMALL} guided {TileGrid()} set()"


def test_first_requests_at_once_load_the_model_once():
    loads = []
    model = LazyModel("m", "guided", TileGrid(), lambda: loads.append(1) or ScriptedModel(*"aaaa"))
    assert not loads
    assert [reply.text for reply in ThreadPoolExecutor(4).map(model.generate, [REQUEST] * 4)] == list("aaaa")
    assert loads == [1]


def test_a_default_that_cannot_be_loaded_falls_back_and_a_named_model_does_not(monkeypatch, tmp_path, caplog):
    missing = str(tmp_path / "missing.gguf")
    monkeypatch.setattr(choose, "default_model", lambda *hardware: missing)
    assert choose.load_model(Settings(device="cpu")).name.endswith(SMALL)
    assert "There is no model at" in caplog.text
    with pytest.raises(ModelError, match="There is no model at"):
        choose.load_model(Settings(model=missing))


def test_training_never_gets_quantised_weights(monkeypatch):
    monkeypatch.setattr(choose, "_hardware", lambda device: (0, 32))
    assert (choose.local_name(Settings()), choose.trainable_name(Settings())) == (QUANTISED, SMALL)
    with pytest.raises(UsageError, match="cannot be trained"):
        choose.trainable_name(Settings(model=QUANTISED))
