"""Each server's own ways, on mocks that use its wording."""

import json
import re
from dataclasses import replace

import pytest
from PIL import Image

from seecite.agent.profiles.free.replies import FirstReply
from seecite.core.errors import ContextOverflowError, ModelError
from seecite.core.source import Source
from seecite.models.formats import Schema
from seecite.models.protocol import Message, Picture
from seecite.models.remote import RemoteModel
from seecite.models.servers.endpoint import Endpoint
from tests.doubles import MockServer, completion, refusal
from tests.models.test_remote_model import GOOD, REQUEST

JSON = GOOD[1]["choices"][0]["message"]["content"]


def asking(*parts):
    return replace(REQUEST, messages=(Message("user", parts),))


def picture(side, path="a.pdf"):
    return Picture(Image.new("RGB", (side, side)), path and Source(path))


def replying(finish="stop", usage=None, **message):
    return 200, {"choices": [{"finish_reason": finish, "message": message}], "usage": usage}


def events(*chunks):
    lines = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return 200, lines.encode(), {"Content-Type": "text/event-stream"}


def lines(*chunks):
    return 200, "\n".join(map(json.dumps, chunks)).encode(), {"Content-Type": "application/x-ndjson"}


@pytest.fixture
def ollama(server):
    shown = {"capabilities": ["completion", "vision"], "model_info": {"qwen3vl.context_length": 262144}}
    server.facts = {"/api/version": {"version": "0.24.0"}, "/api/show": shown, "/api/ps": {"models": []}}
    done = {"done": True, "done_reason": "stop", "prompt_eval_count": 90, "eval_count": 9}
    server.responses = [lines({"message": {"content": JSON[:9]}}, {"message": {"content": JSON[9:]}} | done)]
    return server


def test_ollama_gets_a_context_that_fits_and_keeps_pictures_in_place(ollama):
    reply = RemoteModel(ollama.url, "m").generate(asking("One:", picture(32), "Two [img]:", picture(32), "Which?"))
    (body,) = ollama.bodies
    assert (reply.text, reply.prompt_tokens, reply.output_tokens) == (JSON, 90, 9)
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"], body["think"]) == (16384, False, False, False)
    assert body["format"] == REQUEST.format.json_schema
    shown = [(len(each.get("images", [])), each["content"]) for each in body["messages"]]
    assert shown == [(0, "One:"), (1, "Two [ img]:"), (1, "Which?")]


def test_ollamas_context_grows_once_before_the_prompt_shrinks(ollama):
    ollama.responses = [(400, {"error": "the input length exceeds the context length"})]
    with pytest.raises(ContextOverflowError):
        RemoteModel(ollama.url, "m").generate(REQUEST)
    assert [body["options"]["num_ctx"] for body in ollama.bodies] == [16384, 32768]


def test_ollama_gets_fewer_pictures_when_small_ones_fill_its_context(ollama):
    (answer,), full = ollama.responses, (400, {"error": "the input length exceeds the context length"})
    ollama.responses = [lambda body: full if json.dumps(body).count('"images"') > 20 else answer]
    assert RemoteModel(ollama.url, "m").generate(asking(*(picture(32) for _ in range(30)))).visual_tokens == 16


@pytest.mark.parametrize("kind", ["server", "ollama"])
def test_no_bound_is_sent_that_llama_cpps_grammars_cannot_hold(request, kind):
    server = request.getfixturevalue(kind)
    server.responses = server.responses or [GOOD]
    RemoteModel(server.url, "m").generate(replace(REQUEST, format=Schema(FirstReply)))
    assert 0 < max(map(int, re.findall(r'"maxLength": (\d+)', json.dumps(server.bodies)))) < 2000


def test_ollama_is_not_made_to_reload_a_model_with_a_larger_context(ollama):
    ollama.facts["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 65536}]}
    RemoteModel(ollama.url, "m").generate(REQUEST)
    assert ollama.bodies[0]["options"]["num_ctx"] == 65536


def test_ollama_is_sent_no_picture_that_it_would_drop(ollama):
    ollama.facts["/api/show"]["capabilities"] = ["completion"]
    with pytest.raises(ModelError, match="cannot see pictures"):
        RemoteModel(ollama.url, "m").generate(REQUEST)


def test_a_model_that_thinks_whatever_it_is_told_gets_room(ollama):
    (answer,), thinking = (
        ollama.responses,
        lines({"message": {"thinking": "Hm"}, "done": True, "done_reason": "length"}),
    )
    ollama.responses = [lambda body: answer if body["options"]["num_predict"] > 3000 else thinking]
    model = RemoteModel(ollama.url, "qwen3-vl:8b")
    assert (model.generate(REQUEST).text, model.generate(REQUEST).text, len(ollama.bodies)) == (JSON, JSON, 3)
    ollama.responses = [thinking]
    with pytest.raises(ModelError, match="instruct"):
        model.generate(REQUEST)


@pytest.mark.parametrize(
    "spent",
    [
        refusal(400, "Could not finish the message because max_tokens or model output limit was reached."),
        replying("length", {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 50}}),
        replying("length", {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 59}, content='{"a'),
        replying("length", content="<think>First,"),
        replying("length", content=None, reasoning="First,"),
    ],
)
def test_thinking_that_uses_up_the_tokens_gets_more(server, spent):
    server.responses = [spent, GOOD]
    assert RemoteModel(server.url, "m").generate(REQUEST).text == JSON
    assert [body["max_tokens"] for body in server.bodies] == [50, 8242]


