"""The tree of files, their states, and uploads into folders or in place of another file."""

import pytest

from seecite.index.ingest.sync import Progress
from seecite.serve.indexing import IndexingQueue
from seecite.serve.workspace import sources
from tests.disks import on_disk, posix_only
from tests.files import write_pdf
from tests.serving import serving, until


@pytest.fixture
def firms(library, folder, tmp_path):
    for name, text in {"acme/contract.md": "walrus", "birch/contract.md": "otter", "rent.md": "rent 950"}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        yield site


def outline(rows):
    return [" " * row["depth"] + row.get("name", "…") for row in rows]


def row_of(site, name):
    return next(row for row in site.rows(words=name) if row["name"] == name)


def test_namesakes_are_told_apart_and_a_folder_can_be_filtered_by_and_chosen(firms):
    assert outline(firms.rows()) == ["files", " acme", " birch", " rent.md"]
    assert outline(firms.rows(words="BIRCH contr")) == ["files", " birch", "  contract.md"]
    acme = row_of(firms, "acme")["id"]
    assert outline(firms.rows(toggled=[acme])) == ["files", " acme", "  contract.md", " birch", " rent.md"]
    found = firms.json("/api/workspace/search", {"query": "walrus otter", "within": [acme]})["results"]
    assert [(each["place"]["folder"], each["text"]) for each in found] == [("files/acme", "walrus")]


def test_a_long_folder_is_sent_a_part_at_a_time_in_the_order_asked_for(firms, folder, monkeypatch):
    monkeypatch.setattr(sources, "ROWS_AT_ONCE", 4)
    for number in (10, 9):
        (folder / f"{number}.txt").write_text("heron " * number)
    firms.library.add(folder)
    *rows, more = firms.rows()
    assert (outline(rows)[3:], more["files"]) == ([" 9.txt", " 10.txt"], 1)
    assert outline(firms.rows(more={more["id"]: 1}, order="largest"))[3:] == [" 10.txt", " 9.txt", " rent.md"]


def test_a_file_that_is_edited_or_moved_says_so_until_it_is_read_again(firms, folder):
    (folder / "rent.md").write_text("rent 990")
    (folder / "acme" / "contract.md").rename(folder / "acme" / "deal.md")
    states = {row["name"]: row["state"] for row in firms.rows(only_problems=True) if "state" in row}
    assert states == {"contract.md": "missing", "rent.md": "changed"}
    refusal = firms.json(f"/api/workspace/documents/{firms.id_of('rent.md')}/pages/1")["error"]["message"]
    assert "rent.md cannot be shown. It has changed" in refusal
    assert firms.status("/api/workspace/refresh", {}) == 202
    firms.settle()
    assert firms.rows(only_problems=True) == [] and row_of(firms, "deal.md")["state"] == "ready"
    assert "990" in firms.texts("rent")


def test_a_locked_file_is_unlocked_and_its_password_is_not_kept(firms, tmp_path):
    firms.upload("pay.pdf", write_pdf(tmp_path / "made.pdf", "The narwhal's pay", password="qzxsesameq").read_bytes())

    def tried(password):
        firms.status(f"/api/workspace/documents/{firms.id_of('pay.pdf')}/read", {"password": password})
        assert password.encode() not in on_disk(firms.library)
        firms.settle()
        return row_of(firms, "pay.pdf")

    assert "--password" not in str(locked := row_of(firms, "pay.pdf")) and locked["state"] == "locked"
    assert tried("qzxwrongq")["cure"] == "That password did not open it."
    assert tried("qzxsesameq")["state"] == "ready" and "narwhal" in firms.texts("narwhal")


def test_an_upload_replaces_only_when_it_asks_to_and_never_a_users_own_file(firms, folder, tmp_path):
    arrivals = [{"name": name, "size": size} for name, size in [("rent.md", 8), ("a.exe", 8), ("b.md", 0), ("c.md", 8)]]
    clash, unreadable, empty, plain = firms.json("/api/workspace/arrivals", arrivals)
    assert ".exe files" in unreadable["refusal"] and "empty" in empty["refusal"] and plain == {}
    first = firms.upload(f"rent.md&replace={clash['namesake']['id']}", b"rent 960")
    assert firms.upload(f"rent.md&replace={first['id']}", b"rent 970") == first
    assert firms.upload("rent.md", b"rent 980")["name"] == "rent (2).md"
    assert sorted(hit["text"] for hit in firms.json("/api/search", {"query": "rent", "k": 2})) == [
        "rent 970",
        "rent 980",
    ]
    assert "950" not in firms.texts("rent") and (folder / "rent.md").read_text() == "rent 950"


def test_a_folder_is_uploaded_with_its_structure_and_removed_whole(firms, tmp_path):
    firms.upload("What%20next%3F.md&folder=plans&folder=2027", b"heron")
    assert outline(firms.rows(words="next"))[:3] == ["Uploads", " plans", "  2027"]
    for name in ("plans", "acme"):
        assert firms.status(f"/api/workspace/folders/{row_of(firms, name)['id']}", method="DELETE") == 204
    assert firms.names() == ["contract.md", "rent.md"] and list((tmp_path / "uploads").iterdir()) == []
    assert (tmp_path / "files" / "acme" / "contract.md").exists()


@posix_only
@pytest.mark.parametrize("name", ["..", "%2Ftmp", "a%2Fb", ".git", "", "link", "link&folder=deeper"])
def test_an_uploads_folders_cannot_lead_out_of_the_uploads(site, tmp_path, folder, name):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads" / "link").symlink_to(folder)
    assert site.status(f"/api/documents?name=a.txt&folder={name}", b"walrus") == 400
    assert list(tmp_path.rglob("a.txt")) == []


def test_a_shut_folder_tells_of_the_files_in_it_that_were_not_read(firms, folder):
    (folder / "acme" / "torn.pdf").write_text("not a PDF")
    firms.library.add(folder)
    assert {row["name"]: row["unread"] for row in firms.rows() if row["depth"] and "unread" in row} == {
        "acme": 1,
        "birch": 0,
    }


def test_the_bar_neither_falls_nor_fills_while_files_keep_arriving(library, folder, monkeypatch):
    library.create()
    queue, shares = IndexingQueue(library), []
    paths = [folder / f"{number}.txt" for number in range(3)]

    def add(*present, on_progress, **options):
        for done in (1, 2):
            on_progress(Progress(present[0], done, 2))
            shares.append(queue.share_done)
        arrive()

    def arrive():
        if paths:
            paths[-1].touch()
            queue.add(str(paths.pop()))

    monkeypatch.setattr(library, "add", add)
    arrive()
    until(lambda: len(shares) == 6)
    queue.stop()
    assert shares == sorted(shares) and 0 < shares[0] < shares[2] < shares[4] < 1
