"""A segment: the keywords and vectors of some whole files. It never changes, but is replaced by another."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numkong
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from seecite.core.items import Floats
from seecite.index.storage import rows
from seecite.index.storage.search_index.tokens import Ints, occurrences_in
from seecite.index.storage.table import Table, among

ITEMS = 4000
"""How many a segment is filled to. Building one takes about half a second."""
STAMPED = ["path", "digest", "read_with", "pending", "items", "pictures", "omissions"]
"""The fields of a file's record, of which one changes whenever its rows do."""
_PLACED = ["id", "item_id", "span", "wordless", "text"]


def stamp_of(record: Mapping[str, Any]) -> str:
    """Names one state of one file's content, and gives away neither."""
    return hashlib.sha256(json.dumps([record[name] or None for name in STAMPED]).encode()).hexdigest()[:20]


def grouped(items: Mapping[str, int]) -> Iterator[list[str]]:
    """Some paths, each with its number of items, as those of each segment. A long file has one to itself."""
    group: list[str] = []
    filled = 0
    for path, count in sorted(items.items()):
        if group and filled + count > ITEMS:
            yield group
            group, filled = [], 0
        group.append(path)
        filled += count
    yield from filter(None, [group])


@dataclass(frozen=True, eq=False)
class Places:
    """For each row, an item or a passage, where it is. A file's rows lie together, in order."""

    file: Ints
    item: Ints
    start: Ints
    """With `end`, a passage's span. -1 for a whole item."""
    end: Ints
    wordless: Ints


@dataclass(frozen=True, eq=False)
class Postings:
    """For each term, the rows that hold it, and how often."""

    terms: pa.Array
    bounds: Ints
    """Where each term's run of `rows` and `counts` starts."""
    rows: Ints
    counts: Ints
    lengths: Ints
    """Each row's number of terms."""

    @classmethod
    def of(cls, texts: pa.Array) -> Postings:
        terms, term_at, row_at = occurrences_in(texts)
        size = max(len(texts), 1)
        pairs, counts = np.unique(term_at.astype(np.int64) * size + row_at, return_counts=True)
        return cls(
            terms,
            pairs.searchsorted(np.arange(len(terms) + 1) * size).astype(np.uint32),
            (pairs % size).astype(np.min_scalar_type(size)),
            counts.clip(max=255).astype(np.uint8),
            np.bincount(row_at, minlength=len(texts)).astype(np.uint32),
        )

    def runs(self, terms: pa.Array) -> Iterator[tuple[int, slice]]:
        """For each of these terms that is here, its number among them and its run."""
        first, after = (self.bounds[self._position(terms, side)].tolist() for side in ("left", "right"))
        return ((at, slice(*run)) for at, run in enumerate(zip(first, after, strict=True)) if run[0] < run[1])

    def forms(self, word: str, root: int) -> list[str]:
        """The terms that start as a word does for `root` letters, and then differ by up to two."""
        first, after = self._position(pa.array([word[:root], word[:root] + chr(0x10FFFF)]), "left")
        return [term for term in self.terms[first:after].to_pylist() if Levenshtein.distance(word, term) <= 2]

    def _position(self, terms: pa.Array, side: str) -> Ints:
        return np.asarray(pc.search_sorted(self.terms, terms, side=side))


@dataclass(frozen=True, eq=False)
class Vectors:
    """The vectors of the rows that have one, in 8 bits, which moves a cosine by about 0.001."""

    rows: Ints
    codes: NDArray[np.int8]
    scales: Floats

    def scores(self, query: NDArray[np.int8]) -> Floats:
        """Each vector's product with a quantised query."""
        products = numkong.cdist(self.codes.reshape(len(self.rows), -1), query[None], "dot")
        return np.multiply(np.asarray(products).ravel(), self.scales, dtype=np.float32)

    def restored(self, at: Ints) -> Floats:
        return np.asarray(self.codes.reshape(len(self.rows), -1)[at] * self.scales[at, None])


def quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.abs(vectors).max(axis=-1).clip(min=1e-12) / np.float32(127)
    return np.rint(vectors / scales[..., None]).astype(np.int8), scales


