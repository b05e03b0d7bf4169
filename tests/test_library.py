import os
import shutil

import pytest

from seecite import Library, SeeciteError
from seecite.core import settings
from seecite.core.errors import LibraryError, MissingPathError, UsageError
from seecite.index.storage import rows
from seecite.index.storage.locking import sole_writer
from tests.doubles import HashingEncoder, names
from tests.files import write_pdf


def texts(library, query):
    return " ".join(hit.text for hit in library.search(query, k=20))


def test_a_second_run_redoes_only_what_changed(library, folder):
    for name in ("kept", "edited", "deleted", "touched"):
        (folder / f"{name}.txt").write_text(f"{name} says 41")
    assert len(library.add(folder).added) == 4
    (folder / "edited.txt").write_text("edited says 42")
    (folder / "deleted.txt").unlink()
    (folder / "touched.txt").touch()
    (folder / "new.txt").write_text("new says 43")
    HashingEncoder.encoded.clear()

    report = library.add(folder)

    assert (names(report.added), names(report.updated), names(report.removed)) == (
        ["new.txt"],
        ["edited.txt"],
        ["deleted.txt"],
    )
    assert names(report.unchanged) == ["kept.txt", "touched.txt"]
    assert sorted(HashingEncoder.encoded) == ["edited says 42", "new says 43"]
    assert sorted(hit.text for hit in library.search("says")) == [
        "edited says 42",
        "kept says 41",
        "new says 43",
        "touched says 41",
    ]


def test_an_edit_that_keeps_size_and_date_is_noticed(library, folder):
    path = folder / "a.txt"
    path.write_text("it is 41")
    library.add(folder)
    before = path.stat()
    path.write_text("it is 42")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.search("41") == []
    assert library.status().stale == [str(path)]
    assert library.add(folder).updated == [str(path)]


def test_unreadable_files_are_listed_and_the_rest_indexed(library, folder):
    write_pdf(folder / "good.pdf", "walrus")
    write_pdf(folder / "locked.pdf", "narwhal", password="open")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "empty.pdf").touch()
    (folder / "fake.png").write_text("not a picture")
    (folder / "binary.txt").write_bytes(bytes(range(256)))
    (folder / "archive.rar").write_bytes(b"PK")

    report = library.add(folder)

    assert names(report.added) == ["good.pdf"]
    causes = {
        "binary.txt": "not text",
        "broken.pdf": "damaged",
        "empty.pdf": "empty",
        "fake.png": "not a picture",
        "locked.pdf": "password",
    }
    assert names(report.failed) == list(causes)
    assert all(cause in failure.reason for failure in report.failed for cause in [causes[names([failure])[0]]])
    assert names(report.skipped) == ["archive.rar"]
    assert set(library.status().failed) == set(report.failed)
    assert names(library.add(folder, passwords=["open"]).added) == ["locked.pdf"]
    assert names(library.add(folder).unchanged) == ["good.pdf", "locked.pdf"]


def test_a_file_that_breaks_loses_its_old_content(library, folder):
    write_pdf(folder / "a.pdf", "walrus")
    library.add(folder)
    (folder / "a.pdf").write_bytes(b"ruined")
    assert names(library.add(folder).failed) == ["a.pdf"]
    assert library.search("walrus") == []


def test_files_of_one_name_stay_apart(library, folder):
    for name in ("a", "it's b"):
        (folder / name).mkdir()
        write_pdf(folder / name / "report.pdf", f"animal {'walrus' if name == 'a' else 'narwhal'}")
    library.add(folder)
    assert library.search("narwhal")[0].source.path == str(folder / "it's b" / "report.pdf")
    assert library.remove(folder / "it's b") == [str(folder / "it's b" / "report.pdf")]
    assert "narwhal" not in texts(library, "narwhal")
    assert "walrus" in texts(library, "walrus")


