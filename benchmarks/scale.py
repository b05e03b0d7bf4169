"""Time, memory and disk as a library grows.

python benchmarks/scale.py WORK SIZE QUESTIONS.jsonl LIBRARY...   The peer's figure needs llama-index-core.

Encoding 200,000 items would take hours, so the items of some real libraries are repeated: their words with a few
swapped, and their vectors with noise added. Each synthetic file has 20 items, all text, pages or spans of video.
"""

import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np
from measure import median_ms, processor_time

from seecite import Library
from seecite.core.retrieval import Query
from seecite.core.settings import Settings
from seecite.index.embedding.encoders import unit_length
from seecite.index.index import Index
from seecite.index.knowledge_map.update import update_map
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry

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
    started, used = time.perf_counter(), processor_time()
    work()
    seconds = f"{time.perf_counter() - started:.2f} s ({processor_time() - used:.2f} s of the processor)"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{name}: {seconds}, peak memory so far {peak:.1f} GB", flush=True)


def build(work: Path, size: int, libraries: Sequence[str]) -> None:
    with Index(Settings.load(library=work / "library"), lambda *_: None).writing() as writer:
        for batch in batched(contents(work / "files", size, real_entries(libraries)), 100, strict=False):
            writer.replace(batch)
        timed("indexes", writer.maintain)


def measure(work: Path, queries: Sequence[str]) -> None:
    library = Library(work / "library")
    timed("opening", library.scope)
    timed("first search", lambda: library.search("warming up"))
    print("search:", median_ms(library.search, queries), "ms")
    print("again:", median_ms(library.search, queries, processor_time), "ms of the processor")
    print("within a tenth:", median_ms(lambda query: library.search(query, within=work / "files/3"), queries), "ms")
    print("shortlist:", median_ms(lambda query: library.tools().topics.shortlist(Query(query)), queries[:10]), "ms")
    added = [work / f"{name}.md" for name in ("first", "second")]
    for file in added:
        file.write_text(f"The {file.stem} walrus lives on the ice.")
        timed(f"adding a {file.stem} file", lambda file=file: library.add(file))
    timed("removing them", lambda: library.remove(*added))
    edited, removed = random.sample(sorted(path for path in work.glob("files/*/*.md") if path.stat().st_size < 9), 2)
    edited.write_text("An otter has taken this file's place.")
    timed("editing an old file", lambda: library.add(edited))
    timed("removing an old file", lambda: library.remove(removed))
    removed.unlink()
    print(f"disk: {library.status().library_bytes / 1e6:.0f} MB")


def peer(work: Path) -> None:
    """LlamaIndex's default store, given the first text vector of each item."""
    from llama_index.core.vector_stores import SimpleVectorStore, VectorStoreQuery

    store, theirs = Library(work / "library").scope().searcher.store, SimpleVectorStore()
    ids = store.catalogue.item_ids
    for start in range(0, len(ids), 4000):
        for item_id, entry in store.entries(ids[start : start + 4000]).items():
            theirs.data.embedding_dict.update((item_id, vector.tolist()) for vector in entry.text_vectors[:1])
    vectors = list(theirs.data.embedding_dict.values())[:3]
    print("peer:", median_ms(lambda vector: theirs.query(VectorStoreQuery(vector, similarity_top_k=5)), vectors), "ms")


def main(work: str, size: str, questions: str, *libraries: str) -> None:
    """Each part has a process of its own, so that its memory is its own."""
    folder = Path(work, size).resolve()
    lines = random.Random(0).sample(Path(questions).read_text().splitlines(), QUERIES)
    queries = [json.loads(line)["question"] for line in lines]
    parts = {
        "--build": lambda: build(folder, int(size), libraries[:-1]),
        "--map": lambda: timed("map", lambda: update_map(Library(folder / "library").scope().searcher.store)),
        "--measure": lambda: measure(folder, queries),
        "--peer": lambda: peer(folder),
    }
    if libraries[-1] in parts:
        parts[libraries[-1]]()
    else:
        for part in list(parts)[2 * folder.exists() :]:
            subprocess.run([sys.executable, *sys.argv, part], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
