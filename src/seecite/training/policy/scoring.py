"""The log-probabilities of replies, in passes that read each prompt once and have logits only where they are needed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import Any

import torch
from llguidance import LLMatcher
from torch.nn.utils.rnn import pad_sequence

from seecite.training.policy.prompts import Prompt, Row, attention_mask, by_length, collated

ENDING = -1
"""Stands for any token that could end a candidate reply."""


@dataclass(frozen=True)
class Target:
    """A reply to score. Rollouts that gave the same reply have equal targets, so it is scored once."""

    prompt: Prompt
    tokens: tuple[int, ...]
    scored: tuple[bool, ...]
    matcher: LLMatcher | None = field(default=None, compare=False)
    """Its grammar, at the start. A token's probability is taken among those that it allowed."""

    def masks(self) -> Iterator[bytes | None]:
        matcher = self.matcher and self.matcher.deep_copy()
        for at, scored in enumerate(self.scored):
            if matcher and at:
                matcher.consume_token(self.tokens[at - 1])
            if scored:
                yield matcher.compute_bitmask() if matcher else None


Pass = list[list[Target]]
"""The rows of one forward pass. The targets in a row have the same prompt."""


def passes_for(targets: Iterable[Target], tokens: int, padding: float, share_prompts: bool) -> list[Pass]:
    by_prompt = defaultdict[Prompt, list[list[Target]]](list)
    for target in dict.fromkeys(targets):
        rows, room = by_prompt[target.prompt], max(tokens - len(target.prompt), tokens // 4)
        if not (share_prompts and rows and sum(len(each.tokens) for each in (*rows[-1], target)) <= room):
            rows.append([])
        rows[-1].append(target)
    return by_length(((len(_row(row)), row) for rows in by_prompt.values() for row in rows), tokens, padding)


def tokens_in(rows: Pass) -> int:
    return len(rows) * max(len(_row(row)) for row in rows)


def logprobs_in(
    network: Any, rows: Pass, endings: Sequence[int], device: torch.device, dtype: torch.dtype
) -> dict[Target, torch.Tensor]:
    """Each target's log-probabilities, one for each token that is scored."""
    packed, targets = list(map(_row, rows)), [target for row in rows for target in row]
    inputs = collated(packed, device)
    if any(len(row) > 1 for row in rows):
        owners = pad_sequence([row.owners() for row in packed], True, -1).to(device)
        inputs["attention_mask"] = attention_mask(owners, owners, dtype, causal=True)
    length = inputs["input_ids"].shape[1]
    places = torch.tensor([number * length + at for number, row in enumerate(rows) for at in _places(row)])
    # The prompt's last token comes before the first of every reply, so its logits are wanted several times.
    distinct, copies = places.unique(return_inverse=True)
    kept = torch.zeros(len(rows) * length, dtype=torch.bool).index_fill_(0, distinct, True).view(len(rows), length)
    logits = network(**inputs, use_cache=False, logits_to_keep=kept.to(device)).logits
    logits = logits if copies.equal(torch.arange(len(copies))) else logits.index_select(0, copies.to(device))
    logprobs = constrained_logprobs(logits, [mask for target in targets for mask in target.masks()])
    tokens = [token for target in targets for token in compress(target.tokens, target.scored)]
    picked = logprobs_of(logprobs, torch.tensor(tokens, device=device), endings if ENDING in tokens else ())
    return dict(zip(targets, picked.split([sum(target.scored) for target in targets]), strict=True))


def constrained_logprobs(logits: torch.Tensor, masks: Sequence[bytes | None]) -> torch.Tensor:
    """Each row's distribution over the tokens that its llguidance bitmask allows."""
    if size := max(len(mask or b"") for mask in masks):
        packed = bytearray().join(mask or b"\xff" * size for mask in masks)
        words = torch.frombuffer(packed, dtype=torch.uint8).view(len(masks), size, 1).to(logits.device)
        bits = 1 << torch.arange(8, dtype=torch.uint8, device=logits.device)
        logits = logits.masked_fill((words & bits).flatten(1)[:, : logits.shape[1]] == 0, -torch.inf)
    return logits.log_softmax(-1, dtype=torch.float32)


def logprobs_of(logprobs: torch.Tensor, tokens: torch.Tensor, endings: Sequence[int]) -> torch.Tensor:
    """The log-probability of each row's token. `endings` are the tokens that ENDING stands for."""
    picked = logprobs.gather(1, tokens.clamp(min=0)[:, None])[:, 0]
    if not endings:
        return picked
    # Where a grammar rules out every ending, an infinity would make the gradient NaN.
    return torch.where(tokens == ENDING, logprobs[:, list(endings)].clamp(min=-1e4).logsumexp(-1), picked)


def _row(targets: Sequence[Target]) -> Row:
    return Row(targets[0].prompt, [target.tokens[:-1] for target in targets])


def _places(targets: Sequence[Target]) -> Iterator[int]:
    """For each scored token in a row, the place whose logits predict it."""
    prompt = len(targets[0].prompt)
    starts = accumulate((len(target.tokens) - 1 for target in targets), initial=prompt)
    for target, start in zip(targets, starts, strict=False):
        yield from compress([prompt - 1, *range(start, start + len(target.tokens))], target.scored)
