"""The model in training: it samples replies, and gives their log-probabilities again with gradients."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model

from seecite.models.decoding import Continuation, Decoded, allowed_logprobs, decode, matcher_for
from seecite.models.local import LocalModel, with_adapter
from seecite.models.protocol import Reply, Request


@dataclass(frozen=True)
class Call:
    """What the policy did with one request. Its actions are the tokens that it chose, and then any choice of reply."""

    request: Request
    decoded: Decoded = field(default_factory=Decoded)
    rivals: list[list[int]] = field(default_factory=list)
    """The tokens of the request's candidate replies."""
    choice: int = 0
    """The reply chosen, if there are rivals: 0 for its own words, or a rival's number."""
    logprobs: list[float] = field(default_factory=list)
    entropies: list[float] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    """For each action, where in the reply's text it ends."""


class PolicyModel(LocalModel):
    """The model being trained: a LoRA adapter, or with no rank its language model. The vision tower is frozen."""

    _PICTURE_MEMORY = 2 * 10**9

    def __init__(self, name: str, adapter: str | None, device: str, rank: int | None) -> None:
        self._base, self._rank = name, rank
        super().__init__(name, adapter, device)
        self.weights = {name: weight for name, weight in self._network.named_parameters() if weight.requires_grad}

    @torch.no_grad()
    def sample(
        self, request: Request, generator: torch.Generator, prompts: dict[str, Continuation]
    ) -> tuple[Reply, Call]:
        """Sample a reply at temperature 1. `prompts` holds those already read with these weights."""
        started, entropies = time.perf_counter(), []

        def pick(logprobs: torch.Tensor) -> int:
            entropies.append(float(torch.special.entr(logprobs.exp()).sum()))
            return int(torch.multinomial(logprobs.exp(), 1, generator=generator))

        continuation = prompts[request.fingerprint] = prompts.get(request.fingerprint) or self.read_prompt(request)
        continuation.rewind()
        matcher = matcher_for(request.format, self._vocabulary)
        decoded = decode(continuation.advance, matcher, self._stop_ids, request.max_tokens, pick)
        reply = self._reply(continuation, decoded, [], started)
        actions = [at for at, chosen in enumerate(decoded.chosen) if chosen]
        logprobs = [decoded.logprobs[at] for at in actions]
        positions = [len(self._text(decoded.token_ids[: at + 1])) for at in actions]
        rivals, choice = self._rivals(request, decoded), 0
        if rivals:
            # Serving weighs the candidates by their likelihood, so here that choice is sampled too.
            scores = self._scores(continuation, torch.tensor(sum(logprobs)), rivals).cpu()
            logprobs.append(float(scores.log_softmax(0)[choice := pick(scores.log_softmax(0))]))
            positions.append(len(reply.text))
            if choice:
                text, score = request.candidates[choice - 1], float(scores[choice])
                reply = replace(reply, text=text, cut_off=False, token_ids=None, logprobs=(score,))
        return reply, Call(request, decoded, rivals, choice, logprobs, entropies, positions)

    def logprobs(self, continuation: Continuation, call: Call) -> torch.Tensor:
        """The log-probabilities of a call's actions, under the constraint that they were sampled with."""
        tokens, matcher = call.decoded.token_ids, matcher_for(call.request.format, self._vocabulary)
        actions = []
        for logits, token, chosen in zip(
            continuation.from_prompt(tokens[:-1]), tokens, call.decoded.chosen, strict=True
        ):
            if chosen:
                actions.append(allowed_logprobs(logits, matcher)[token])
            if matcher and token not in self._stop_ids:
                matcher.consume_token(token)
        if call.rivals:
            own = torch.stack(actions).sum() if actions else torch.tensor(0.0)
            actions.append(self._scores(continuation, own, call.rivals).log_softmax(0)[call.choice])
        return torch.stack(actions)

    def reply_logprobs(self, request: Request, reply: str, bare: bool) -> torch.Tensor:
        """The log-probability of each token of a given reply, and of its end."""
        continuation = self.read_prompt(request)
        needs_space = bare and not self._text(continuation.prompt_ids[-1:].tolist())[-1:].isspace()
        tokens = [*self._tokens(" " * needs_space + reply.strip()), self._stop_ids[0]]
        return continuation.from_prompt(tokens[:-1]).float().log_softmax(-1)[range(len(tokens)), tokens]

    def save(self, folder: Path) -> None:
        if self._rank:
            self._adapted.save_pretrained(folder)
        else:
            self.save_merged(folder)

    def save_merged(self, folder: Path) -> None:
        """Save an ordinary Transformers model. An adapter cannot be trained further afterwards."""
        (self._adapted.merge_and_unload() if self._rank else self._network).save_pretrained(folder)
        self._processor.save_pretrained(folder)

    def _scores(self, continuation: Continuation, own: torch.Tensor, rivals: list[list[int]]) -> torch.Tensor:
        likelihoods = [self._likelihood(continuation, rival) for rival in rivals]
        return torch.stack([own.to(likelihoods[0].device), *likelihoods])

    def _dtype(self, device: torch.device) -> torch.dtype:
        # Small updates vanish in half precision. An adapter's own weights are always in full.
        best = super()._dtype(device)
        return best if self._rank and best == torch.bfloat16 else torch.float32

    def _prepared(self, network: Any, adapter: str | None) -> Any:
        if network.device.type == "cpu":
            # There, fused attention's backward pass takes a third of a step.
            network.set_attn_implementation({"text_config": "eager"})
        if not self._rank:
            network = with_adapter(network, adapter).merge_and_unload() if adapter else network
            network.requires_grad_(False)
            network.get_decoder().requires_grad_(True)
            network.get_output_embeddings().requires_grad_(True)
            return network
        if adapter:
            self._adapted = with_adapter(network, adapter, trainable=True)
        else:
            layers = {layer for layer in network.get_decoder().modules() if isinstance(layer, torch.nn.Linear)}
            names = [name for name, layer in network.named_modules() if layer in layers]
            # A pattern, since a list would be shortened to endings that the vision tower shares.
            config = LoraConfig(r=self._rank, lora_alpha=2 * self._rank, target_modules="|".join(names))
            self._adapted = get_peft_model(network, config)
        is_folder = Path(self._base).expanduser().is_dir()
        base = str(Path(self._base).expanduser().resolve()) if is_folder else self._base
        self._adapted.peft_config["default"].base_model_name_or_path = base
        return network
