import pytest

from seecite.core.errors import UsageError
from seecite.training.trainer import check_run_folder


def test_another_trainers_folder_is_refused_and_an_interrupted_run_is_not(tmp_path):
    (tmp_path / "tensorboard").mkdir()
    check_run_folder(tmp_path)
    (tmp_path / "tensorboard" / "events.out.tfevents.1").touch()
    (tmp_path / "adapter_model.safetensors").touch()
    with pytest.raises(UsageError, match="holds other files"):
        check_run_folder(tmp_path)
    (tmp_path / "tensorboard" / "events.out.tfevents.2.seecite").touch()
    check_run_folder(tmp_path)
