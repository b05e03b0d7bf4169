"""Replying to many requests at once, and keeping what an update needs of each reply."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Protocol

import torch
from llguidance import LLMatcher

from seecite.core.errors import ContextOverflowError
from seecite.models.decoding import Decoded
from seecite.models.protocol import Reply, Request
from seecite.training.policy.model import PolicyModel
from seecite.training.policy.prompts import Prompt
from seecite.training.policy.scoring import ENDING, Target

Logprobs = Mapping[Target, torch.Tensor]


@dataclass(eq=False)
class Draft:
    """A reply that a sampler is to write into `decoded`."""

    request: Request
    prompt: Prompt
    rng: random.Random | None
    """What its tokens are drawn with, at temperature 1. Without it, the likeliest are taken."""
    grammar: LLMatcher | None = None
    script: Sequence[int] = ()
    """For a candidate reply, its tokens: only their log-probabilities are wanted."""
    decoded: Decoded = field(default_factory=Decoded)

    @property
    def limit(self) -> int:
        return len(self.script) or self.request.max_tokens

    @property
    def target(self) -> Target:
        return Target(self.prompt, tuple(self.decoded.token_ids), tuple(self.decoded.chosen), self.grammar)

    @property
    def logprobs(self) -> torch.Tensor:
        return torch.tensor(self.decoded.logprobs)[torch.tensor(self.decoded.chosen, dtype=torch.bool)]


type Write = Callable[[Sequence[Draft]], None]


class Sampler(Protocol):
    @property
    def scores_candidates(self) -> bool: ...

    def with_present_weights(self) -> AbstractContextManager[Write]:
        """Take up the policy's weights as they are now. Every process must enter this."""


@dataclass(frozen=True)
class Call:
    """What the policy did with one request. Its actions are the tokens that it chose, and then any choice of reply."""

    own: Target
    rivals: Sequence[Target]
    """The request's candidate replies."""
    choice: int
    """The reply chosen: 0 for its own words, or a rival's number."""
    sampled: Logprobs
    """The log-probabilities that the sampler gave to each of those."""
    positions: Sequence[int]
    """For each action, where in the reply's text it ends."""

    def actions(self, logprobs: Logprobs) -> torch.Tensor:
        """Its actions' log-probabilities, from its targets'."""
        if not self.rivals:
            return logprobs[self.own]
        scores = torch.stack([logprobs[target].sum() for target in (self.own, *self.rivals)])
        return torch.cat([logprobs[self.own], scores.log_softmax(0)[self.choice, None]])


@dataclass(frozen=True)
class Replier:
    """Replies to rounds of requests with one set of weights."""

    policy: PolicyModel
    write: Write
    scores_candidates: bool

    def __call__(
        self, asked: Sequence[tuple[Request, random.Random | None]]
    ) -> list[tuple[Reply, Call] | ContextOverflowError]:
        policy, prompts = self.policy, self.policy.prompts(request for request, _ in asked)
        grammars = {key: policy.matcher(request) for key, request in {_format(r): r for r, _ in asked}.items()}
        drafts = [Draft(each, prompts[each.fingerprint], rng, grammars[_format(each)]) for each, rng in asked]
        context = policy.config.max_position_embeddings
        fitting = [draft for draft in drafts if len(draft.prompt) + draft.limit <= context]
        rivals = {
            (draft.prompt, text): Draft(
                draft.request, draft.prompt, None, script=[*policy.reply_tokens(draft.prompt, text, True), ENDING]
            )
            for draft in fitting
            for text in draft.request.candidates * self.scores_candidates
        }
        self.write([*fitting, *rivals.values()])
        replies = {draft: self._finished(draft, rivals) for draft in fitting}
        return [
            replies.get(draft)
            or ContextOverflowError(f"{len(draft.prompt)} tokens do not fit the context of {policy.name}")
            for draft in drafts
        ]

    def _finished(self, draft: Draft, every_rival: Mapping[tuple[Prompt, str], Draft]) -> tuple[Reply, Call]:
        decoded, text, candidates = draft.decoded, self.policy.text, draft.request.candidates * self.scores_candidates
        tokens, rivals = decoded.token_ids, [every_rival[draft.prompt, candidate] for candidate in candidates]
        reply = Reply(
            text(tokens),
            prompt_tokens=len(draft.prompt),
            output_tokens=len(tokens),
            cut_off=not decoded.finished,
            token_ids=tuple(tokens),
            logprobs=tuple(decoded.logprobs),
            candidate_logprobs=(),
        )
        positions, choice = [len(text(tokens[: at + 1])) for at, chosen in enumerate(decoded.chosen) if chosen], 0
        if rivals and draft.rng:
            # Serving weighs the candidates by their likelihood, so here that choice is sampled too.
            scores = torch.stack([each.logprobs.sum() for each in (draft, *rivals)])
            positions.append(len(reply.text))
            if choice := draft.rng.choices(range(len(scores)), scores.softmax(0).tolist())[0]:
                score = float(scores[choice])
                reply = replace(reply, text=candidates[choice - 1], cut_off=False, token_ids=None, logprobs=(score,))
        sampled = {each.target: each.logprobs for each in (draft, *rivals)}
        return reply, Call(draft.target, [rival.target for rival in rivals], choice, sampled, positions)


def _format(request: Request) -> str:
    return repr(request.format.json_schema or request.format.grammar)
