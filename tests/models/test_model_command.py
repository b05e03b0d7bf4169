import json

import pytest
from typer.testing import CliRunner

from seecite.cli.app import app
from seecite.core import settings
from tests.doubles import completion, refusal


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "user_config_path", lambda app: tmp_path)
    settings.settings_file().write_text('# Mine\njobs = 2\nadapter = "earlier"\n')
    return settings.settings_file()


def able(body):
    return completion('{"animal": "cat", "legs": 4}' if "response_format" in body else "4729, 8153")


def tried(*arguments):
    result = CliRunner().invoke(app, ["model", "--json", *arguments])
    report = json.loads(result.stdout)
    return result.exit_code, {each["check"]: each["state"] for each in report["findings"] if each["state"] != "ok"}


def test_a_model_that_works_replaces_the_saved_choice_until_a_reset(server, file):
    server.responses = [able]
    assert tried("good", "--base-url", server.url, "--no-save") == (0, {})
    assert "good" not in file.read_text()
    assert tried("good", "--base-url", server.url) == (0, {})
    assert file.read_text() == f'# Mine\njobs = 2\nmodel = "good"\nbase_url = "{server.url}"\n'
    assert tried() == (0, {})
    CliRunner().invoke(app, ["model", "--reset"])
    assert file.read_text() == "# Mine\njobs = 2\n"


@pytest.mark.parametrize(
    ("sign", "response", "expected"),
    [
        ("hello", refusal(401, "bad key"), (1, {"reply": "failed"})),
        ("image_url", refusal(400, "image input is not supported"), (1, {"pictures": "failed"})),
        ("image_url", completion("I see nothing."), (1, {"pictures": "failed"})),
        ("legs", completion("Four."), (1, {"schema": "failed"})),
        ("shelf", refusal(400, "exceeds the available context size"), (0, {"context": "warning"})),
        ("shelf", completion("No code is given."), (0, {"context": "warning"})),
    ],
)
def test_each_fault_is_found_and_a_failure_is_not_saved(server, file, sign, response, expected):
    server.responses = [lambda body: response if sign in json.dumps(body) else able(body)]
    assert tried("--base-url", server.url) == expected
    assert (server.url in file.read_text()) == (expected[0] == 0)
