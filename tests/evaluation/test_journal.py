import os

import pytest

from seecite.core.errors import UsageError
from seecite.core.keys import key_of
from seecite.evaluation.journal import Journal
from seecite.models.protocol import Reply

ONE, TWO = key_of(1), key_of(2)


@pytest.mark.parametrize("lost", [1, 9, 10_000])
def test_a_journal_goes_on_from_wherever_a_kill_cut_it(tmp_path, lost):
    journal = Journal(path := tmp_path / "replies.jsonl", Reply)
    journal.put(ONE, Reply("one"))
    first = path.stat().st_size
    journal.put(TWO, Reply("two"))
    path.write_bytes(path.read_bytes()[: max(path.stat().st_size - lost, first + 3)])
    resumed = Journal(path, Reply)
    assert (resumed.get(ONE).text, bool(resumed.get(TWO))) == ("one", lost == 1)
    resumed.put(key_of(3), Reply("three"))
    assert Journal(path, Reply).get(key_of(3)).text == "three"
    assert len(path.read_text().splitlines()) == 2 + (lost == 1)


@pytest.mark.parametrize("content", ["my notes", '{"score": 1}\n', '{"key":"mine"}', '{"key":"mine"}\n{"ke'])
def test_someone_elses_file_is_left_as_it_is(tmp_path, content):
    (path := tmp_path / "results.jsonl").write_text(content)
    with pytest.raises(UsageError, match="not from an earlier run"):
        Journal(path, Reply)
    assert path.read_text() == content


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_only_what_is_created_is_made_private(tmp_path):
    tmp_path.chmod(0o755)
    Journal(path := tmp_path / "seecite-eval" / "set" / "results.jsonl", Reply)
    assert [each.stat().st_mode & 0o777 for each in (path, *path.parents[:3])] == [0o600, 0o700, 0o700, 0o755]
