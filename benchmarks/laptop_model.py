"""Qwen3-VL-2B at its true size, with random weights, on the first request that the free profile makes for a question.

python -m benchmarks.laptop_model FOLDER LIBRARY QUESTION llama.cpp|transformers
"""

import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from seecite import Library, Reply, Request
from seecite.models.formats import Phrase
from seecite.models.grids import PatchGrid
from seecite.models.protocol import Model

REPLY_TOKENS = 120
TEXT = {"vocab_size": 151_936, "hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 28}
TEXT |= {"num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128, "max_position_embeddings": 262_144}
VISION = {"depth": 24, "hidden_size": 1024, "intermediate_size": 4096, "num_heads": 16, "out_hidden_size": 2048}
VISION |= {"deepstack_visual_indexes": [5, 11, 17]}


class Recorder:
    name, profile, grid = "recorder", "free", PatchGrid()

    def generate(self, request: Request) -> Reply:
        self.request = request
        raise InterruptedError


def build(folder: Path, request: Request) -> None:
    """Its tokenizer has one token for each of the request's words."""
    import torch
    import transformers as hf

    from benchmarks import random_gguf, tiny_model

    config = hf.AutoConfig.from_pretrained(tiny_model.build(folder / "transformers", [request.text]))
    config.text_config.update(TEXT)
    config.text_config.rope_parameters["mrope_section"] = [24, 20, 20]
    config.vision_config.update(VISION)
    config.tie_word_embeddings = True
    with torch.device("meta"):
        network = hf.Qwen3VLForConditionalGeneration(config).to(torch.bfloat16)
    network.to_empty(device="cpu").tie_weights()
    noise = (0.02 * torch.randn(2**20 + 1)).to(torch.bfloat16)
    for weight in network.parameters():
        for part in weight.data.view(-1).split(len(noise)):
            part.copy_(noise[: len(part)])
    network.save_pretrained(folder / "transformers")
    random_gguf.build(folder / "transformers", folder / "gguf")


def load(folder: Path, engine: str) -> Model:
    if engine == "llama.cpp":
        from seecite.models.llama_cpp import LlamaCppModel

        return LlamaCppModel(str(folder / "gguf"), "cpu")
    from seecite.models.local import LocalModel

    return LocalModel(str(folder / "transformers"), device="cpu")


def main(folder: str, library: str, question: str, engine: str) -> None:
    recorder, process = Recorder(), psutil.Process()
    with suppress(InterruptedError):
        Library(library).ask(question, model=recorder)
    # Random weights would end a JSON reply anywhere, so the reply is free text of a usual length.
    request = replace(recorder.request, format=Phrase(), max_tokens=REPLY_TOKENS)
    if not (Path(folder) / "gguf").exists():
        build(Path(folder), request)
        sys.exit("The models are built. Run this again to time one.")
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not time.sleep(0.1):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    before = time.process_time()
    model, loaded = load(Path(folder), engine), time.process_time()
    reply = model.generate(request)
    print(
        f"{engine}: {reply.prompt_tokens} prompt tokens ({reply.visual_tokens} visual), {reply.output_tokens} written; "
        f"CPU seconds: {loaded - before:.0f} to load, {time.process_time() - loaded:.0f} to reply "
        f"({reply.seconds:.0f} s on the clock); {(max(sizes) - sizes[0]) / 1e9:.1f} GB at most"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
