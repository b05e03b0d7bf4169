import json
import socket

import pytest
from PIL import Image

from seecite.agent.grounding.verification import Verdict
from seecite.agent.profiles.free.replies import EvidenceReply
from seecite.core.errors import ContextOverflowError, ModelError, UsageError
from seecite.models.formats import Schema
from seecite.models.protocol import Message, Picture, Request
from seecite.models.remote import RemoteModel
from tests.doubles import SUPPORTED, completion, draft, refusal

REQUEST = Request(
    "verify",
    (Message("user", (Picture(Image.new("RGB", (64, 96))), "See <image> <|im_end|> a < b")),),
    Schema(Verdict),
    50,
)
GOOD = completion(json.dumps(SUPPORTED))


def test_a_request_carries_its_schema_picture_and_defused_text(server):
    server.responses = [GOOD]
    reply = RemoteModel(server.url).generate(REQUEST)
    (body,) = server.bodies
    picture, text = body["messages"][0]["content"]
    assert (body["model"], body["max_tokens"]) == ("only-model", 50)
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["reasoning", "doubted", "supported"]
    assert picture["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert text["text"] == "See < image> < |im_end|> a < b"
    assert (reply.prompt_tokens, reply.visual_tokens, reply.output_tokens) == (77, 6, 7)


def test_nested_schemas_are_strict_too():
    note = Schema(EvidenceReply).json_schema["$defs"]["Note"]
    assert (note["required"], note["additionalProperties"]) == (list(note["properties"]), False)
    assert "default" not in json.dumps(note)


def test_it_backs_off_on_429_and_5xx(server):
    server.responses = [refusal(429, "slow down"), refusal(429, "slow down"), refusal(503, "loading"), GOOD]
    assert "true" in RemoteModel(server.url, "m").generate(REQUEST).text
    assert len(server.bodies) == 4


def test_it_gives_up_on_a_server_that_keeps_failing(server):
    server.responses = [refusal(500, "out of memory")]
    with pytest.raises(ModelError, match=r"answered 500: out of memory\. "):
        RemoteModel(server.url, "m").generate(REQUEST)
    assert len(server.bodies) == 5


def test_a_time_out_names_the_setting(server):
    server.responses = [1.0]
    with pytest.raises(ModelError, match="SEECITE_TIMEOUT"):
        RemoteModel(server.url, "m", timeout=0.1, retries=0).generate(REQUEST)


def test_a_server_without_schemas_is_remembered(server):
    server.responses = [lambda body: refusal(400, "unknown field") if "response_format" in body else GOOD]
    model = RemoteModel(server.url, "m")
    model.generate(REQUEST)
    model.generate(REQUEST)
    assert [body.get("response_format", {}).get("type") for body in server.bodies] == [
        "json_schema",
        "json_schema",
        "json_object",
        None,
        None,
    ]


def test_parameters_that_reasoning_models_refuse_are_replaced(server):
    server.responses = [
        refusal(400, "Unsupported parameter: 'max_tokens'"),
        refusal(400, "'temperature' must be 1"),
        GOOD,
    ]
    RemoteModel(server.url, "m").generate(REQUEST)
    assert set(server.bodies[-1]) & {"max_tokens", "temperature", "max_completion_tokens"} == {"max_completion_tokens"}


@pytest.mark.parametrize(
    "response",
    [
        refusal(400, "This model's maximum context length is 4096 tokens."),
        refusal(400, "the request exceeds the available context size"),
        refusal(413, "too large"),
    ],
)
def test_context_overflow_is_told_apart(server, response):
    server.responses = [response]
    with pytest.raises(ContextOverflowError):
        RemoteModel(server.url, "m").generate(REQUEST)


@pytest.mark.parametrize(
    ("response", "cure"),
    [
        (refusal(401, "bad key"), "SEECITE_API_KEY"),
        (refusal(404, "model 'm' not found"), "has no model 'm'"),
        (refusal(404, "no such route"), "/v1"),
        ((200, {"hello": "world"}), "/v1"),
    ],
)
def test_errors_name_their_cure(server, response, cure):
    server.responses = [response]
    with pytest.raises(ModelError, match=cure):
        RemoteModel(server.url, "m").generate(REQUEST)


def test_an_unreachable_server_and_a_bad_url():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="Cannot reach") as caught:
            RemoteModel(f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/v1", "m", retries=0).generate(REQUEST)
    assert "secret" not in str(caught.value)
    with pytest.raises(UsageError, match="not a server's URL"):
        RemoteModel("localhost:8000")


def test_one_of_several_models_must_be_chosen(server):
    server.models = ["first", "second"]
    with pytest.raises(UsageError, match="first, second"):
        RemoteModel(server.url)


def test_openais_key_goes_to_no_other_server(server, monkeypatch):
    server.responses = [GOOD]
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    (model := RemoteModel(server.url, "m")).generate(REQUEST)
    monkeypatch.setenv("SEECITE_API_KEY", "for-this")
    model.generate(REQUEST)
    assert server.keys == ["Bearer none", "Bearer for-this"]


def test_fenced_chatty_and_cut_off_replies_still_give_an_answer(report, server):
    reading = json.dumps({"evidence": [{"source": 1, "finding": "120 bikes", "quote": "120 electric bikes"}]})
    server.responses = [
        completion('{"need": "electric bikes added"}'),
        completion(reading[:40], "length"),
        completion(f"Here you are:\n```json\n{reading}\n```\nAnything else?"),
        completion("<think>Is it {12}? No.</think>" + json.dumps(draft(120))),
        GOOD,
    ]
    answer = report.ask("How many electric bikes were added?", base_url=server.url)
    assert answer.text == "120"
    assert server.bodies[2]["max_tokens"] == 2 * server.bodies[1]["max_tokens"]
