"""Sampling on a vLLM server, which is given the adapter anew before each step."""

import base64
import io
import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import openai
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

from seecite.core.errors import ModelError
from seecite.models.formats import grammar_of
from seecite.models.protocol import Picture, Request
from seecite.models.servers.endpoint import Endpoint
from seecite.training.policy.model import PolicyModel
from seecite.training.sampling.calls import Draft, Write

_AT_ONCE = 128
_HOW_TO_START = (
    "Start vLLM on the same model, where it can read --out, with VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, --enable-lora, "
    "a --max-lora-rank that is large enough, --structured-outputs-config.backend guidance and "
    """--mm-processor-kwargs '{"do_resize": false}'."""
)
# A model's own defaults would otherwise narrow the distribution that is sampled.
_UNTRUNCATED = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}


class ServerSampler:
    scores_candidates = False
    """Serving through a server does not weigh them either."""

    def __init__(self, policy: PolicyModel, accelerator: Accelerator, server: Endpoint, out: Path) -> None:
        self._policy, self._accelerator, self._server, self._out = policy, accelerator, server, out

    @contextmanager
    def with_present_weights(self) -> Iterator[Write]:
        # Each version has a name of its own, or the server's prefix cache would mix their keys.
        (name,), is_main = broadcast_object_list([f"seecite-{uuid.uuid4().hex}"]), self._accelerator.is_main_process
        self._policy.save(folder := self._out.resolve() / name, is_main)
        try:
            if is_main:
                self._post("/load_lora_adapter", {"lora_name": name, "lora_path": str(folder)})
            self._accelerator.wait_for_everyone()
            yield partial(self._write, name)
            self._accelerator.wait_for_everyone()
        finally:
            if is_main:
                with suppress(ModelError):  # It must not hide why the step failed.
                    self._post("/unload_lora_adapter", {"lora_name": name})
                shutil.rmtree(folder)

    def _write(self, adapter: str, drafts: Sequence[Draft]) -> None:
        prompts = {draft.prompt: draft.request for draft in drafts}
        messages = {prompt: self._messages(request) for prompt, request in prompts.items()}
        bodies = [self._body(draft) | {"model": adapter, "messages": messages[draft.prompt]} for draft in drafts]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for draft, reply in zip(drafts, pool.map(partial(self._post, "/chat/completions"), bodies), strict=True):
                self._read(draft, json.loads(reply))

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        def content(part: str | Picture) -> dict[str, Any]:
            return (
                {"type": "text", "text": self._policy.defused(part)} if isinstance(part, str) else _picture_part(part)
            )

        return [{"role": message.role, "content": list(map(content, message.parts))} for message in request.messages]

    def _body(self, draft: Draft) -> dict[str, Any]:
        body: dict[str, Any] = {"max_tokens": draft.limit, "logprobs": True, "return_token_ids": True, **_UNTRUNCATED}
        body |= {"temperature": 1.0, "seed": draft.rng.getrandbits(62)} if draft.rng else {"temperature": 0.0}
        body |= {"chat_template_kwargs": {"enable_thinking": False}, "stop_token_ids": self._policy.sampling_stops}
        # As a grammar a schema keeps our layout, so the server allows exactly the tokens that the update will.
        grammar = grammar_of(draft.request.format)
        return body | ({"structured_outputs": {"grammar": grammar}} if grammar else {})

    def _read(self, draft: Draft, completion: dict[str, Any]) -> None:
        try:
            choice, read = completion["choices"][0], completion["usage"]["prompt_tokens"]
            entries = list(zip(choice["token_ids"], choice["logprobs"]["content"], strict=True))
        except KeyError, TypeError, ValueError:
            raise ModelError(f"The server sent no tokens with their log-probabilities. {_HOW_TO_START}") from None
        if read != len(draft.prompt):
            raise ModelError(f"The server read {read} tokens for a prompt of {len(draft.prompt)}. {_HOW_TO_START}")
        decoded, matcher = draft.decoded, draft.grammar and draft.grammar.deep_copy()
        for token, entry in entries:
            if matcher and matcher.is_stopped():
                break  # The grammar is complete, and only the end token follows.
            is_forced = bool(matcher and matcher.compute_ff_tokens()[:1] == [token])
            if matcher and not matcher.consume_token(token):
                raise ModelError(f"The server did not keep to the reply's grammar. {_HOW_TO_START}")
            decoded.token_ids.append(token)
            decoded.logprobs.append(0.0 if is_forced else entry["logprob"])
            decoded.chosen.append(not is_forced)
        decoded.finished = choice["finish_reason"] != "length" or bool(matcher and matcher.is_stopped())

    def _post(self, path: str, body: dict[str, Any]) -> str:
        try:
            return str(self._server.client.post(path, body=body, cast_to=str))
        except openai.APIStatusError as error:
            raise ModelError(f"The server refused {path} ({error.message[:200]}). {_HOW_TO_START}") from error
        except openai.APIError as error:
            raise ModelError("The server for rollouts does not answer. Start it, or correct --rollout-url.") from error


def _picture_part(picture: Picture) -> dict[str, Any]:
    """As a PNG, so that the server sees the pixels that the update will."""
    picture.image.save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"},
    }
