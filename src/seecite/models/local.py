"""A vision-language model in this process, through Transformers."""

import re
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from seecite import runtime
from seecite.core.errors import ContextOverflowError, ModelError, first_line
from seecite.core.settings import ProfileName
from seecite.models.decoding import Continuation, decode, matcher_for
from seecite.models.grids import Grid, PatchGrid, TileGrid
from seecite.models.protocol import Reply, Request, defuse

_FREE_FROM_PARAMETERS = 2e9


class LocalModel:
    def __init__(self, name: str, adapter: str | None = None, device: str | None = None) -> None:
        self.name = f"{name}+{adapter}" if adapter else name
        target = runtime.best_device(device)
        with runtime.loading(name) as folder:
            network = AutoModelForImageTextToText.from_pretrained(
                folder, dtype=runtime.best_dtype(target), device_map=target
            )
            self._processor = AutoProcessor.from_pretrained(folder)
            self._control_tokens = _control_tokens(self._processor.tokenizer)
        self._network = _with_adapter(network, adapter) if adapter else network
        self.profile: ProfileName = "free" if network.num_parameters() >= _FREE_FROM_PARAMETERS else "guided"
        runtime.pack_for_inference(self._network.eval())

        grid = _grid_of(self._processor)
        self.grid: Grid = grid or PatchGrid()
        # Pictures arrive at their budgeted size. Left to itself, a processor may scale them up.
        self._picture_options = {"do_resize": False} if grid else {}
        self._text_config = network.config.get_text_config()
        tokenizer = self._processor.tokenizer
        ends = network.generation_config.eos_token_id
        ends = [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._stop_ids = list(dict.fromkeys(end for end in ends if end is not None))
        self._vocabulary = llguidance.hf.from_tokenizer(tokenizer, self._text_config.vocab_size, self._stop_ids)
        self._busy = threading.Lock()

    @torch.inference_mode()
    def generate(self, request: Request) -> Reply:
        with self._busy:
            started = time.perf_counter()
            inputs = self._inputs(request)
            prompt = inputs["input_ids"][0]
            if len(prompt) + request.max_tokens > self._text_config.max_position_embeddings:
                raise ContextOverflowError(f"{len(prompt)} tokens do not fit the context of {self.name}")
            continuation = Continuation(self._network, inputs)
            matcher = matcher_for(request.format, self._vocabulary)
            decoded = decode(continuation.advance, matcher, self._stop_ids, request.max_tokens)
            text = self._processor.tokenizer.decode([t for t in decoded.token_ids if t not in self._stop_ids])
            # Some chat templates leave the space after "Assistant:" to the model.
            space = " " * text.startswith(" ")
            scores = tuple(self._logprob(continuation, space + candidate) for candidate in request.candidates)
        return Reply(
            text=text,
            prompt_tokens=len(prompt),
            visual_tokens=int((prompt == self._network.config.image_token_id).sum()),
            output_tokens=len(decoded.token_ids),
            seconds=time.perf_counter() - started,
            cut_off=not decoded.finished,
            token_ids=tuple(decoded.token_ids),
            logprobs=tuple(decoded.logprobs),
            candidate_logprobs=scores,
        )

    def _logprob(self, continuation: Continuation, reply: str) -> float:
        """How likely the model is to say this and then stop, with or without a full stop."""
        encode = partial(self._processor.tokenizer.encode, add_special_tokens=False, split_special_tokens=True)
        tokens = encode(reply)
        logprobs = continuation.from_prompt(tokens).float().log_softmax(-1)
        ending = logprobs[-1, self._stop_ids + encode(".")].logsumexp(-1)
        return float(logprobs[range(len(tokens)), tokens].sum() + ending)

    def _inputs(self, request: Request) -> dict[str, torch.Tensor]:
        conversation = [
            {
                "role": message.role,
                "content": [
                    {"type": "text", "text": defuse(part, self._control_tokens)}
                    if isinstance(part, str)
                    else {"type": "image", "image": part.image}
                    for part in message.parts
                ],
            }
            for message in request.messages
        ]
        inputs = self._processor.apply_chat_template(
            conversation,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=dict(self._picture_options),
        )
        return dict(inputs.to(self._network.device, dtype=self._network.dtype))


def _control_tokens(tokenizer: Any) -> re.Pattern[str]:
    special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    return re.compile("|".join(map(re.escape, special)))


def _grid_of(processor: Any) -> Grid | None:
    pictures = processor.image_processor
    if getattr(pictures, "max_image_size", None) and hasattr(processor, "image_seq_len"):
        return TileGrid(pictures.max_image_size["longest_edge"], processor.image_seq_len)
    if getattr(pictures, "merge_size", None):
        return PatchGrid(pictures.patch_size * pictures.merge_size)
    return None


def _with_adapter(network: Any, adapter: str) -> Any:
    from peft import PeftModel

    folder = Path(adapter).expanduser()
    if not (folder / "adapter_config.json").is_file():
        raise ModelError(f"There is no adapter at {adapter}. Name a folder that holds adapter_config.json.")
    try:
        return PeftModel.from_pretrained(network, folder).merge_and_unload()
    except (ValueError, RuntimeError) as error:
        raise ModelError(
            f"The adapter at {adapter} does not fit ({first_line(error)}). Name its base model."
        ) from error
