import numpy as np
import pytest

from seecite.core.errors import UnreadableError
from seecite.readers.media.sound import RATE, windows_in
from seecite.readers.pages.ocr import recognise
from tests.doubles import SUPPORTED, ScriptedModel, draft, names, source_number
from tests.files import items_in, lettered, write_pdf, write_video

SUBTITLES = (
    "1\n00:00:01,000 --> 00:00:04,500\nThe ferry <i>leaves</i>\nat noon.\n\n2\n00:00:07,000 --> 00:00:09,000\nR&D < 5\n"
)


def steady(picture, start, end, rate=2):
    return [(start + number / rate, picture) for number in range(int((end - start) * rate))]


@pytest.fixture
def talk(folder):
    return write_video(
        folder / "talk.mp4", steady(lettered("Welcome"), 0, 6) + steady(lettered("Platform nine"), 6, 12)
    )


def words_in(picture):
    return " ".join(word.text for line in recognise(picture) for word in line)


def test_times_come_from_timestamps_when_the_frame_rate_varies(library, folder):
    blank = lettered("")
    frames = steady(blank, 0, 5, rate=30) + steady(blank, 5, 7.5) + steady(lettered("Platform nine"), 7.5, 10)
    library.add(write_video(folder / "a.mp4", frames))
    source = library.search("Platform nine")[0].source
    assert (source.start, source.end) == pytest.approx((7.5, 10), abs=0.51)
    assert str(source) == "a.mp4, 0:07-0:10"
    assert words_in(library.render(source)) == "Platform nine"


def test_a_silent_video_and_a_sound_only_one_both_index(library, folder, talk):
    write_video(folder / "sound.mp4", [], sound=np.zeros(3 * RATE))
    report = library.add(folder)
    assert (names(report.added), report.failed) == (["sound.mp4", "talk.mp4"], [])
    assert names(library.status().empty) == ["sound.mp4"]


def test_subtitles_inside_a_video_are_its_speech(folder):
    (folder / "lines.srt").write_text(SUBTITLES)
    video = write_video(folder / "a.mkv", steady(lettered(""), 0, 10), subtitles=folder / "lines.srt")
    spoken = [(item.source.start, item.source.end, item.text) for item in items_in(video) if item.text]
    assert spoken == [(1, 4.5, "The ferry leaves at noon."), (7, 9, "R&D < 5")]


def test_subtitles_beside_a_video_belong_to_it_and_come_back_as_webvtt(library, folder, talk):
    (folder / "talk.en.srt").write_text(SUBTITLES, encoding="utf-16")
    assert "subtitles of talk.mp4" in library.add(folder).skipped[0].reason
    assert str(library.search("ferry")[0].source) == "talk.mp4, 0:01-0:05"
    transcript = library.transcript(talk)
    assert transcript.startswith("WEBVTT")
    assert "00:00:07.000 --> 00:00:09.000\nR&amp;D &lt; 5" in transcript
    assert "Welcome" not in transcript
    (folder / "talk.en.srt").write_text(SUBTITLES.replace("noon", "dusk"))
    assert library.search("ferry") == []
    assert library.add(folder).updated == [str(talk)]


def test_sound_is_cut_at_pauses_and_silence_is_left_out(folder):
    ticks = np.arange(25 * RATE)
    tone = np.sin(ticks / 5) * (0.3 + 0.2 * np.sin(ticks / 4000))
    sound = np.concatenate([np.zeros(65 * RATE), tone[: 14 * RATE], np.zeros(RATE), tone])
    spans = [(window.start, window.end) for window in windows_in(write_video(folder / "a.m4a", [], sound))]
    assert all(end - start <= 30 for start, end in spans)
    assert (spans[0][0], spans[-1][1]) == pytest.approx((65, 105), abs=0.5)


def test_a_playlist_that_poses_as_a_video_is_refused(folder, talk):
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile talk.mp4\n")
    with pytest.raises(UnreadableError, match="not a recording"):
        items_in(folder / "list.mp4")


def test_the_reader_sees_timed_frames_looks_closer_and_remembers_only_its_keyframes(library, talk):
    library.add(talk)
    closer = {"actions": [{"tool": "view", "span": [5, 8]}]}

    def seen(request):
        entry = {"finding": "The slide changes", "times": [5.7, 6.37], "priority": 5}
        return {"evidence": [{"source": source_number(request, "0:05-0:08"), **entry}]}

    model = ScriptedModel(closer, seen, draft("It changes"), SUPPORTED)
    answer = library.ask("What happens after the welcome?", model=model)
    assert "[0.5 s]" in model.requests[0].text
    assert [picture.source.start for picture in model.requests[1].pictures] == [5.2, 5.8, 6.2, 6.8, 7.2, 7.8]
    keyframes = model.requests[2].pictures
    assert [words_in(picture.image) for picture in keyframes] == ["Welcome", "Platform nine"]
    assert "[6.4 s]" in model.requests[2].text
    (visual,) = answer.trace.graph[2].visuals
    assert all(0.5 < 2 * frame.image.width * frame.image.height / visual.pixels <= 1 for frame in keyframes)
    assert (answer.citations[0].source.start, answer.citations[0].source.end) == (5, 7.4)


def test_vimrag_reads_a_shot_as_timed_frames_and_keeps_the_chosen_ones(library, talk):
    library.add(talk)

    def memorise(request):
        first = request.pictures[0].source.start
        assert f"[{first:.1f} s]" in request.text and len(request.pictures) > len(request.values["views"])
        return {"summary": "A slide", "useful": [{"source": 1, "priority": 5, "times": [first, first + 0.3]}]}

    model = ScriptedModel(memorise, {"action": "answer"}, {"answer": "a slide", "parents": [1]})
    library.ask("What happens after the welcome?", strategy="vimrag", model=model)
    first = model.requests[0].pictures[0].source.start
    assert [picture.source.start for picture in model.requests[2].pictures] == pytest.approx([first, first + 0.3])


def test_one_answer_draws_on_two_videos_and_a_pdf(library, folder):
    for name, line in [("north", "The north line has 12 stops."), ("south", "The south line has 31 stops.")]:
        write_video(folder / f"{name}.mp4", steady(lettered(""), 0, 4))
        (folder / f"{name}.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:04.000\n{line}\n")
    write_pdf(folder / "east.pdf", "The east line has 57 stops.")
    library.add(folder)

    def read(request):
        facts = {"north.mp4": "12 stops", "south.mp4": "31 stops", "east.pdf": "57 stops"}
        return {"evidence": [{"source": source_number(request, f), "finding": q, "quote": q} for f, q in facts.items()]}

    answer = library.ask("How many stops?", model=ScriptedModel(read, draft("100", "12 + 31 + 57"), SUPPORTED))
    assert answer.text == "100"
    assert sorted(str(citation.source) for citation in answer.citations) == [
        "east.pdf, page 1",
        "north.mp4, 0:02-0:04",
        "south.mp4, 0:02-0:04",
    ]
