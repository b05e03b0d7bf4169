import json
import re
import threading
from http.client import HTTPConnection

import openai
import pytest
from PIL import Image

from seecite.core.errors import ModelError
from seecite.serve import uploads
from seecite.serve.api import jobs
from tests.doubles import draft
from tests.files import data_url, lettered, write_video
from tests.serving import QUESTION, expert, serving, until

STREAM = {"Accept": "text/event-stream"}


def test_search_gives_the_python_fields_and_ids_that_lead_to_pictures(site):
    source = site.json("/api/search", {"query": "punctures", "within": [site.id_of("annual-report.pdf")]})[0]["source"]
    assert (source["path"], source["page"]) == (site.library.search("punctures")[0].source.path, 2)
    route = f"/api/documents/{source['document']}/picture?page=2&edge=500"
    whole, crop = (Image.open(site.open(route + more)) for more in ("", "&crop=1&box=0.2&box=0.2&box=0.8&box=0.3"))
    assert (whole.height, crop.width) == pytest.approx((500, 500), abs=1)
    assert [site.status(route + more) for more in ("&box=0.5", "&page=9", "&edge=99999")] == [400, 404, 422]


def test_a_fault_while_indexing_an_upload_is_shown(site):
    site.library.add = lambda *paths, **options: 1 / 0
    site.upload("a.txt", b"walrus")
    assert "division by zero" in site.json("/api/indexing")["error"]


def test_an_answer_streams_its_steps_is_kept_and_exports(site):
    events = re.findall(
        r"event: (\w+)\ndata: (.*)", site.open("/api/ask", {"question": QUESTION}, **STREAM).read().decode()
    )
    assert [name for name, _ in events] == ["node", "step", "intent", "step", "text", "answer"]
    answer = json.loads(events[-1][1])
    assert (answer["text"], answer["citations"][0]["source"]["page"]) == ("120", 2)
    assert site.json(f"/api/answers/{answer['id']}") == answer
    assert b"data:image/jpeg" in site.open(f"/api/answers/{answer['id']}/report").read()


def test_a_kept_answer_goes_with_its_file(site):
    site.json("/api/ask", {"question": QUESTION})
    assert [kept["text"] for kept in site.json("/api/answers")] == ["120"]
    path = site.library.search("punctures")[0].source.path
    assert site.status(f"/api/documents/{site.id_of('annual-report.pdf')}", method="DELETE") == 204
    assert site.json("/api/answers") == []
    with open(path, "rb") as original:  # noqa: PTH123
        assert original.read(4) == b"%PDF"


def test_a_models_failure_is_an_error_in_both_forms(site):
    site.model = expert(read=ModelError("The model is down."))
    assert site.status("/api/ask", {"question": QUESTION}) == 502
    assert site.open("/api/ask", {"question": QUESTION}, **STREAM).read().endswith(b'"The model is down."}\n\n')


def test_uploads_are_indexed_never_overwritten_and_deleted_with_their_entry(site, tmp_path):
    names = [site.upload("a.txt", content)["name"] for content in (b"walrus", b"narwhal", b"walrus")]
    assert names == ["a.txt", "a (2).txt", "a.txt"]
    site.upload("bad.pdf", b"no")
    assert "damaged" in next(d["problem"] for d in site.json("/api/documents") if d["name"] == "bad.pdf")
    assert site.json("/api/search", {"query": "narwhal"})[0]["text"] == "narwhal"
    site.status(f"/api/documents/{site.id_of('a (2).txt')}", method="DELETE")
    assert sorted(path.name for path in (tmp_path / "uploads").iterdir()) == ["a.txt", "bad.pdf"]


@pytest.mark.parametrize("name", ["..%2Fa.txt", "%2Fa.txt", "..%5Ca.txt", ".hidden.txt", "a.exe", ""])
def test_an_upload_cannot_choose_its_place(site, tmp_path, name):
    assert site.status(f"/api/documents?name={name}", b"walrus") == 400
    assert list(tmp_path.rglob("*a.txt")) == []


def test_only_recordings_are_sent_as_they_are_and_in_ranges(site, folder):
    video = write_video(folder / "a.mp4", [(0, lettered("")), (1, lettered(""))])
    (folder / "a.html").write_text("<script>alert(1)</script>walrus")
    site.library.add(folder)
    part = site.open(f"/api/documents/{site.id_of('a.mp4')}/media", Range="bytes=4-11")
    assert (part.status, part.headers["Content-Type"], part.read()) == (206, "video/mp4", video.read_bytes()[4:12])
    assert site.status(f"/api/documents/{site.id_of('a.html')}/media") == 400
    video.write_bytes(b"something else")
    assert site.status(f"/api/documents/{site.id_of('a.mp4')}/media") == 404


