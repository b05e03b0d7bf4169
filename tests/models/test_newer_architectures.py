"""Networks with recurrent layers or sliding windows, tiny and with random weights."""

import pytest
import torch
import transformers as hf

from seecite.models.decoding import Continuation
from seecite.runtime import quantization

TEXT = {"vocab_size": 64, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1}


def qwen3_5():
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [1, 1, 0], "partial_rotary_factor": 0.25}
    text = TEXT | {"layer_types": ["linear_attention", "full_attention"], "rope_parameters": rope}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
    return hf.Qwen3_5ForConditionalGeneration(hf.Qwen3_5Config(text_config=text, vision_config=vision)).eval()


def gemma4():
    text = TEXT | {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 4}
    vision = {name: TEXT[name] for name in TEXT if name != "vocab_size"} | {"position_embedding_size": 16}
    config = hf.Gemma4Config(text_config=text | {"vocab_size_per_layer_input": 64}, vision_config=vision)
    return hf.Gemma4ForConditionalGeneration(config).eval()


@pytest.mark.parametrize("build", [qwen3_5, gemma4])
@torch.inference_mode()
def test_going_back_to_the_prompt_equals_reading_it_again(build):
    torch.manual_seed(0)
    network, prompt = build(), list(range(5, 15))
    continuation = Continuation(network, {"input_ids": torch.tensor([prompt])})
    continuation.advance([20])
    for reply in ([21, 22, 23], [24, 25]):
        expected = network(input_ids=torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 :]
        assert torch.allclose(continuation.from_prompt(reply), expected, atol=1e-4)


@pytest.mark.skipif(not torch.cpu._is_vnni_supported(), reason="needs a processor with 8-bit instructions")
@torch.inference_mode()
def test_gemma_takes_a_picture_with_eight_bit_layers():
    embedder = gemma4().model.vision_tower.patch_embedder
    picture = torch.rand(1, 4, 768), torch.zeros(1, 4, 2, dtype=torch.long), torch.zeros(1, 4, dtype=torch.bool)
    exact = embedder(*picture)
    quantization.pack_for_inference(embedder)
    assert 0 < (embedder(*picture) - exact).norm() < 0.02 * exact.norm()