def test_room_for_thinking_yields_to_a_small_context(server):
    too_large = refusal(400, "'max_tokens' is too large. This model's maximum context length is 8192 tokens")
    server.responses = [
        replying("length", reasoning="Hm"),
        lambda body: too_large if body["max_tokens"] > 5000 else GOOD,
    ]
    assert RemoteModel(server.url, "m").generate(REQUEST).text == JSON


def test_thinking_is_switched_off_in_the_ways_that_a_server_takes(server):
    server.responses = [refusal(400, "Input should be 'low', 'medium' or 'high': reasoning_effort"), GOOD]
    RemoteModel(server.url, "Qwen3.5-9B").generate(REQUEST)
    first, second = server.bodies
    assert (first["reasoning_effort"], "reasoning_effort" in second) == ("none", False)
    assert second["chat_template_kwargs"] == {"enable_thinking": False}
    assert second["response_format"] == first["response_format"]


def test_lm_studios_json_is_found_among_the_thinking(server):
    server.responses = [replying(content="", reasoning_content=JSON)]
    server.models = ["qwen3.5-9b", "text-embedding-nomic-embed-text-v1.5"]
    assert RemoteModel(server.url).generate(REQUEST).text == JSON


@pytest.mark.parametrize(
    "response",
    [
        refusal(400, "Cannot truncate prompt with n_keep (11378) >= n_ctx (4096)"),
        events({"error": {"message": "The number of tokens to keep is greater than the context length."}}),
        replying("stop", {"prompt_tokens": 2048, "completion_tokens": 9}, content=JSON),
        replying("length", {"prompt_tokens": 4090, "completion_tokens": 6}, content=JSON[:9]),
    ],
)
def test_a_prompt_that_is_refused_cut_or_leaves_no_room_is_an_overflow(server, response):
    server.responses = [response]
    with pytest.raises(ContextOverflowError):
        RemoteModel(server.url, "m").generate(asking("word " * 4000))


def test_azure_keeps_the_schema_without_its_bounds(server):
    refused = refusal(400, "Invalid schema for response_format 'verify': 'maxLength' is not permitted.")
    server.responses = [lambda body: refused if "maxLength" in json.dumps(body) else GOOD]
    model = RemoteModel(server.url, "m")
    model.generate(REQUEST)
    model.generate(REQUEST)
    assert [body["response_format"]["type"] for body in server.bodies] == ["json_schema"] * 3


@pytest.mark.parametrize(
    "said",
    [
        "At most 2 image(s) may be provided in one prompt.",
        "Exceeded maximum number of images (2) allowed in the request.",
        "Too many images in request. Max is 2",
        "Too many images in request: 3 > 2",
    ],
)
def test_a_limit_on_pictures_keeps_the_photo_and_the_largest(server, said):
    server.responses = [refusal(400, said), GOOD]
    reply = RemoteModel(server.url, "m").generate(asking(picture(64), picture(32, None), picture(96)))
    assert [part["type"] for part in server.bodies[1]["messages"][0]["content"]] == ["text", "image_url", "image_url"]
    assert reply.visual_tokens == 1 + 9


def test_a_stream_is_joined_and_a_refused_one_is_done_without(server):
    pieces = [{"choices": [{"delta": {"content": piece}}]} for piece in (JSON[:5], JSON[5:])]
    server.responses = [events(*pieces, {"choices": [], "usage": {"prompt_tokens": 12, "completion_tokens": 3}})]
    model = RemoteModel(server.url, "m")
    assert ((reply := model.generate(REQUEST)).text, reply.prompt_tokens, reply.output_tokens) == (JSON, 12, 3)
    server.responses = [refusal(400, "Your organization must be verified to stream this model."), GOOD]
    assert model.generate(REQUEST).text == JSON
    assert (server.bodies[-1]["stream"], "stream_options" in server.bodies[-1]) == (False, False)


def test_a_null_message_is_an_empty_reply(server):
    server.responses = [(200, {"choices": [{"message": None}]})]
    assert RemoteModel(server.url, "m").generate(REQUEST).text == ""


def test_files_follow_no_redirect(server):
    with MockServer() as other:
        other.responses = [completion("taken")]
        server.responses = [(307, {}, {"Location": f"{other.url}/chat/completions"})]
        with pytest.raises(ModelError, match="elsewhere"):
            RemoteModel(server.url, "m").generate(REQUEST)
    assert other.bodies == []


@pytest.mark.parametrize(
    ("host", "path", "key"),
    [
        ("api.anthropic.com", "/v1", "ANTHROPIC"),
        ("generativelanguage.googleapis.com", "/v1beta/openai", "GEMINI"),
        ("firm.openai.azure.com", "/openai/v1", "none"),
        ("api.anthropic.com.example", "/v1", "none"),
    ],
)
def test_a_providers_address_is_completed_and_gets_its_own_key_alone(monkeypatch, host, path, key):
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", provider)
    endpoint = Endpoint(f"https://{host}", 1, 0)  # This makes no request.
    assert (endpoint.url, endpoint.key()) == (f"https://{host}{path}", key)