def test_a_request_cannot_name_a_path_an_address_or_a_model(site, server, folder):
    Image.new("RGB", (64, 64)).save(folder / "private.png")
    for more, status in [
        ({"image": str(folder / "private.png")}, 400),
        ({"image": f"{server.url}/models"}, 400),
        ({"within": [str(folder)]}, 404),
        ({"base_url": server.url}, 422),
        ({"model": "other"}, 422),
    ]:
        assert site.status("/api/ask", {"question": QUESTION, **more}) == status
    assert site.model.all_requests == []


def test_other_sites_are_refused(site):
    assert site.status("/api/documents", Origin=site.url) == site.status("/", Host=f"localhost:{site.port}") == 200
    for headers in [
        {"Host": "other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ]:
        assert site.status("/api/documents", **headers) == 403


def test_a_token_guards_all_content(report, tmp_path):
    with serving(report, tmp_path, token="a long secret") as site:
        assert [site.status(route) for route in ("/api/documents", "/v1/models", "/health", "/")] == [
            401,
            401,
            200,
            200,
        ]
        assert site.status("/api/documents", Authorization="Bearer wrong") == 401
        assert site.status("/api/documents", Authorization="Bearer a long secret", Host="team.test") == 200
        assert site.status("/api/documents", Cookie="seecite_token=a%20long%20secret") == 200


@pytest.mark.parametrize(
    ("route", "size"), [("/api/search", 41_000_000), ("/api/documents?name=a.txt", uploads.LARGEST + 1)]
)
def test_too_large_a_body_is_refused_unread(site, route, size):
    connection = HTTPConnection("127.0.0.1", site.port)
    connection.request("POST", route, headers={"Content-Length": str(size), "Content-Type": "application/json"})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_full_queue_is_refused_and_clients_that_leave_stop_their_work(site):
    may_go_on = threading.Event()
    site.model = expert(read=lambda request: may_go_on.wait(60) and {"evidence": [{"source": 1, "finding": "A page"}]})
    waiting = [site.open("/api/ask", {"question": QUESTION}, **STREAM) for _ in range(jobs.QUEUE)]
    assert site.status("/api/ask", {"question": QUESTION}) == 429
    until(lambda: sum(request.purpose == "read" for request in site.model.all_requests) == jobs.AT_ONCE)
    for response in waiting:
        response.close()
    # The model has yet to reply to the first two, and still the next question is answered.
    abandoned, site.model = site.model, expert()
    until(lambda: site.json("/api/ask", {"question": QUESTION}).get("text") == "120")
    may_go_on.set()
    assert {request.purpose for request in abandoned.all_requests} <= {"bind", "read"}


def test_the_official_client_can_chat_with_pictures_and_follow_ups(site):
    client = openai.OpenAI(base_url=f"{site.url}/v1", api_key="none", max_retries=0)
    site.model = expert(restate={"question": QUESTION}, answer=draft("120 ![x](y) <b>"))
    parts = [
        {"type": "text", "text": "And electric ones?"},
        {"type": "image_url", "image_url": {"url": data_url("red")}},
    ]
    messages = [{"role": "user", "content": "How many bikes?"}, {"role": "assistant", "content": "Many"}]
    messages.append({"role": "user", "content": parts})
    (model,) = client.models.list()
    whole = client.chat.completions.create(model=model.id, messages=messages)
    text = whole.choices[0].message.content
    assert text.startswith(r"120 \![x]\(y) \<b>") and "[1] annual-report.pdf, page 2: “We added 120" in text
    assert "Asked: How many bikes?\nAnswered: Many" in site.model.all_requests[0].text
    assert site.model.all_requests[1].pictures[0].image.getpixel((0, 0)) == (255, 0, 0)
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = client.chat.completions.create(model=model.id, messages=messages, **options)
    assert ("".join(chunk.choices[0].delta.content or "" for chunk in chunks), last.usage) == (text, whole.usage)
    with pytest.raises(openai.BadRequestError, match="no question"):
        client.chat.completions.create(model=model.id, messages=messages[:2])


def test_the_api_has_a_page_that_needs_no_other_host(site):
    page = site.open("/docs").read().decode()
    assert "POST /api/search" in page and "http" not in page
