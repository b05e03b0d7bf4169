"""Tiny models of the other architectures that seecite runs, with random weights and their own processors."""

import torch
import transformers as hf

from benchmarks.tiny_model import TEMPLATE

_PICTURE = "<|vision_start|><|image_pad|><|vision_end|>"
_SHAPE = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "initializer_range": 0.3}
_TEXT = _SHAPE | {"vocab_size": 320, "num_hidden_layers": 2, "num_key_value_heads": 1, "head_dim": 16}


def smolvlm(tiny):
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<image>", "<fake_token_around_image>", "<global-img>"]})
    pictures = hf.SmolVLMImageProcessor(max_image_size={"longest_edge": 128})
    template = TEMPLATE.replace(_PICTURE, "<image>")
    processor = hf.SmolVLMProcessor(pictures, tokenizer, hf.SmolVLMVideoProcessor(), 4, template)
    vision = _SHAPE | {"num_hidden_layers": 1, "image_size": 128, "patch_size": 32}
    text = _TEXT | {"model_type": "llama"}
    return processor, hf.SmolVLMConfig(
        text_config=text, vision_config=vision, image_token_id=processor.image_token_id, pad_token_id=0
    )


def qwen3_5(tiny):
    """One of its layers is recurrent."""
    earlier = hf.AutoConfig.from_pretrained(tiny).to_dict()
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [1, 1, 0], "partial_rotary_factor": 0.25}
    text = _TEXT | {"layer_types": ["linear_attention", "full_attention"], "rope_parameters": rope}
    text |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
    tokens = {name: value for name, value in earlier.items() if name.endswith("token_id")}
    return hf.AutoProcessor.from_pretrained(tiny), hf.Qwen3_5Config(text_config=text, vision_config=vision, **tokens)


def gemma4(tiny):
    """One of its layers has a sliding window."""
    names = {"image_token": "<|image_pad|>", "boi_token": "<|vision_start|>", "eoi_token": "<|vision_end|>"}
    names |= {"audio_token": "<|audio|>", "boa_token": "<|audio>", "eoa_token": "<audio|>"}
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny, extra_special_tokens=names, pad_token="<pad>")
    parts = hf.Gemma4AudioFeatureExtractor(), hf.Gemma4ImageProcessor(max_soft_tokens=70), tokenizer
    processor = hf.Gemma4Processor(*parts, hf.Gemma4VideoProcessor(), TEMPLATE.replace(_PICTURE, "<|image_pad|>"))
    text = _TEXT | {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 8}
    text |= {"vocab_size_per_layer_input": 320, "hidden_size_per_layer_input": 8, "global_head_dim": 16}
    vision = _SHAPE | {"num_hidden_layers": 1, "num_key_value_heads": 1, "head_dim": 16, "position_embedding_size": 64}
    return processor, hf.Gemma4Config(text_config=text, vision_config=vision, image_token_id=tokenizer.image_token_id)


def saved(family, tiny, folder):
    processor, config = family(tiny)
    processor.save_pretrained(folder)
    torch.manual_seed(0)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    return str(folder)
