"""WikiHowQA and XVBench: questions about a pool of HowTo100M's videos, marked by a judge."""

from pathlib import PurePath

from seecite.evaluation.benchmarks.benchmark import VIDEOS, Benchmark, files_by_stem
from seecite.evaluation.benchmarks.rows import Row, Text


class _Video(Row):
    video_id: str


class _HowTo(Row):
    qid: str
    wikihow_query_text: Text
    answer_text: Text
    videos: list[_Video]


class _AcrossClips(Row):
    query: Text
    gt: Text
    reference: list[str] | str


def read_wikihowqa(benchmark: Benchmark) -> None:
    """Any of a question's videos will do, and many have left YouTube, so it is kept while one is there."""
    rows, videos = list(_HowTo.from_json(benchmark.file)), _videos(benchmark, "../videos", "videos")
    for row in rows:
        if files := [videos[video.video_id] for video in row.videos if video.video_id in videos]:
            benchmark.add(row.qid, row.wikihow_query_text, [row.answer_text], files, None, tags=["phrase"])
        else:
            benchmark.missing.append(f"{row.videos[0].video_id}.mp4" if row.videos else f"a video for {row.qid}")


def read_xvbench(benchmark: Benchmark) -> None:
    rows, clips = list(_AcrossClips.from_lines(benchmark.file)), _videos(benchmark, "video", "videos")
    for number, row in enumerate(rows, 1):
        names = [row.reference] if isinstance(row.reference, str) else row.reference
        if absent := [name for name in names if PurePath(name).stem not in clips]:
            benchmark.missing.append(absent[0])
        else:
            benchmark.add(str(number), row.query, [row.gt], [clips[PurePath(name).stem] for name in names], None)


def _videos(benchmark: Benchmark, *usual: str) -> dict[str, str]:
    folder = benchmark.find_media(*usual)
    return {stem: path.relative_to(folder).as_posix() for stem, path in files_by_stem(folder, VIDEOS).items()}
