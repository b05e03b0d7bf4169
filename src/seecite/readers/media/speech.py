"""Speech to timed text, with Whisper."""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from seecite.readers.media.cues import Cue
from seecite.readers.media.sound import RATE, Window, windows_in
from seecite.readers.options import Options

_BATCH = 12
_NO_SPEECH = 0.6
_TICK = 0.02
"""Seconds from one of Whisper's time tokens to the next."""
_LOOPING = 2.4
"""Text that compresses more than this is the model repeating itself."""


def transcribe(path: Path, options: Options) -> Iterator[Cue]:
    windows = windows_in(path)
    while batch := list(islice(windows, _BATCH)):
        yield from _transcribed(batch, *_load(options.speech_model, options.device))


def _transcribed(windows: Sequence[Window], processor: Any, network: Any) -> Iterator[Cue]:
    import torch

    config = network.generation_config
    features = processor([window.samples for window in windows], sampling_rate=RATE, return_tensors="pt").input_features
    with torch.inference_mode():
        heard = torch.cat(
            [network.get_encoder()(one.to(network.device, network.dtype))[0] for one in features.split(1)]
        )
        # The first token tells whether anyone speaks, and in what language. Encoding once serves both steps.
        opening = torch.full((len(windows), 1), config.decoder_start_token_id, device=network.device)
        first = network(encoder_outputs=(heard,), decoder_input_ids=opening).logits[:, 0].float().softmax(-1)
        spoken = first[:, config.no_timestamps_token_id - 1] < _NO_SPEECH
        if not spoken.any():
            return
        task = {}
        if languages := getattr(config, "lang_to_id", None):
            votes = first[spoken][:, list(languages.values())]
            # A short or noisy window follows the others, unless it is sure.
            task = {"language": [list(languages)[at] for at in (votes + 0.8 * votes.mean(0)).argmax(-1).tolist()]}
        written = network.generate(
            encoder_outputs=_encoded(heard[spoken]),
            return_timestamps=True,
            force_unique_generate_call=True,
            max_new_tokens=256,
            **task,
        )
    for window, tokens in zip((w for w, speaks in zip(windows, spoken, strict=True) if speaks), written, strict=True):
        yield from _cues(window, tokens.tolist(), config.no_timestamps_token_id + 1, processor.tokenizer)


def _encoded(states: Any) -> Any:
    from transformers.modeling_outputs import BaseModelOutput

    return BaseModelOutput(last_hidden_state=states)


def _cues(window: Window, tokens: list[int], first_time_token: int, tokenizer: Any) -> Iterator[Cue]:
    start, words, before = window.start, "", ""
    # The window's end closes a last sentence that the model left open.
    for is_time, run in groupby([*tokens, 10**6], key=lambda token: token >= first_time_token):
        if not is_time:
            words = " ".join(tokenizer.decode(list(run), skip_special_tokens=True).split())
            continue
        times = [min(window.start + (token - first_time_token) * _TICK, window.end) for token in run]
        looping = words == before or len(words.encode()) > _LOOPING * len(zlib.compress(words.encode()))
        # "[Music]" and its like are not speech.
        if any(map(str.isalnum, re.sub(r"\[.*?]|\(.*?\)", "", words))) and times[0] > start and not looping:
            yield Cue(start, times[0], words)
        start, before, words = times[-1], words, ""


@cache
def _load(name: str, device: str | None) -> tuple[Any, Any]:
    from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

    from seecite.runtime import networks, quantization

    target = networks.best_device(device)
    with networks.loading(name) as folder:
        network = AutoModelForSpeechSeq2Seq.from_pretrained(
            folder, dtype=networks.best_dtype(target), device_map=target
        )
        processor = AutoProcessor.from_pretrained(folder)
    quantization.pack_for_inference(network)
    return processor, network
