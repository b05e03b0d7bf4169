import base64
import json
from pathlib import Path

import pytest

from seecite.core.errors import UnreadableError
from seecite.readers.kinds import format_of, kind_of, why_unsupported
from tests.readers.reading import place_of, png, reading, tables_of, text_in

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "hunter2" * 9 + "\nhunter2==\n-----END RSA PRIVATE KEY-----"


def test_code_keeps_its_spacing(folder):
    code = "def fare(age):\n\n    password = ask()\n    return 4"
    assert text_in(folder / "a.py", code) == code


def test_json_shows_the_letters_that_it_spells_as_codes(folder):
    items, _ = reading(folder / "a.json", json.dumps({"path": "C:\\u0041", "town": "Zürich 🚲"}, indent=2))
    assert place_of('"town": "Zürich 🚲"', items).lines == (3, 3)
    assert r"C:\\u0041" in items[0].text


def test_flat_json_lines_are_a_table_and_others_are_text(folder):
    items, _ = reading(folder / "a.jsonl", '{"town": "Quay", "fare": 4.50}\n\n{"town": "Bay", "open": true}\n')
    (table,) = tables_of(items)
    assert table.header.cells == ["town", "fare", "open"]
    assert [row.cells for row in table.rows] == [["Quay", "4.50", ""], ["Bay", "", "true"]]
    assert place_of("Bay", items).lines == (3, 3)
    assert text_in(folder / "b.jsonl", '{"a": [1]}') == '{"a": [1]}'


def test_xml_is_fields_and_no_entity_is_fetched(folder, tmp_path):
    (tmp_path / "private.txt").write_text("walrus")
    xml = f"""<!DOCTYPE bill [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>
        <bill><seller><name>Smith &amp; Sons</name></seller>
        <total currency="EUR">450</total><note>&x;</note></bill>"""
    items, _ = reading(folder / "a.xml", xml)
    assert items[0].text.startswith("seller name: Smith & Sons\nbill total: 450 (currency: EUR)")
    assert place_of("450", items).lines == (3, 3) and "walrus" not in items[0].text
    assert text_in(folder / "broken.xml", "<a>450") == "<a>450"


def test_a_notebook_has_its_text_code_tables_and_pictures(folder):
    outputs = [
        {"text": ["\x1b[32mdone\x1b[0m\n"]},
        {"data": {"text/html": "<table><tr><th>Town<th>Bikes<tr><td>Quay<td>4</table>", "text/plain": "frame"}},
        {"data": {"image/png": base64.b64encode(png("Platform nine").read()).decode()}},
    ]
    cells = [{"cell_type": "markdown", "source": ["# Fleet"]}, {"source": "count()", "outputs": outputs}]
    (picture, item), info = reading(folder / "a.ipynb", json.dumps({"cells": cells}), words_only=False)
    assert item.text == "Fleet\ncount()\ndone\nTown | Bikes\nQuay | 4"
    assert (picture.text, item.embeds, item.source.lines, info.title) == ("Platform nine", ("#0",), None, "Fleet")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", KEY),
        ("a.json", json.dumps({"private_key": KEY, "client_secret": 'hunter2"hunter2'})),
        ("a.yaml", "db:\n  password: hunter2\n  url: postgres://app:hunter2@db/main"),
        ("a.py", "API_KEY = 'hunter2'"),
        ("a.sh", "export AWS_SECRET_ACCESS_KEY=hunter2"),
        ("a.log", "GET /?access_token=hunter2 Authorization: Bearer hunter2hunter2hunter2"),
        ("a.xml", "<db><password>hunter2</password></db>"),
    ],
)
def test_secrets_are_left_out_and_lines_keep_their_numbers(folder, name, content):
    items, _ = reading(folder / name, f"{content}\nlast")
    assert not any("hunter2" in item.text for item in items)
    assert place_of("last", items).lines[0] == content.count("\n") + 2


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("credentials.json", "keys or passwords"),
        ("client_secret_12.json", "keys or passwords"),
        ("package-lock.json", "lock file"),
        ("app.min.js", "minified"),
        ("server.pem", "does not read"),
        ("id_rsa", "does not read"),
    ],
)
def test_keys_and_junk_are_passed_over_by_name(name, reason):
    assert format_of(Path(name)) is None
    assert reason in why_unsupported(Path(name))


def test_a_name_without_a_plain_suffix_may_still_say_its_kind():
    names = ["README", "Makefile", "app.log.2", "Trade secrets.docx"]
    assert [kind_of(Path(name)) for name in names] == ["text", "code", "data", "document"]


@pytest.mark.parametrize(
    ("name", "content", "cause"), [("a.js", "a=1;" * 5000, "minified"), ("a.ts", bytes(range(256)), "binary")]
)
def test_bundles_and_binary_data_are_refused_by_content(folder, name, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        reading(folder / name, content)
