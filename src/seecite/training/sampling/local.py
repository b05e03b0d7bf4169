"""Sampling in this process, from a copy of the policy with its adapter merged in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any

import torch

from seecite.training.policy.model import PolicyModel
from seecite.training.policy.prompts import Prompt, by_length
from seecite.training.policy.scoring import constrained_logprobs, logprobs_of
from seecite.training.sampling.batches import Batch, SharedBatch
from seecite.training.sampling.calls import Draft, Write

_SAMPLED = -2
_GROWTH = 16
"""How many times more tokens a batch can hold than a pass of the update, which keeps their activations."""


@dataclass(frozen=True)
class LocalSampler:
    """The copy has no adapter to compute and no shards to gather, so each process samples at its own pace."""

    policy: PolicyModel
    pass_tokens: int
    scores_candidates = True

    @contextmanager
    def with_present_weights(self) -> Iterator[Write]:
        yield partial(self._write, self.policy.merged(self.policy.device, self.policy.precision))

    @torch.inference_mode()
    def _write(self, network: Any, drafts: Sequence[Draft]) -> None:
        by_prompt, policy = defaultdict[Prompt, list[_Writer]](list), self.policy
        for writer in map(_Writer, drafts):
            if not writer.is_done:
                by_prompt[writer.draft.prompt].append(writer)
        # A batch is as wide as its fullest row. An idle place costs a GPU next to nothing, but not a CPU.
        alike = defaultdict(list)
        for prompt, writers in by_prompt.items():
            for row in batched(writers, len(writers) if policy.shares_prompts else 1, strict=False):
                length = len(prompt) + sum(writer.draft.limit for writer in row)
                alike[len(row).bit_length() if policy.device.type == "cpu" else 0].append((length, row))
        for rows in (rows for sized in alike.values() for rows in by_length(sized, _GROWTH * self.pass_tokens)):
            prompts, row_of = [row[0].draft.prompt for row in rows], [at for at, row in enumerate(rows) for _ in row]
            batch = (SharedBatch if policy.shares_prompts else Batch)(network, prompts, row_of)
            self._decode(batch, dict(enumerate(writer for row in rows for writer in row)))

    def _decode(self, batch: Batch, writers: dict[int, _Writer]) -> None:
        logits = batch.first_logits
        while True:
            if choosing := {at: writer for at, writer in enumerate(writers.values()) if writer.is_choosing}:
                self._choose(logits if len(choosing) == len(writers) else logits[list(choosing)], [*choosing.values()])
            if not (writers := {number: writer for number, writer in writers.items() if not writer.is_done}):
                return
            logits = batch.step({number: writer.next_token() for number, writer in writers.items()})

    def _choose(self, logits: torch.Tensor, writers: Sequence[_Writer]) -> None:
        """Each reply draws its own random number, so what it says does not depend on the others in its batch."""
        drafts, device = [writer.draft for writer in writers], logits.device
        logprobs = constrained_logprobs(
            logits, [writer.matcher.compute_bitmask() if writer.matcher else None for writer in writers]
        )
        draws = torch.tensor([[draft.rng.random() if draft.rng else -1.0] for draft in drafts], device=device)
        sums = logprobs.exp().cumsum_(-1)
        tokens = torch.searchsorted(sums, draws * sums[:, -1:], right=True).clamp_(max=sums.shape[1] - 1)
        # Rounding in the sums can land a draw on a token that is ruled out.
        is_drawn = (draws >= 0) & logprobs.gather(1, tokens).isfinite()
        tokens = tokens[:, 0] if is_drawn.all() else torch.where(is_drawn[:, 0], tokens[:, 0], logprobs.argmax(-1))
        scripted = [draft.script[len(draft.decoded.token_ids)] if draft.script else _SAMPLED for draft in drafts]
        if has_scripts := set(scripted) != {_SAMPLED}:
            given = torch.tensor(scripted, device=device)
            tokens = torch.where(given == _SAMPLED, tokens, given)
        picked = logprobs_of(logprobs, tokens, self.policy.endings if has_scripts else ())
        for writer, token, logprob in zip(writers, tokens.tolist(), picked.tolist(), strict=True):
            writer.add(token, logprob, is_stop=token in self.policy.sampling_stops)


class _Writer:
    """A draft while it is written. Tokens that its grammar forces are added at once, and fed one at a time."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self._decoded, self._fed = draft, draft.decoded, 0
        self.matcher = draft.grammar and draft.grammar.deep_copy()
        self._add_forced()

    @property
    def is_done(self) -> bool:
        return self._decoded.finished or len(self._decoded.token_ids) >= self.draft.limit

    @property
    def is_choosing(self) -> bool:
        return self._fed == len(self._decoded.token_ids)

    def next_token(self) -> int:
        self._fed += 1
        return self._decoded.token_ids[self._fed - 1]

    def add(self, token: int, logprob: float, is_stop: bool) -> None:
        self._extend([token], logprob, chosen=True)
        self._decoded.finished = is_stop
        if self.matcher and not self.is_done:
            self.matcher.consume_token(token)
            self._add_forced()

    def _add_forced(self) -> None:
        if self.matcher:
            self.matcher.consume_tokens(forced := self.matcher.compute_ff_tokens())
            self._extend(forced, 0.0, chosen=False)
            self._decoded.finished = self.matcher.is_stopped()

    def _extend(self, tokens: list[int], logprob: float, chosen: bool) -> None:
        self._decoded.token_ids += tokens
        self._decoded.logprobs += [logprob] * len(tokens)
        self._decoded.chosen += [chosen] * len(tokens)
