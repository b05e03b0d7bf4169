"""Public benchmarks, read from the files that their authors publish."""

from collections.abc import Callable
from pathlib import Path

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.paths import absolute
from seecite.evaluation.benchmarks import documents, encyclopedic, hotpotqa, howto100m, lvbench, slidevqa, squad, webqa
from seecite.evaluation.benchmarks.benchmark import Benchmark
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.dataset import Dataset

READERS: dict[str, Callable[[Benchmark], None]] = {
    "hotpotqa": hotpotqa.read,
    "squad": squad.read,
    "slidevqa": slidevqa.read,
    "mmlongbench": documents.read_mmlongbench,
    "chartqa": documents.read_chartqa,
    "docvqa": documents.read_docvqa,
    "infovqa": documents.read_infovqa,
    "vidoseek": documents.read_vidoseek,
    "infoseek": encyclopedic.read_infoseek,
    "evqa": encyclopedic.read_evqa,
    "lvbench": lvbench.read,
    "webqa": webqa.read,
    "wikihowqa": howto100m.read_wikihowqa,
    "xvbench": howto100m.read_xvbench,
}


def load(
    name: str, file: Path, media: Path | None, workdir: Path, *, sample: int | None = None, seed: int = 0
) -> Dataset:
    """Read a benchmark. Passages that it keeps inside JSON are written under `workdir/corpus`.

    `sample` draws what `Dataset.sample` would, but writes only the pages that those questions are asked within.
    """
    if name.lower() not in READERS:
        raise UsageError(f"There is no format {name!r}. Choose from {', '.join(READERS)}.")
    # Not resolved itself: in a download cache it is a link, and its media lie beside the link.
    file = absolute(file.parent) / file.name
    if not file.is_file():
        raise MissingPathError(f"{file} is not a file. Name the benchmark's question file.")
    benchmark = Benchmark(file, media and absolute(media), Corpus(absolute(workdir) / "corpus"))
    READERS[name.lower()](benchmark)
    dataset = benchmark.dataset().sample(sample, seed) if sample else benchmark.dataset()
    benchmark.corpus.write({question.document for question in dataset.questions})
    return dataset
