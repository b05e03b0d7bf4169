"""Decoding under a grammar."""

from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from torch.utils._pytree import tree_map_only
from transformers import DynamicLayer

from seecite.core.errors import ModelError
from seecite.models.formats import ReplyFormat, grammar_of


class Continuation:
    """A network that has read a prompt once, and can carry on from it in more than one way."""

    def __init__(self, network: Any, prompt: dict[str, torch.Tensor]) -> None:
        # Qwen-VL keeps the position offset of the last prompt's pictures, and would apply it to any other prompt.
        network.base_model.rope_deltas = None
        output = network(**prompt, use_cache=True, logits_to_keep=1)
        self._position_offset = network.base_model.rope_deltas
        self.prompt_ids = prompt["input_ids"][0]
        self._network = network
        self._cache = output.cache
        # A sliding window or a recurrent layer forgets, so it cannot be cropped back to the prompt's end.
        forgets = any(type(layer) is not DynamicLayer for layer in output.cache.layers)
        self._prompt_cache = _copy_of(output.cache) if forgets else None
        self._after_prompt: torch.Tensor = output.logits[0]
        self._fed = 0

    def advance(self, tokens: list[int]) -> torch.Tensor:
        """Feed more tokens, and return the logits for the next."""
        return (self._feed(tokens, keep=1) if tokens else self._after_prompt)[-1]

    def from_prompt(self, tokens: list[int]) -> torch.Tensor:
        """Go back to the prompt's end. Return the logits before each of these tokens, and after the last."""
        self.rewind()
        return torch.cat([self._after_prompt, self._feed(tokens, keep=len(tokens))]) if tokens else self._after_prompt

    def rewind(self) -> None:
        if self._fed and self._prompt_cache is not None:
            self._cache = _copy_of(self._prompt_cache)
        elif self._fed:
            self._cache.crop(-self._fed)
        self._fed = 0

    def _feed(self, tokens: list[int], keep: int) -> torch.Tensor:
        ids = torch.tensor([tokens], device=self._network.device)
        self._fed += len(tokens)
        self._network.base_model.rope_deltas = self._position_offset
        logits: torch.Tensor = self._network(
            input_ids=ids, cache=self._cache, use_cache=True, logits_to_keep=keep
        ).logits
        return logits[0]


def _copy_of(cache: Any) -> Any:
    """Unlike `deepcopy`, this keeps gradients."""
    twin = copy(cache)
    twin.layers = [copy(layer) for layer in cache.layers]
    for layer in twin.layers:
        vars(layer).update(tree_map_only(torch.Tensor, torch.clone, vars(layer)))
    return twin


@dataclass
class Decoded:
    token_ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    chosen: list[bool] = field(default_factory=list)
    """For each token, False if the grammar left no choice."""
    finished: bool = False


def matcher_for(reply_format: ReplyFormat[Any], tokenizer: LLTokenizer) -> LLMatcher | None:
    if not (grammar := grammar_of(reply_format)):
        return None
    matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_lark(grammar), log_level=0)
    if matcher.is_error():
        raise ModelError(f"The reply format cannot be enforced: {matcher.get_error().splitlines()[0]}")
    return matcher


def allowed_logprobs(logits: torch.Tensor, matcher: LLMatcher | None) -> torch.Tensor:
    """The distribution of the next token, over those that the grammar allows."""
    if matcher:
        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
        logits = logits.masked_fill(allowed[: len(logits)].to(logits.device) == 0, -torch.inf)
    return logits.float().log_softmax(-1)


def decode(
    advance: Callable[[list[int]], torch.Tensor],
    matcher: LLMatcher | None,
    stop_ids: Collection[int],
    max_tokens: int,
    pick: Callable[[torch.Tensor], int] = lambda logprobs: int(logprobs.argmax()),
) -> Decoded:
    decoded = Decoded()
    fed = 0
    while len(decoded.token_ids) < max_tokens:
        if matcher:
            # Tokens that the grammar forces need no choice, so they all go through the network in one pass.
            forced = matcher.compute_ff_tokens()
            matcher.consume_tokens(forced)
            decoded.token_ids += forced
            decoded.logprobs += [0.0] * len(forced)
            decoded.chosen += [False] * len(forced)
            if matcher.is_stopped():
                decoded.finished = not matcher.is_error()
                break
        logprobs = allowed_logprobs(advance(decoded.token_ids[fed:]).cpu(), matcher)
        fed = len(decoded.token_ids)
        decoded.token_ids.append(token := pick(logprobs))
        decoded.logprobs.append(float(logprobs[token]))
        decoded.chosen.append(True)
        if token in stop_ids:
            decoded.finished = True
            break
        if matcher:
            matcher.consume_token(token)
    return decoded
