"""MM-R2's KnowledgeMap: the library's items in units of one topic, and how well each unit fits a query."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seecite.core.errors import MissingPathError
from seecite.core.items import Floats
from seecite.core.terms import content_words
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore

FILE = "units.arrow"
_WORDS_WEIGHT = 2


def hashed_words(text: str) -> NDArray[np.uint32]:
    """In order, each once."""
    return np.unique(np.array([zlib.crc32(word.encode()) for word in content_words(text)], np.uint32))


@dataclass(frozen=True, eq=False)
class Unit:
    """A topic of the map: its members, and what a query is compared with."""

    id: int
    members: Sequence[str]
    digests: Sequence[str]
    """Of each member's file when it joined, to tell whether it is still the same item."""
    exemplars: Sequence[str]
    """The members that its title and description are written from."""
    text_centre: Floats | None
    picture_centre: Floats | None
    words: NDArray[np.uint32]
    """Hashes of the words in it, in order."""
    counts: NDArray[np.uint32]
    """How many members have each."""

    @cached_property
    def key(self) -> str:
        """The same for as long as its exemplars are."""
        digests = dict(zip(self.members, self.digests, strict=True))
        return hashlib.sha256(repr([(item, digests[item]) for item in self.exemplars]).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class KnowledgeMap:
    units: Sequence[Unit] = ()
    clustered: int = 0
    """How many items there were when the units were formed."""
    drift: int = 0
    """How many have come or gone since."""

    def __getitem__(self, topic: int) -> Unit:
        for unit in self.units:
            if unit.id == topic:
                return unit
        raise MissingPathError(f"There is no topic {topic}. List the map to see which there are.")

    @cached_property
    def unit_of(self) -> dict[str, int]:
        return {item: unit.id for unit in self.units for item in unit.members}

    def ranked(self, words: str, text: Floats | None, photo: Floats | None) -> list[Unit]:
        """Best first, by the units' centres and vocabularies alone. A photo outweighs the words."""
        signals = [
            (_WORDS_WEIGHT, self._by_words(words)),
            (1, _by_centre([unit.text_centre for unit in self.units], text)),
            (8, _by_centre([unit.picture_centre for unit in self.units], photo)),
        ]
        scores = sum(weight * (values - values.mean()) / (values.std() + 1e-9) for weight, values in signals)
        return [self.units[at] for at in np.argsort(-np.asarray(scores), kind="stable")]

    def positions(self) -> list[tuple[float, float]]:
        """Each unit's place on a plane, from 0 to 1 each way. Units whose words are alike lie close."""
        known = [unit.text_centre for unit in self.units if unit.text_centre is not None]
        if len(known) < 3:
            return [((at + 0.5) / len(self.units), 0.5) for at in range(len(self.units))]
        middle = np.mean(known, axis=0)
        offsets = np.array(
            [0 * middle if unit.text_centre is None else unit.text_centre - middle for unit in self.units]
        )
        # Ranks along the two main axes spread the units evenly.
        ranks = np.linalg.svd(offsets, full_matrices=False)[0][:, :2].argsort(axis=0).argsort(axis=0)
        return [(round(x, 3), round(y, 3)) for x, y in ((ranks + 0.5) / len(self.units)).tolist()]

    def holders(self, wanted: NDArray[np.uint32]) -> NDArray[np.float64]:
        """For each unit, how many of its members have each of these hashed words."""
        counts = np.zeros((len(self.units), len(wanted)))
        for row, unit in zip(counts, self.units, strict=True):
            first, after = (unit.words.searchsorted(wanted, side) for side in ("left", "right"))
            row[first < after] = unit.counts[first[first < after]]
        return counts

    def _by_words(self, text: str) -> NDArray[np.float64]:
        """How much likelier each word is in the unit than in the library, so a rare name points at its unit."""
        counts = self.holders(hashed_words(text))
        sizes = np.array([[len(unit.members)] for unit in self.units])
        everywhere = (counts.sum(axis=0) + 1e-9) / sizes.sum()
        return np.asarray(np.log1p(counts / (everywhere * sizes.mean())).sum(axis=1))

    def save(self, blobs: BlobStore) -> None:
        table = pa.table({column.name: [getattr(unit, column.name) for unit in self.units] for column in fields(Unit)})
        table = table.replace_schema_metadata({"seecite": json.dumps([self.clustered, self.drift])})
        with pa.ipc.new_file(sink := pa.BufferOutputStream(), table.schema) as writer:
            writer.write(table)
        blobs.write(FILE, sink.getvalue().to_pybytes())

    @classmethod
    def load(cls, blobs: BlobStore) -> KnowledgeMap:
        """The map is made from the table alone, so a missing or damaged one counts as empty."""
        try:
            table = pa.ipc.open_file(blobs.read(FILE) or b"").read_all()
        except pa.ArrowInvalid, OSError:
            return cls()
        listed = table.select(["id", "members", "digests", "exemplars"]).to_pydict().values()
        arrays = (
            [cell.values.to_numpy() if cell.is_valid else None for cell in column] for column in table.columns[4:]
        )
        return cls(
            [Unit(*row) for row in zip(*listed, *arrays, strict=True)], *json.loads(table.schema.metadata[b"seecite"])
        )


def current_map(location: str) -> KnowledgeMap:
    """A library's map, read again only when it has changed."""
    return _cached_map(location, BlobStore(location, layout.MAP).stamp(FILE))


@lru_cache(maxsize=4)
def _cached_map(location: str, stamp: object) -> KnowledgeMap:
    return KnowledgeMap.load(BlobStore(location, layout.MAP))


def _by_centre(centres: Sequence[Floats | None], vector: Floats | None) -> NDArray[np.float64]:
    known = {
        at: float(centre @ vector) for at, centre in enumerate(centres) if centre is not None and vector is not None
    }
    return np.array([known.get(at, min(known.values(), default=0.0)) for at in range(len(centres))])