@dataclass(frozen=True, eq=False)
class Segment:
    stamps: list[str]
    """Those of its files."""
    places: Places
    postings: Postings
    vectors: Mapping[str, Vectors]
    """By the table's column."""

    @classmethod
    def of(cls, table: Table, paths: Collection[str]) -> Segment:
        """Stamps and rows come from one scan, so they agree whatever a writer does meanwhile."""
        columns = [*STAMPED, *_PLACED, *rows.VECTOR_COLUMNS]
        condition = f"{among('path', paths)} AND kind != 'table'"
        return table.read(lambda _: _built(table.batches(condition, columns)))

    @classmethod
    def from_bytes(cls, content: bytes) -> Segment:
        """Its arrays stay views of `content`."""
        table = pa.ipc.open_file(content).read_all()

        def part[Part](kind: type[Part], name: str) -> Part:
            arrays = (table[each][0].values for each in table.column_names if each.startswith(f"{name}."))
            return kind(*(array if array.type == pa.string() else array.to_numpy() for array in arrays))

        vectors = {name: part(Vectors, name) for name in rows.VECTOR_COLUMNS if f"{name}.rows" in table.column_names}
        return cls(table["stamps"][0].as_py(), part(Places, "places"), part(Postings, "postings"), vectors)

    def to_bytes(self) -> bytes:
        """An Arrow file of one row, with a list for each array."""
        parts: dict[str, Any] = {"places": self.places, "postings": self.postings, **self.vectors}
        arrays = {f"{name}.{own.name}": getattr(part, own.name) for name, part in parts.items() for own in fields(part)}
        arrays["stamps"] = pa.array(self.stamps, pa.string())
        table = pa.table({name: pa.LargeListArray.from_arrays([0, len(each)], each) for name, each in arrays.items()})
        with pa.ipc.new_file(sink := pa.BufferOutputStream(), table.schema) as writer:
            writer.write(table)
        return bytes(sink.getvalue())


def _built(batches: Iterable[pa.Table]) -> Segment:
    stamps: dict[str, str] = {}
    placed: list[pa.Table] = []
    coded: dict[str, list[tuple[NDArray[np.int8], Floats]]] = {name: [] for name in rows.VECTOR_COLUMNS}
    for batch in batches:  # Arrow sets room aside even for absent vectors, so those of each batch are let go.
        is_row = batch["item_id"].is_valid()
        records = batch.select(["id", *STAMPED]).filter(pc.invert(is_row)).to_pylist()
        stamps |= {record["id"]: stamp_of(record) for record in records}
        present = {name: batch[name].is_valid() for name in coded}
        placed.append(pa.table({name: batch[name] for name in _PLACED} | present).filter(is_row))
        for name, parts in coded.items():
            parts.append(quantised(rows.matrix_of(batch[name])))
    if not any(map(len, placed)):
        return Segment([], Places(*[np.zeros(0, np.int32)] * 5), Postings.of(pa.array([], pa.string())), {})
    table = pa.concat_tables(placed)
    order = pc.sort_indices(table["id"]).to_numpy()
    row_of = np.argsort(order).astype(np.uint32)
    vectors = {}
    for name, parts in coded.items():
        if len(own := row_of[table[name].to_numpy()]):
            codes, scales = map(np.concatenate, zip(*parts, strict=True))
            vectors[name] = Vectors(own, codes.ravel(), scales)
    table = table.take(order)
    postings = Postings.of(table["text"].cast(pa.large_string()).combine_chunks())
    return Segment(list(stamps.values()), _places(table, list(stamps)), postings, vectors)


def _places(table: pa.Table, file_ids: list[str]) -> Places:
    part_of_id = partial(pc.list_element, pc.split_pattern(table["item_id"], "."))
    columns = (
        pc.index_in(part_of_id(0), pa.array(file_ids)),
        part_of_id(1),
        *(pc.list_element(table["span"], at).fill_null(-1) for at in (0, 1)),
        table["wordless"].fill_null(False),
    )
    return Places(*(column.cast(pa.int32()).to_numpy() for column in columns))
