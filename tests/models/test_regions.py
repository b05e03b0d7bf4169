import json

import pytest
from PIL import Image

from seecite.agent.profiles.free.replies import Binding
from seecite.core.source import Source
from seecite.models.formats import Schema
from seecite.models.protocol import Message, Picture, Request
from seecite.models.regions import with_usual_regions
from tests.doubles import ScriptedModel

PARTS = (
    Picture(Image.new("RGB", (200, 100))),
    "\n[S1] a.md\ntext\n\n[S2] b.pdf\n",
    Picture(Image.new("RGB", (400, 800)), Source("b.pdf")),
)
BOX = [20, 40, 100, 80]


@pytest.mark.parametrize(
    ("name", "of_photo", "of_page", "told"),
    [
        ("qwen2.5vl:7b", [100, 400, 500, 800], [50, 50, 250, 100], "pixels"),
        ("gemini-3-flash", [40, 20, 80, 100], [40, 20, 80, 100], "ymin"),
        ("Qwen3-VL-8B", BOX, BOX, ""),
    ],
)
def test_the_agent_sees_one_convention(name, of_photo, of_page, told):
    note = {"region": BOX, "quote": '{"source": 1, "region": [1, 2, 3, 4]}', "source": 2}
    model = ScriptedModel({"region": BOX, "evidence": [note]})
    model.name = name
    reply = with_usual_regions(model).generate(Request("act", (Message("user", PARTS),), Schema(Binding), 99))
    assert json.loads(reply.text) == {"region": of_photo, "evidence": [note | {"region": of_page}]}
    assert told in model.requests[0].text
