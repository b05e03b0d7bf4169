"""What is known of a table that SQL can query, and what a query gives back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from seecite.core.source import Source

type Scalar = bool | int | float | Decimal | date | str | None

PLACE_COLUMNS = ("_page", "_row", "_part", "_member")
"""Where each row stands. A query may name these, but * leaves them out."""
TOTAL_COLUMN = "_total"
"""Whether a row is one of the table's printed totals."""


@dataclass(frozen=True)
class Column:
    name: str
    """Its name in SQL."""
    type: str
    """Its SQL type: VARCHAR, BIGINT, DECIMAL, DOUBLE, DATE or TIMESTAMP."""
    heading: str = ""
    """As shown."""
    unit: str = ""
    notes: Sequence[str] = ()
    """What was assumed or left out in typing it, in plain sentences."""


@dataclass(frozen=True)
class TableInfo:
    """A table of a file, as SQL sees it."""

    title: str
    source: Source
    columns: Sequence[Column]
    rows: int
    notes: Sequence[str] = ()
    """Such as which rows were left out as totals."""
    name: str = ""
    """Its name in SQL, which depends on the other tables of its library."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> TableInfo:
        place: dict[str, Any] = {
            key: tuple(each) if isinstance(each, list) else each for key, each in stored["source"].items()
        }
        columns = [Column(**column) for column in stored["columns"]]
        return cls(**{**stored, "source": Source(**place), "columns": columns})


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[tuple[Scalar, ...]]
    sources: list[Source]
    """The tables that were read or, after a simple WHERE on one table, the rows that it kept."""
    notes: Sequence[str] = ()
    """What was assumed or left out in the tables and columns that the query names."""

    def to_json(self) -> dict[str, Any]:
        """Dates are in ISO form. A decimal is a number, or text if a float would not keep its digits."""
        rows = [list(map(_json_value, row)) for row in self.rows]
        return {"columns": self.columns, "rows": rows, "sources": list(map(asdict, self.sources)), "notes": self.notes}


def _json_value(value: Scalar) -> Scalar:
    match value:
        case Decimal():
            return float(value) if Decimal(repr(float(value))) == value else f"{value:f}"
        case float() if not math.isfinite(value):
            return str(value)
        case date():
            return value.isoformat()
    return value
