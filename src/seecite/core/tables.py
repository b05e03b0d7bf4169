"""What is known of a table that SQL can query, and what a query gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from seecite.core.source import Source

type Scalar = bool | int | float | Decimal | date | str | None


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


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[tuple[Scalar, ...]]
    sources: list[Source]
    """The tables that were read."""
    notes: Sequence[str] = ()
    """What was assumed or left out in the tables and columns that the query names."""
