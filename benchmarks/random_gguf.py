"""A Qwen3-VL of random weights in llama.cpp's format, quantised as Q4_K_M with a Q8_0 projector."""

import json
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

TEMPLATE = "{% for message in messages %}{{ message.role }}\n{{ message.content }}<|im_end|>{% endfor %}assistant\n"
_RANDOM = np.random.default_rng(0)


def build(described: Path, folder: Path) -> str:
    """`described` is a Transformers folder, which gives the sizes and the tokenizer."""
    config = json.loads((described / "config.json").read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    language = gguf.GGUFWriter(folder / "model-Q4_K_M.gguf", "qwen3vl")
    _vocabulary(language, json.loads((described / "tokenizer.json").read_bytes()), config["text_config"])
    _language_model(language, config["text_config"], len(config["vision_config"]["deepstack_visual_indexes"]))
    vision = gguf.GGUFWriter(folder / "mmproj-Q8_0.gguf", "clip")
    _projector(vision, config["vision_config"])
    for writer in (language, vision):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
    return str(folder)


def _matrix(writer: gguf.GGUFWriter, name: str, rows: int, columns: int, kind: Kind) -> None:
    kind = kind if columns % 256 == 0 else Kind.Q8_0
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.frombuffer(bytearray(_RANDOM.bytes(rows * columns // weights * size)), np.uint8).reshape(-1, size)
    place, scales = {Kind.Q4_K: (0, [1e-4, 7.5e-4]), Kind.Q6_K: (size - 2, [2e-5]), Kind.Q8_0: (0, [3e-4])}[kind]
    blocks[:, place : place + 2 * len(scales)] = np.array(scales, np.float16).view(np.uint8)
    writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=kind)


def _vocabulary(writer: gguf.GGUFWriter, tokenizer: dict, text: dict) -> None:
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    known = {number: token for token, number in tokenizer["model"]["vocab"].items()} | special
    numbers = range(text["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([known.get(number, f"spare{number}") for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers])
    merges = tokenizer["model"]["merges"] or [("Ā", "Ā")]  # llama.cpp needs at least one.
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_eos_token_id(text["eos_token_id"])
    writer.add_bos_token_id(text["eos_token_id"])
    writer.add_chat_template(TEMPLATE)


def _language_model(writer: gguf.GGUFWriter, text: dict, deepstack: int) -> None:
    width, inner, head = text["hidden_size"], text["intermediate_size"], text["head_dim"]
    queries, keys = head * text["num_attention_heads"], head * text["num_key_value_heads"]
    for key, value in {
        "block_count": text["num_hidden_layers"],
        "context_length": text["max_position_embeddings"],
        "embedding_length": width,
        "feed_forward_length": inner,
        "attention.head_count": queries // head,
        "attention.head_count_kv": keys // head,
        "attention.key_length": head,
        "attention.value_length": head,
        "n_deepstack_layers": deepstack,
    }.items():
        writer.add_uint32(f"qwen3vl.{key}", value)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_dimension_sections([*text["rope_parameters"]["mrope_section"], 0])
    _matrix(writer, "token_embd", text["vocab_size"], width, Kind.Q6_K)
    writer.add_tensor("output_norm.weight", np.ones(width, np.float32))
    for layer in range(text["num_hidden_layers"]):
        for name, size in {"attn_norm": width, "ffn_norm": width, "attn_q_norm": head, "attn_k_norm": head}.items():
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(size, np.float32))
        finer = Kind.Q6_K if layer % 2 else Kind.Q4_K
        for name, (rows, columns, kind) in {
            "attn_q": (queries, width, Kind.Q4_K),
            "attn_k": (keys, width, Kind.Q4_K),
            "attn_v": (keys, width, finer),
            "attn_output": (width, queries, Kind.Q4_K),
            "ffn_gate": (inner, width, Kind.Q4_K),
            "ffn_up": (inner, width, Kind.Q4_K),
            "ffn_down": (width, inner, finer),
        }.items():
            _matrix(writer, f"blk.{layer}.{name}", rows, columns, kind)


def _projector(writer: gguf.GGUFWriter, vision: dict) -> None:
    width, inner, out = vision["hidden_size"], vision["intermediate_size"], vision["out_hidden_size"]
    deepstack, merged = vision["deepstack_visual_indexes"], 4 * width
    writer.add_bool("clip.has_vision_encoder", True)
    writer.add_bool("clip.use_gelu", True)
    writer.add_string("clip.projector_type", "qwen3vl_merger")
    for key, value in {
        "image_size": 768,
        "patch_size": 16,
        "spatial_merge_size": 2,
        "embedding_length": width,
        "feed_forward_length": inner,
        "projection_dim": out,
        "block_count": vision["depth"],
        "attention.head_count": vision["num_heads"],
    }.items():
        writer.add_uint32(f"clip.vision.{key}", value)
    writer.add_float32("clip.vision.attention.layer_norm_epsilon", 1e-6)
    writer.add_array("clip.vision.image_mean", [0.5] * 3)
    writer.add_array("clip.vision.image_std", [0.5] * 3)
    writer.add_array("clip.vision.is_deepstack_layers", [layer in deepstack for layer in range(vision["depth"])])
    patches = (width, 3, 16, 16)
    plain = {"patch_embd.weight": patches, "patch_embd.weight.1": patches, "patch_embd.bias": (width,)}
    for name, shape in (plain | {"position_embd.weight": (48 * 48, width)}).items():
        writer.add_tensor(f"v.{name}", _RANDOM.normal(0, 0.02, shape).astype(np.float32))
    norms, layers = {"v.post_ln": width}, {"mm.0": (merged, merged), "mm.2": (out, merged)}
    for block in (f"v.blk.{layer}" for layer in range(vision["depth"])):
        norms |= {f"{block}.ln1": width, f"{block}.ln2": width}
        layers |= {f"{block}.attn_qkv": (3 * width, width), f"{block}.attn_out": (width, width)}
        layers |= {f"{block}.ffn_up": (inner, width), f"{block}.ffn_down": (width, inner)}
    for block in (f"v.deepstack.{layer}" for layer in deepstack):
        norms[f"{block}.norm"] = merged
        layers |= {f"{block}.fc1": (merged, merged), f"{block}.fc2": (out, merged)}
    for name, size in norms.items():
        writer.add_tensor(f"{name}.weight", np.ones(size, np.float32))
        writer.add_tensor(f"{name}.bias", np.zeros(size, np.float32))
    for name, (rows, columns) in layers.items():
        _matrix(writer, name, rows, columns, Kind.Q8_0)
        writer.add_tensor(f"{name}.bias", np.zeros(rows, np.float32))
