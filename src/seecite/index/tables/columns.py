"""One column on its way from cells as shown to typed values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from seecite.core.tables import Column
from seecite.core.values import POINT, Notation, agreed
from seecite.index.tables.cells import Array, notations_in, readings_of
from seecite.index.tables.totals import total_labels

_MOST_DECIMALS = 8
"""Past this a figure is measured or computed, and not money. Products of such decimals would overflow."""
_MOST_DIGITS = 18
_SURE_OF_WORDS = 1000
_UNIT_IN_HEADING = re.compile(
    r"[(\[]([$€£¥₹%°].{0,8}|[A-Z]{3}|[a-zA-Z]{1,2}|\w{1,3}/\w{1,3})[)\]]$| [$€£¥₹%][!-~]{0,4}$"
)


class Batches:
    """Record batches, kept compressed until they are read again."""

    def __init__(self) -> None:
        self._packed: list[pa.Buffer] = []

    def append(self, **arrays: Array) -> None:
        batch, sink = pa.record_batch(arrays), pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        self._packed.append(sink.getvalue())

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return (pa.ipc.open_stream(packed).read_next_batch() for packed in self._packed)


class ColumnBuilder:
    """Takes cells with `add`, is told the table's notation with `settle`, and then gives typed batches."""

    def __init__(self, heading: str) -> None:
        self.heading = heading
        self.is_empty = True
        self._cells, self._readings = Batches(), Batches()
        self._notations: set[Notation] = set()
        self._kinds: Counter[str] = Counter()
        self._units: set[str] = set()
        self._digits = self._decimals = self._longest_date = 0
        self._assumption = ""
        self._is_words = self._has_bare_numbers = False

    @property
    def notation(self) -> Notation:
        return agreed(self._notations)

    def add(self, texts: Sequence[str], exact: Sequence[str] | None) -> None:
        shown = pa.array(texts, pa.string())
        behind = pa.array(exact, pa.string()) if exact else pa.repeat("", len(texts))
        self._cells.append(shown=shown, exact=behind)
        self.is_empty = self.is_empty and not any(texts)
        if not self._is_words:
            sample = shown.filter(pc.not_equal(shown, ""))[:_SURE_OF_WORDS]
            if len(sample) == _SURE_OF_WORDS and not self._notations:
                self._is_words = pc.all(pc.equal(readings_of(sample, POINT).field("kind"), "words")).as_py()
            if not self._is_words:
                self._notations.update(notations_in(shown.filter(pc.equal(behind, ""))))

    def settle(self, around: Notation, hint: Notation) -> None:
        """Read every cell. What the column does not show is taken from what is `around` it, then from the hint."""
        sure = self.notation.or_else(around)
        for batch in () if self._is_words else self._cells:
            shown, exact = batch.columns
            readings = readings_of(shown, sure)
            kinds, plain, units, assumed, _ = readings.flatten()
            if pc.any(assumed).as_py() and hint.decimal_mark:
                plain = readings_of(shown, sure.or_else(hint)).field("plain")
            if pc.any(known := pc.not_equal(exact, "")).as_py():
                behind = readings_of(exact, POINT)
                kinds, plain = (
                    pc.if_else(known, behind.field(name), own) for name, own in [("kind", kinds), ("plain", plain)]
                )
                units, assumed = pc.coalesce(behind.field("unit"), units), pc.and_not(assumed, known)
            if not self._assumption and (at := pc.index(assumed, True).as_py()) >= 0:
                self._assumption = f'"{shown[at]}" is read as {plain[at]}; nothing shows which mark is the decimal one.'
            kinds = pc.if_else(pc.and_(total_labels(shown), pc.equal(kinds, "words")), "label", kinds)
            self._count(kinds, plain, units)
            self._readings.append(kind=kinds, plain=plain, unit=units)

    def _count(self, kinds: Array, plain: Array, units: Array) -> None:
        self._kinds.update({each["values"]: each["counts"] for each in pc.value_counts(kinds).to_pylist()})
        if len(numbers := plain.filter(is_number := pc.equal(kinds, "number"))):
            seen = pc.unique(units.filter(is_number))
            self._units.update(seen.drop_null().to_pylist())
            self._has_bare_numbers |= seen.null_count > 0
            lengths, points = pc.binary_length(numbers), pc.find_substring(numbers, ".")
            whole = pc.if_else(pc.less(points, 0), lengths, points)
            self._digits = max(self._digits, pc.max(whole).as_py())
            self._decimals = max(self._decimals, pc.max(pc.subtract(lengths, whole)).as_py() - 1)
        if len(dates := plain.filter(pc.equal(kinds, "date"))):
            self._longest_date = max(self._longest_date, pc.max(pc.binary_length(dates)).as_py())

    @property
    def _kind(self) -> str:
        """What nearly all its cells are: "number" or "date", or failing that, "words"."""
        kind = max(("number", "date"), key=self._kinds.__getitem__)
        values, strays = self._kinds[kind], self._strays(kind)
        if self._kinds["code"] * (kind == "number") or self._kinds["unordered date"] * (kind == "date") or not values:
            return "words"
        return kind if values >= 3 * strays or (values, strays) == (2, 1) else "words"

    def _strays(self, kind: str) -> int:
        return sum(count for each, count in self._kinds.items() if each not in (kind, "blank", "label"))

    def _type(self) -> tuple[str, pa.DataType]:
        if self._kind == "words":
            return "VARCHAR", pa.string()
        if self._kind == "date":
            return ("TIMESTAMP", pa.timestamp("us")) if self._longest_date > 10 else ("DATE", pa.date32())
        if self._decimals > _MOST_DECIMALS or self._digits > 38 - _MOST_DECIMALS:
            return "DOUBLE", pa.float64()
        if self._decimals or self._digits > _MOST_DIGITS:
            return "DECIMAL", pa.decimal128(38, self._decimals)
        return "BIGINT", pa.int64()

    @property
    def _has_strays(self) -> bool:
        return self._kind != "words" and self._strays(self._kind) > 0

    @property
    def _has_units(self) -> bool:
        # Accounts print a currency only on some rows, but a percentage among amounts is another kind of thing.
        return self._kind == "number" and (len(self._units) > 1 or ("%" in self._units and self._has_bare_numbers))

    def described(self, name: str, unit_name: str, text_name: str) -> list[Column]:
        """Itself, and then the columns for its units if they differ, and for its cells that are not of its type."""
        notes, extra = [self._assumption] if self._assumption and self._kind == "number" else [], []
        if self._has_units:
            notes.append(f"Its units differ ({', '.join(sorted(self._units)[:8])}); group by {unit_name}.")
            extra.append(Column(unit_name, "VARCHAR"))
        if self._has_strays:
            notes.append(
                f"It is NULL where a cell is not a {self._kind} ({self._strays(self._kind)}); see {text_name}."
            )
            extra.append(Column(text_name, "VARCHAR"))
        if self._kind == "words" and self._kinds["unordered date"]:
            notes.append(
                "Its dates are text, since nothing shows whether the day or the month comes first; "
                f"say which, as in strptime({name}, '%d/%m/%Y')."
            )
        unit = next(iter(self._units)) if self._kind == "number" and self._units and not self._has_units else ""
        if self._kind == "number" and not self._units and (stated := _UNIT_IN_HEADING.search(self.heading)):
            unit = stated[0].strip("()[] ")
        return [Column(name, self._type()[0], self.heading, unit, notes), *extra]

    def batches(self) -> Iterator[tuple[Array, list[Array]]]:
        """Each batch's cells as shown, with an array for each of the columns described."""
        readings = iter(self._readings)
        for batch in self._cells:
            shown = batch["shown"]
            if self._kind == "words":
                yield shown, [pc.if_else(pc.equal(shown, ""), None, shown)]
                continue
            kinds, plain, units = next(readings).columns
            typed = pc.equal(kinds, self._kind)
            arrays = [pc.if_else(typed, plain, None).cast(self._type()[1])]
            if self._has_units:
                arrays.append(units)
            if self._has_strays:
                arrays.append(pc.if_else(pc.or_(typed, pc.equal(kinds, "blank")), None, shown))
            yield shown, arrays
