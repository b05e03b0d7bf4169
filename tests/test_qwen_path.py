"""The Qwen3-VL code path, on a tiny model of that architecture with random weights."""

import pytest
import torch
import transformers as hf
from peft import LoraConfig, get_peft_model
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from seecite import Library, runtime
from seecite.agent.replies import Verdict
from seecite.core.errors import ContextOverflowError, ModelError
from seecite.models.formats import Phrase, Schema
from seecite.models.local import LocalModel
from seecite.models.protocol import Message, Picture, Request

SPECIAL = ["<|im_end|>", "<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}\n{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>{% endfor %}assistant\n"
)
NOISE = Image.effect_noise((320, 224), 60).convert("RGB")


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    monkeypatch.setattr(runtime, "best_dtype", lambda device: torch.float32)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-qwen")
    letters = Tokenizer(
        models.BPE({letter: n for n, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    letters.pre_tokenizer, letters.decoder = (pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel())
    letters.add_special_tokens(SPECIAL)
    end, image, video, vision_start, vision_end = map(letters.token_to_id, SPECIAL)
    hf.Qwen3VLProcessor(
        image_processor=hf.Qwen2VLImageProcessor(patch_size=16),
        tokenizer=hf.PreTrainedTokenizerFast(tokenizer_object=letters, eos_token=SPECIAL[0]),
        video_processor=hf.Qwen3VLVideoProcessor(),
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    shape = {"hidden_size": 32, "intermediate_size": 32, "initializer_range": 0.5}
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
    text = {
        "vocab_size": 272,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
    }
    config = hf.Qwen3VLConfig(
        text_config=shape | text | {"rope_parameters": rope, "max_position_embeddings": 6000, "eos_token_id": end},
        vision_config=shape | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        image_token_id=image,
        video_token_id=video,
        vision_start_token_id=vision_start,
        vision_end_token_id=vision_end,
    )
    torch.manual_seed(0)
    hf.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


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


def test_a_whole_question_runs_and_nonsense_is_withheld(tiny, report):
    answer = Library(report.location, model=tiny).ask("Which station was the busiest?")
    assert answer.usage.visual_tokens > 0
    assert not answer.answered
