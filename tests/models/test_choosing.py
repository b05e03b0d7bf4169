import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from seecite.models.choose import LARGE, MEDIUM, SMALL, default_model
from seecite.models.grids import TileGrid
from seecite.models.lazy import LazyModel
from tests.doubles import ScriptedModel
from tests.models.test_remote_model import REQUEST


def test_the_default_model_follows_the_hardware():
    assert [default_model(gigabytes) for gigabytes in (24, 8, 0)] == [LARGE, MEDIUM, SMALL]


def test_the_default_model_is_described_without_loading_anything():
    program = (
        "import sys, seecite; model = seecite.Library(device='cpu').model()\n"
        "print(model.name, model.profile, model.grid, {'torch', 'transformers'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == f"{SMALL} guided {TileGrid()} set()"


def test_first_requests_at_once_load_the_model_once():
    loads = []
    model = LazyModel("m", "guided", TileGrid(), lambda: loads.append(1) or ScriptedModel(*"aaaa"))
    assert not loads
    assert [reply.text for reply in ThreadPoolExecutor(4).map(model.generate, [REQUEST] * 4)] == list("aaaa")
    assert loads == [1]
