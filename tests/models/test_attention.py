"""Heat maps of attention, from the model to the metric and the report."""

import pytest
import torch
import transformers as hf

from seecite import Library
from seecite.core.source import Source
from seecite.evaluation.attention import attention_ratio, share_inside
from seecite.evaluation.dataset import Dataset, Place, Question
from seecite.models.attention import AttentiveModel, laid_out
from seecite.models.grids import TileGrid
from seecite.models.protocol import HeatMap, Picture
from seecite.report.page import report_html
from tests.files import write_pdf
from tests.models.test_qwen_path import NOISE, _full_precision, asking  # noqa: F401


def test_heat_maps_are_transformers_own_attention_from_the_reply_to_the_pictures(tiny):
    model = AttentiveModel(tiny, device="cpu")
    request = asking(Picture(NOISE), "And?", Picture(NOISE.resize((64, 96))), max_tokens=20)
    reply, inputs = model.generate(request), model._inputs(request)
    added, ids = torch.tensor([reply.token_ids]), inputs["input_ids"][0]
    for name, more in {"input_ids": added, "attention_mask": added * 0 + 1, "mm_token_type_ids": added * 0}.items():
        inputs[name] = torch.cat([inputs[name], more], 1)
    network = hf.AutoModelForImageTextToText.from_pretrained(tiny, attn_implementation="eager")
    paid = torch.cat(network(**inputs, output_attentions=True).attentions)[:, :, len(ids) :, : len(ids)].sum((0, 1, 2))
    paid = paid[ids == network.config.image_token_id]
    maps = [torch.tensor(heat.cells) for heat in reply.attention]
    assert [own.shape for own in maps] == [(7, 10), (3, 2)]
    assert torch.cat([own.flatten() for own in maps]).tolist() == pytest.approx((paid / paid.sum()).tolist(), abs=1e-4)


def test_tiles_are_put_side_by_side_and_their_overview_is_spread_over_them():
    values = torch.tensor([1.0, 2, 3, 4, 5, 6, 7, 8, 0, 20, 0, 0])
    assert laid_out(values, (16, 8), TileGrid(8, 4)).tolist() == [[1, 2, 15, 16], [3, 4, 7, 8]]


@pytest.mark.parametrize(
    ("crop", "boxes", "share"),
    [
        (None, [(0.5, 0, 1, 0.5)], 0.2),
        (None, [(0.75, 0, 1, 1)], 0.3),
        (None, [(0, 0, 1, 1)] * 2, 1),
        ((0, 0, 0.5, 0.5), [(0.25, 0.25, 1, 1)], 0.4),
        (None, [], 0),
    ],
)
def test_the_share_inside_boxes(crop, boxes, share):
    heat = HeatMap(Source("a.pdf", page=1, box=crop), [[0.1, 0.2], [0.3, 0.4]])
    assert share_inside(heat, boxes) == pytest.approx(share)


def test_with_the_setting_an_answer_has_a_ratio_and_its_report_a_heat_map(library, folder, tiny):
    write_pdf(folder / "door.pdf", "The door is green.")
    library.add(folder)
    attentive = Library(library.location, model=tiny, device="cpu", attention=True)
    answer = attentive.ask("Is the door green?", strategy="vanilla")

    def ratio(box):
        question = Question(id="1", question="?", answers=[], evidence=[Place(file="door.pdf", page=1, box=box)])
        return attention_ratio(Dataset(folder, [question], folder), question, answer.trace).get("attention_ratio")

    assert 0 < (top := ratio((0, 0, 1, 0.5))) < 1
    assert (top + ratio((0, 0.5, 1, 1)), ratio(None)) == (pytest.approx(1), None)
    assert "100% of its attention" in report_html(attentive, answer)
