"""The Qwen3-VL code path, on a tiny model of that architecture with random weights."""

from types import SimpleNamespace

import psutil
import pytest
import torch
import transformers as hf
from peft import LoraConfig, get_peft_model
from PIL import Image

from seecite import Library
from seecite.agent.grounding.verification import Verdict
from seecite.agent.profiles.guided import reading
from seecite.core.errors import ContextOverflowError, ModelError
from seecite.models.formats import Phrase, Schema
from seecite.models.local import LocalModel
from seecite.models.protocol import Message, Picture, Request
from seecite.runtime import networks, quantization

NOISE = Image.effect_noise((320, 224), 60).convert("RGB")


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    monkeypatch.setattr(networks, "best_dtype", lambda device: torch.float32)


def asking(*parts, reply_format=None, max_tokens=12):
    return Request("test", (Message("user", parts),), reply_format or Phrase(), max_tokens)


def test_decoding_matches_transformers_own_with_a_picture_and_after_one(tiny):
    model = LocalModel(tiny, device="cpu")
    for request in (asking(Picture(NOISE), "What is it?"), asking("And with no picture?")):
        inputs = model._inputs(request)
        reference = hf.AutoModelForImageTextToText.from_pretrained(tiny).generate(
            **inputs, max_new_tokens=12, do_sample=False
        )
        assert list(model.generate(request).token_ids) == reference[0, inputs["input_ids"].shape[1] :].tolist()


def test_pictures_cost_what_the_grid_says(tiny):
    model = LocalModel(tiny)
    small = NOISE.resize(model.grid.fit(NOISE.size, 6 * 32 * 32))
    reply = model.generate(asking(Picture(NOISE), Picture(small), "<|image_pad|>"))
    assert reply.visual_tokens == model.grid.tokens(NOISE.size) + model.grid.tokens(small.size) == 74


def test_a_picture_that_is_shown_again_is_not_encoded_again(tiny):
    model, runs = LocalModel(tiny), []
    model._network.base_model.visual.register_forward_hook(lambda *_: runs.append(1))
    shown = [NOISE, NOISE.rotate(180), NOISE]
    first, other, again = (model.generate(asking(Picture(image), "What is it?")).logprobs for image in shown)
    assert (len(runs), first == again, first == other) == (2, True, False)


@pytest.mark.skipif(not torch.cpu._is_vnni_supported(), reason="needs a processor with 8-bit instructions")
@pytest.mark.parametrize(("rows", "outlier"), [(1, 1), (40, 1), (40, 300)])
def test_eight_bit_layers_stay_close_even_beside_an_outlier(rows, outlier):
    torch.manual_seed(0)
    network, inputs = torch.nn.Sequential(torch.nn.Linear(512, 256 if outlier > 1 else 1024)), torch.randn(1, rows, 512)
    inputs[..., 0] *= outlier
    with torch.no_grad():
        network[0].weight[:, 0] = 0
        exact = network(inputs)
        quantization.pack_for_inference(network)
        assert 0 < (network(inputs) - exact).norm() < 0.02 * exact.norm()


def test_even_random_weights_keep_to_the_schema(tiny):
    reply = LocalModel(tiny).generate(asking("Well?", reply_format=Schema(Verdict), max_tokens=4000))
    assert Verdict.model_validate_json(reply.text)
    assert reply.logprobs[:5] == (0.0,) * 5


def test_a_prompt_past_the_context_is_refused(tiny):
    with pytest.raises(ContextOverflowError):
        LocalModel(tiny).generate(asking("x" * 7000))


def test_an_adapter_changes_the_reply(tiny, tmp_path):
    lora = LoraConfig(target_modules=["q_proj", "v_proj"], init_lora_weights=False, lora_alpha=200)
    get_peft_model(hf.AutoModelForImageTextToText.from_pretrained(tiny), lora).save_pretrained(tmp_path)
    request = asking("What is it?")
    assert LocalModel(tiny, str(tmp_path)).generate(request).token_ids != LocalModel(tiny).generate(request).token_ids
    with pytest.raises(ModelError, match="no adapter"):
        LocalModel(tiny, str(tmp_path / "none"))


def test_a_whole_question_runs_and_nonsense_is_withheld(tiny, report, monkeypatch):
    monkeypatch.setattr(reading, "_MAY_BE_OF_LOOKS", 0)  # So that the page is shown too.
    answer = Library(report.location, model=tiny).ask("Which station was the busiest?")
    assert answer.usage.visual_tokens > 0
    assert not answer.answered


def test_thinking_is_switched_off_in_the_template(tiny):
    model = LocalModel(tiny)
    model._processor.chat_template = "{{ 'off' if enable_thinking is false else 'on' }}"
    assert model._text(model._inputs(asking("Well?"))["input_ids"][0].tolist()) == "off"


def test_a_lack_of_memory_is_named_when_loading_and_when_answering(tiny, monkeypatch):
    model = LocalModel(tiny, device="cpu")
    model._network.register_forward_pre_hook(lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(ModelError, match="not enough memory"):
        model.generate(asking("Well?"))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=1000))
    with pytest.raises(ModelError, match="not enough memory"):
        LocalModel(tiny, device="cpu")