def test_a_missing_folder_wipes_nothing(library, folder):
    (folder / "a.txt").write_text("walrus")
    library.add(folder)
    folder.rename(folder.with_name("away"))
    with pytest.raises(MissingPathError, match="no file or folder"):
        library.add(folder)
    assert texts(library, "walrus") == "walrus"


def test_adding_one_folder_leaves_its_namesake_alone(library, folder):
    for name in ("notes", "notes-old"):
        (folder / name).mkdir()
        (folder / name / "a.txt").write_text(name)
    library.add(folder)
    (folder / "notes-old" / "a.txt").unlink()
    assert library.add(folder / "notes").removed == []


def test_hidden_files_the_library_and_outside_links_are_passed_over(folder, tmp_path):
    (folder / ".git").mkdir()
    for path in (folder / ".git" / "a.txt", folder / "~$lock.txt", folder / "real.txt", tmp_path / "outside.txt"):
        path.write_text("words")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    library = Library(folder / "inside.library")
    library.add(folder)
    report = library.add(folder)
    assert (names(report.unchanged), report.added, names(report.skipped)) == (["real.txt"], [], ["link.txt"])


def test_only_add_creates_a_library(tmp_path):
    library = Library(tmp_path / "none")
    for action in (
        lambda: library.search("x"),
        lambda: library.ask("x"),
        library.status,
        lambda: library.add(tmp_path / "gone"),
    ):
        with pytest.raises(SeeciteError):
            action()
    assert not (tmp_path / "none").exists()


def test_a_library_keeps_its_encoders_and_refuses_others(folder, tmp_path):
    (folder / "a.txt").write_text("walrus")
    Library(tmp_path / "lib", text_encoder="first").add(folder)
    status = Library(tmp_path / "lib").status()
    assert (status.format_version, status.text_encoder) == (rows.FORMAT_VERSION, "first")
    assert Library(tmp_path / "lib").search("walrus")
    with pytest.raises(LibraryError, match=r"built with the text_encoder first.*seecite index"):
        Library(tmp_path / "lib", text_encoder="second").search("walrus")


def test_a_newer_format_is_refused(library, folder, monkeypatch):
    library.add(folder)
    monkeypatch.setattr(rows, "FORMAT_VERSION", 0)
    with pytest.raises(LibraryError, match="newer"):
        Library(library.location).status()


def test_a_library_can_be_moved(report, tmp_path):
    shutil.move(report.location, tmp_path / "moved")
    assert Library(tmp_path / "moved").search("punctures")[0].source.page == 2


def test_an_open_library_sees_another_writers_work(report, folder):
    report.search("walrus")
    (folder / "a.txt").write_text("walrus")
    Library(report.location).add(folder)
    assert report.search("walrus")[0].text == "walrus"


def test_a_second_writer_is_told(report, folder):
    with sole_writer(report.location), pytest.raises(LibraryError, match="Another process"):
        report.add(folder)


def test_progress_runs_up_to_its_total(library, folder):
    write_pdf(folder / "a.pdf", "one", "two", "three")
    seen = []
    library.add(folder, on_progress=seen.append)
    assert [(progress.done, progress.total) for progress in seen] == [(0, 3), (1, 3), (2, 3), (3, 3), (3, 3)]


def test_settings_come_from_arguments_then_variables_then_the_users_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text('model = "file"\nadapter = "file"\nprompts = "file"')
    (tmp_path / ".env").write_text("SEECITE_BASE_URL=http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "user_config_path", lambda app: tmp_path)
    monkeypatch.setenv("SEECITE_MODEL", "variable")
    monkeypatch.setenv("SEECITE_ADAPTER", "variable")
    chosen = Library(model="argument").settings
    assert (chosen.model, chosen.adapter, chosen.prompts, chosen.base_url) == ("argument", "variable", "file", None)
    with pytest.raises(UsageError, match="SEECITE_PROFILE"):
        Library(profile="wild")
