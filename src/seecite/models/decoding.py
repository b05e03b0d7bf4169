"""Greedy decoding under a grammar."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer

from seecite.core.errors import ModelError
from seecite.models.formats import Format

Advance = Callable[[list[int]], torch.Tensor]
"""Feeds tokens to the network and returns the logits for the next one."""


@dataclass
class Decoded:
    token_ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    finished: bool = False


def matcher_for(reply_format: Format[Any], tokenizer: LLTokenizer) -> LLMatcher | None:
    if schema := reply_format.json_schema:
        # With free whitespace a weak model can pad for ever.
        layout: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=layout)
    elif lark := reply_format.grammar:
        grammar = LLMatcher.grammar_from_lark(lark)
    else:
        return None
    matcher = LLMatcher(tokenizer, grammar, log_level=0)
    if matcher.is_error():
        raise ModelError(f"The reply format cannot be enforced: {matcher.get_error().splitlines()[0]}")
    return matcher


def decode(advance: Advance, matcher: LLMatcher | None, stop_ids: Collection[int], max_tokens: int) -> Decoded:
    decoded = Decoded()
    fed = 0
    while len(decoded.token_ids) < max_tokens:
        if matcher:
            # Tokens that the grammar forces need no choice, so they all go through the network in one pass.
            forced = matcher.compute_ff_tokens()
            matcher.consume_tokens(forced)
            decoded.token_ids += forced
            decoded.logprobs += [0.0] * len(forced)
            if matcher.is_stopped():
                decoded.finished = not matcher.is_error()
                break
        logits = advance(decoded.token_ids[fed:]).float().cpu()
        fed = len(decoded.token_ids)
        if matcher:
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
        logprob, best = logits.log_softmax(-1).max(-1)
        decoded.token_ids.append(token := int(best))
        decoded.logprobs.append(float(logprob))
        if token in stop_ids:
            decoded.finished = True
            break
        if matcher:
            matcher.consume_token(token)
    return decoded
