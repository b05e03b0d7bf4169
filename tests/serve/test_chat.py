import json

import openai
import pytest

from seecite import Reply, Request, Source
from seecite.agent.trace import Text
from seecite.models.formats import Phrase
from seecite.models.protocol import Message
from tests.answers import answer_of, not_found, passage_of
from tests.doubles import ScriptedModel

PAGE = Source("/files/watch.pdf", 4)


@pytest.fixture
def chat(site):
    client = openai.OpenAI(base_url=f"{site.url}/v1", api_key="none", max_retries=0)

    def say(*turns, system=None):
        messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
        messages[:0] = [{"role": "system", "content": system}] * bool(system)
        whole = client.chat.completions.create(model="seecite", messages=messages).choices[0].message.content
        chunks = client.chat.completions.create(model="seecite", messages=messages, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole
        return whole

    return say


def test_a_passage_is_quoted_under_its_heading_and_its_caveat_follows(chat, site):
    passage = passage_of("1. Plug it in.\n2. Charge it.", PAGE, "Charge", heading="Power", caveats=["One was skipped."])
    site.library.ask = lambda **request: passage
    assert chat("how do i charge it") == (
        "*No direct answer, but this passage may hold it:*\n\n> **Power**\n> \n> 1. Plug it in.  \n> 2. **Charge** it."
        "\n\n---\n**Note:** One was skipped.\n\n[1] watch.pdf, page 4"
    )
    site.library.ask = lambda **request: not_found()
    assert chat("who won") == "Not in these files."


def test_checked_text_streams_and_is_not_sent_twice(chat, site):
    def ask(on_event, **request):
        for piece in ("- One!", "[x](y)\n-", "- two"):
            on_event(Text(piece))
        return answer_of("- One![x](y)\n-- two", PAGE, "One")

    site.library.ask = ask
    assert chat("Which?").count("One") == 2
    request = {"messages": [{"role": "user", "content": "Which?"}], "stream": True}
    with site.open("/v1/chat/completions", request) as response:
        assert b'"content": "- One"}' in response.read()


def test_only_the_reply_itself_goes_into_the_history(chat, site):
    asked = []
    site.library.ask = lambda **request: asked.append(request) or answer_of("5 * 2", PAGE, "Five", explanation="Why")
    chat("How many?", chat("How many?"), "And then?")
    assert asked[-1]["history"] == [("How many?", "5 * 2")]


@pytest.mark.parametrize(("field", "value"), [("title", "What is the rent?"), ("tags", []), ("follow_ups", [])])
def test_a_front_ends_chore_runs_no_agent(chat, site, field, value):
    history = f'<chat_history>\nUSER: What is the rent?\nASSISTANT: {{"title": 1}} {"long " * 2000}\n</chat_history>'
    reply = chat(
        f'### Task:\nDo a chore.\n### Output:\nJSON format: {{ "{field}": "…" }}\n### Chat History:\n{history}'
    )
    assert (json.loads(reply), site.model.all_requests) == ({field: value}, [])


def test_a_system_prompt_reaches_the_model_but_not_its_checks_or_else_the_reply_says_so(chat, site):
    def ask(model=None, **request):
        for purpose in ("answer", "verify") if model else ():
            model.generate(Request(purpose, (Message("user", ("Why?",)),), Phrase(), 9))
        return not_found()

    site.library.ask, site.model = ask, ScriptedModel(answer=Reply("a"), verify=Reply("b"))
    assert "Note" not in chat("Why?", system="Reply in French.")
    assert ["in French" in request.text for request in site.model.all_requests[:2]] == [True, False]
    site.model = ScriptedModel(profile="guided")
    assert "system prompt is not followed" in chat("Why?", system="Reply in French.")
