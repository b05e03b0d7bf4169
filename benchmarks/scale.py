"""Time, memory, disk and the indexes' recall as a library grows.

python benchmarks/scale.py WORK SIZE QUESTIONS.jsonl LIBRARY...   The peer's figure needs llama-index-core.

Encoding 200,000 items would take hours, so the items of some real libraries are repeated: their words with a few
swapped, and their vectors with noise added. Each synthetic file has 20 items, all text, pages or spans of video.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from unittest.mock import patch

import numpy as np

from seecite import Library
from seecite.core.retrieval import Query
from seecite.core.settings import Settings
from seecite.index.embedding.encoders import unit_length
from seecite.index.index import Index
from seecite.index.knowledge_map.update import update_map
from seecite.index.storage import store as store_module
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry
from seecite.tools.toolbox import Toolbox

ITEMS_A_FILE, FOLDERS, QUERIES = 20, 10, 40
NOISE = 0.25
"""The length of the noise added to a unit vector. A copy is then about as near its original as a related page is."""


def real_entries(libraries: Sequence[str]) -> list[list[Entry]]:
    stores = [Library(location).scope().searcher.store for location in libraries]
    return [[entry for own in store.contents_of(store.files()).values() for entry in own.entries] for store in stores]


def contents(root: Path, size: int, pools: list[list[Entry]]) -> Iterator[Content]:
    chance, noise = random.Random(0), np.random.default_rng(0)

    def jittered(vector: np.ndarray) -> np.ndarray:
        return unit_length(vector + NOISE * unit_length(noise.standard_normal(len(vector), np.float32)))

    def copied(entry: Entry, path: str, number: int) -> Entry:
        # A rare word of the same length for one of its own, so that the vocabulary grows as a real one does.
        word = chance.choice(entry.item.text.split() or [""])
        text = entry.item.text.replace(word, "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=len(word))), 1)
        source = replace(entry.item.source, path=path, page=entry.item.source.page and number + 1, part=number)
        picture = None if entry.picture_vector is None else jittered(entry.picture_vector)
        return Entry(
            replace(entry.item, source=source, text=text),
            entry.passages,
            entry.blocks,
            list(map(jittered, entry.text_vectors)),
            picture,
        )

    for number in range(size // ITEMS_A_FILE):
        (pool,) = chance.choices(pools, [len(pool) ** 0.5 for pool in pools])
        path = root / str(number % FOLDERS) / f"{number}{Path(pool[0].item.source.path).suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(number))
        entries = [copied(entry, str(path), at) for at, entry in enumerate(chance.choices(pool, k=ITEMS_A_FILE))]
        pictures = sum(entry.picture_vector is not None for entry in entries)
        yield Content(replace(FileRecord.of(str(path)), items=len(entries), pictures=pictures, read_with="2"), entries)


def timed(name: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{name}: {time.perf_counter() - started:.2f} s, peak memory so far {peak:.1f} GB", flush=True)


def median_ms(work: Callable[[object], object], inputs: Sequence[object]) -> str:
    times = []
    for each in [*inputs, *inputs]:
        started = time.perf_counter()
        work(each)
        times.append(1000 * (time.perf_counter() - started))
    return f"{statistics.median(times[: len(inputs)]):.0f} ms, and {statistics.median(times[len(inputs) :]):.0f} again"


def build(work: Path, size: int, libraries: Sequence[str]) -> None:
    with Index(Settings.load(library=work / "library"), lambda *_: None).writing() as writer:
        for batch in batched(contents(work / "files", size, real_entries(libraries)), 100, strict=False):
            writer.replace(batch)
        timed("indexes", writer.maintain)


def measure(work: Path, queries: Sequence[str]) -> None:
    library = Library(work / "library")
    timed("opening", library.scope)
    timed("first search", lambda: library.search("warming up"))
    print("search:", median_ms(library.search, queries))
    print("search within a tenth:", median_ms(lambda query: library.search(query, within=work / "files/3"), queries))
    print("shortlist:", median_ms(lambda query: library.tools().topics.shortlist(Query(query)), queries[:10]))
    added = [work / f"{name}.md" for name in ("first", "second")]
    for file in added:
        file.write_text(f"The {file.stem} walrus lives on the ice.")
        timed(f"adding a {file.stem} file", lambda file=file: library.add(file))
    timed("removing them", lambda: library.remove(*added))
    print(f"disk: {library.status().library_bytes / 1e6:.0f} MB")


def recall(work: Path, queries: Sequence[str]) -> None:
    """How much of the top 10 is the same without the vector indexes: of the hits, and of each vector channel."""
    library = Library(work / "library")

    def tops(within: str | Path | None, query: str) -> list[set]:
        scope, channels = library.scope(within), {}
        by_vector = scope.searcher.store.by_vector

        def once(column: str, *arguments: object) -> list:
            # The first search of a column is the one that is compared.
            found = by_vector(column, *arguments)
            channels.setdefault(column, found)
            return found

        units = Toolbox(scope).topics.shortlist(Query(query))[:2]
        asked = [Query(query), Query(query, topics=units)]
        with patch.object(scope.searcher.store, "by_vector", once):
            hits = [{found.item.source for found in Toolbox(scope).search(each, 10)} for each in asked]
        return hits + [
            {match[:2] for match in channels.get(column, [])[:10]} for column in ("text_vector", "picture_vector")
        ]

    one_file = next(path for path, record in library.scope().catalogue.files.items() if record.pictures == ITEMS_A_FILE)
    for name, within in {"all": None, "a tenth": work / "files/3", "one file": one_file}.items():
        found = [tops(within, query) for query in queries]
        with patch.object(store_module, "_probing", lambda search, among: search.bypass_vector_index()):
            exact = [tops(within, query) for query in queries]
        shares = [
            [len(a & b) / len(b) if b else 1 for a, b in zip(*pair, strict=True)]
            for pair in zip(found, exact, strict=True)
        ]
        print(f"kept in {name} (hits, routed hits, text, pictures):", np.mean(shares, axis=0).round(3), flush=True)


def peer(work: Path) -> None:
    """LlamaIndex's default store, given the first text vector of each item."""
    from llama_index.core.vector_stores import SimpleVectorStore, VectorStoreQuery

    store, theirs = Library(work / "library").scope().searcher.store, SimpleVectorStore()
    ids = store.catalogue.item_ids
    for start in range(0, len(ids), 4000):
        for item_id, entry in store.entries(ids[start : start + 4000]).items():
            theirs.data.embedding_dict.update((item_id, vector.tolist()) for vector in entry.text_vectors[:1])
    vectors = list(theirs.data.embedding_dict.values())[:3]
    print("the peer:", median_ms(lambda vector: theirs.query(VectorStoreQuery(vector, similarity_top_k=5)), vectors))


def main(work: str, size: str, questions: str, *libraries: str) -> None:
    """Each part has a process of its own, so that its memory is its own."""
    folder = Path(work, size).resolve()
    lines = random.Random(0).sample(Path(questions).read_text().splitlines(), QUERIES)
    queries = [json.loads(line)["question"] for line in lines]
    parts = {
        "--build": lambda: build(folder, int(size), libraries[:-1]),
        "--map": lambda: timed("map", lambda: update_map(Library(folder / "library").scope().searcher.store)),
        "--measure": lambda: measure(folder, queries),
        "--recall": lambda: recall(folder, queries[:20]),
        "--peer": lambda: peer(folder),
    }
    if libraries[-1] in parts:
        parts[libraries[-1]]()
    else:
        for part in list(parts)[2 * folder.exists() :]:
            subprocess.run([sys.executable, *sys.argv, part], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
