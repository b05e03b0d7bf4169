"""A served library under any mix of edits, moves, removals, uploads, restarts and folders that are out of reach."""

import re
import shutil
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import lancedb
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from seecite import Library
from tests.disks import barred, on_disk, posix_only
from tests.doubles import SUPPORTED, ScriptedModel, draft
from tests.serving import serving

SECRET = re.compile(r"qzx\d+q")
name = st.sampled_from(["a.txt", "b.md", "sub/a.txt", "sub/c.txt"])
one_of_them = st.integers(0, 9)


class ServedLibrary(RuleBasedStateMachine):
    """Each text that is ever written has a word of its own, by which it is traced. Uploads land among the files."""

    def __init__(self):
        super().__init__()
        self.cleanup, self.running, self.numbers = ExitStack(), ExitStack(), count(100)
        self.home = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.folder = self.home / "files"
        self.owned, self.indexed = {}, {}
        """By path: the user's files with their stamps, and the text that the library should hold."""
        for each in ("a.txt", "sub/c.txt"):
            self.write(each)
        self.restart()
        self.index()

    def teardown(self):
        self.running.close()
        self.cleanup.close()

    def new_text(self):
        return f"walrus qzx{next(self.numbers)}q"

    def own(self, path):
        self.owned[path] = path.read_text(), path.stat().st_mtime_ns, path.stat().st_mode

    def pick(self, number):
        return sorted(self.indexed)[number % len(self.indexed)]

    @rule(name=name)
    def write(self, name):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.new_text())
        self.own(path)

    @rule(old=name, new=name)
    def move(self, old, new):
        if self.owned.pop(self.folder / old, None):
            (self.folder / new).parent.mkdir(exist_ok=True)
            self.own((self.folder / old).replace(self.folder / new))

    @rule(name=st.sampled_from(["a.txt", "b.md", "sub"]))
    def delete(self, name):
        if (path := self.folder / name).exists():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.owned = {own: stamp for own, stamp in self.owned.items() if not own.is_relative_to(path)}

    @rule()
    def index(self):
        Library(self.home / "library").add(self.folder)
        self.indexed = {path: path.read_text() for path in self.folder.rglob("*.*")}

    @rule(name=st.sampled_from(["a.txt", "up.txt"]))
    def upload(self, name):
        text = self.new_text()
        self.indexed[self.folder / self.site.upload(name, text.encode())["name"]] = text

    @precondition(lambda self: self.indexed)
    @rule(number=one_of_them, by_server=st.booleans())
    def remove(self, number, by_server):
        del self.indexed[path := self.pick(number)]
        if by_server:
            (document,) = (each["id"] for each in self.site.json("/api/documents") if each["path"] == str(path))
            assert self.site.status(f"/api/documents/{document}", method="DELETE") == 204
            assert path in self.owned or not path.exists()
        else:
            Library(self.home / "library").remove(path)

    @rule()
    def ask(self):
        reading = {"evidence": [{"source": 1, "finding": "A walrus", "quote": "walrus"}]}
        self.site.model = ScriptedModel(
            read=reading, plan={"action": "answer"}, answer=draft("walrus"), verify=SUPPORTED
        )
        assert self.site.status("/api/ask", {"question": "Which animal?"}) == 200
        self.site.library.map(model=self.site.model)

    @rule()
    def restart(self):
        self.running.close()
        self.site = self.running.enter_context(serving(Library(self.home / "library"), self.folder))

    @precondition(lambda self: self.indexed)
    @rule(how=st.sampled_from(["unmounted", "barred"]))
    def index_while_out_of_reach(self, how):
        if how == "barred":
            with barred(self.folder):
                assert Library(self.home / "library").add(self.folder).removed == []
            return
        self.folder.rename(away := self.home / "away")
        self.folder.mkdir()
        assert Library(self.home / "library").add(self.folder).removed == []
        away.replace(self.folder)

    @invariant()
    def the_users_files_are_untouched(self):
        assert {p: (p.read_text(), p.stat().st_mtime_ns, p.stat().st_mode) for p in self.owned} == self.owned

    @invariant()
    def no_removed_text_is_on_disk(self):
        held = set(SECRET.findall(" ".join(self.indexed.values())))
        assert set(SECRET.findall(on_disk(self.site.library).decode("latin-1"))) <= held
        # The table is compressed, so every version of it is also read.
        table = lancedb.connect(self.home / "library").open_table("content")
        for version in table.list_versions():
            table.checkout(version["version"])
            assert set(SECRET.findall(str(table.to_arrow()["text"].to_pylist()))) <= held

    @invariant()
    def only_current_text_is_served_as_a_fresh_build_would(self):
        current = {path: text for path, text in self.indexed.items() if path.exists() and path.read_text() == text}
        past = [self.site.json(f"/api/answers/{each['id']}") for each in self.site.json("/api/answers")]
        assert set(SECRET.findall(f"{past} {self.site.json('/api/map')}")) <= set(SECRET.findall(str(current)))
        hits = self.site.json("/api/search", {"query": "walrus", "k": 50})
        assert {Path(hit["source"]["path"]): hit["text"] for hit in hits} == current
        if current and current == self.indexed and current != vars(self).get("compared"):
            with tempfile.TemporaryDirectory() as elsewhere:
                (fresh := Library(elsewhere)).add(*current)
                expected = [(hit.text, round(hit.score, 3)) for hit in fresh.search("walrus", k=50)]
            assert [(hit["text"], round(hit["score"], 3)) for hit in hits] == expected
            self.compared = current


TestServedLibrary = pytest.mark.slow(posix_only(ServedLibrary.TestCase))
TestServedLibrary.settings = settings(max_examples=4, stateful_step_count=16)
