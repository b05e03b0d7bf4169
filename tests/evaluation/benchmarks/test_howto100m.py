from seecite.evaluation import benchmarks
from tests.evaluation.benchmarks.test_readers import put


def asked(name, file, tmp_path):
    questions = benchmarks.load(name, file, None, tmp_path / "out").questions
    return [(each.question, each.answers, each.document, [place.file for place in each.evidence]) for each in questions]


def test_wikihowqa_keeps_a_question_while_one_of_its_videos_is_there(tmp_path):
    put(tmp_path / "videos/part/-abc.webm")
    row = {"wikihow_query_text": "How To Moor", "answer_text": "Tie up.", "videos": [{"video_id": "gone", "rank": 1}]}
    rows = [row | {"qid": 1}, row | {"qid": 2, "videos": [*row["videos"], {"video_id": "-abc", "rank": 4}]}]
    file = put(tmp_path / "qa/wikihow.json", rows)
    assert asked("wikihowqa", file, tmp_path) == [("How To Moor", ["Tie up."], None, ["part/-abc.webm"])]


def test_xvbench_needs_all_of_a_questions_clips(tmp_path):
    clips = [put(tmp_path / f"video/abc_chunk_00{number}.mp4").name for number in (1, 2)]
    row = {"query": "Which knot?", "gt": "A bowline", "video_name": "abc"}
    file = put(
        tmp_path / "xvbench.jsonl", [row | {"reference": own} for own in (clips, [clips[0], "abc_chunk_003.mp4"])]
    )
    assert asked("xvbench", file, tmp_path) == [("Which knot?", ["A bowline"], None, clips)]
