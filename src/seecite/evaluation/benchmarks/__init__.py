"""Public benchmarks, read from the files that their authors publish."""

from collections.abc import Callable
from pathlib import Path

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.paths import absolute
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import Download
from seecite.evaluation.benchmarks.loaders import documents, evqa, hotpotqa, infoseek, lvbench, slidevqa, squad, webqa
from seecite.evaluation.dataset import Dataset

_LOADERS: dict[str, Callable[[Download, Corpus], Dataset]] = {
    "hotpotqa": hotpotqa.read,
    "squad": squad.read,
    "slidevqa": slidevqa.read,
    "mmlongbench": documents.read_mmlongbench,
    "chartqa": documents.read_chartqa,
    "docvqa": documents.read_docvqa,
    "infovqa": documents.read_infovqa,
    "vidoseek": documents.read_vidoseek,
    "infoseek": infoseek.read,
    "evqa": evqa.read,
    "lvbench": lvbench.read,
    "webqa": webqa.read,
}
NAMES = tuple(_LOADERS)


def load(
    name: str, file: Path, media: Path | None, workdir: Path, *, sample: int | None = None, seed: int = 0
) -> Dataset:
    """Read a benchmark. Passages that it keeps inside JSON are written under `workdir/corpus`.

    `sample` draws what `Dataset.sample` would, but writes only the pages that those questions are asked within.
    """
    if name.lower() not in _LOADERS:
        raise UsageError(f"There is no format {name!r}. Choose from {', '.join(NAMES)}.")
    # Not resolved itself: in a download cache it is a link, and its media lie beside the link.
    file = absolute(file.parent) / file.name
    if not file.is_file():
        raise MissingPathError(f"{file} is not a file. Name the benchmark's question file.")
    corpus = Corpus(absolute(workdir) / "corpus")
    dataset = _LOADERS[name.lower()](Download(file, media and absolute(media)), corpus)
    if not dataset.questions:
        raise UsageError(f"{file} holds no questions. Name the benchmark's question file.")
    taken: set[str] = set()
    for question in dataset.questions:
        if question.id in taken:
            raise UsageError(f"{file}: the id {question.id!r} is used twice. Make it unique.")
        taken.add(question.id)
    if sample:
        dataset = dataset.sample(sample, seed)
    corpus.write({question.document for question in dataset.questions})
    return dataset
