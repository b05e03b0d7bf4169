"""Matching a question's words to one table: which rows it means, and which columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

from seecite.agent.grounding.numbers import numbers
from seecite.agent.outcomes.premises import mentions
from seecite.agent.understanding.question import Phrase, Question
from seecite.core.dates import month_named
from seecite.core.tables import Column, TableInfo
from seecite.core.terms import content_words, is_year, stems, terms
from seecite.tools.toolbox import Toolbox

_MOST_VALUES = 500
_ABBREVIATED = (3, 4)


def is_numeric(column: Column) -> bool:
    return column.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))


def is_dated(column: Column) -> bool:
    return column.type.startswith(("DATE", "TIMESTAMP"))


def description(table: TableInfo) -> str:
    headings = ", ".join(column.heading or column.name for column in table.columns)
    return f"{PurePath(table.source.member or table.source.path).stem.replace('_', ' ')}. {table.title}: {headings}"


@dataclass
class TableMatch:
    """What a question says of one table's rows and columns."""

    question: Question
    table: TableInfo
    values: dict[str, list[str]] = field(default_factory=dict)
    """For each text column, those of its values that the question names."""
    explained: set[str] = field(default_factory=set)
    """The stems of the question that those account for."""

    @classmethod
    def of(cls, question: Question, table: TableInfo, tools: Toolbox) -> TableMatch:
        match, asked = cls(question, table), stems(question.text)
        named: list[tuple[str, str, set[str]]] = []
        for column, value in _values_like(question, table, tools):
            own = stems(value)
            whole = own and mentions(question.text, value) and not own <= stems(description(table))
            partly = [phrase for phrase in question.of("subject", "period") if _names(phrase, value)]
            if whole or partly:
                named.append((column, value, (own & asked) | stems(" ".join(phrase.text for phrase in partly))))
        for column, value, used in named:
            # "Full service" beats "Service", and the shop "Old Town" beats the address that ends in it.
            rivals = [(other, words) for _, other, words in named if used <= words]
            is_beaten = any(used < words or (stems(other) == used != stems(value)) for other, words in rivals)
            is_taken = any(used == words for own, _, words in named if own in match.values and own != column)
            if not (is_beaten or is_taken):
                match.values.setdefault(column, []).append(value)
                match.explained |= used
        return match

    @property
    def named(self) -> list[str]:
        return [value for own in self.values.values() for value in own]

    def columns_named(self, columns: Iterable[Column]) -> list[Column]:
        """Those whose headings have words of the question, the best match first."""
        asked, wanted = (
            stems(self.question.without(*self.question.of("document"))) - self.explained,
            stems(self.question.words("field")),
        )

        def fit(column: Column) -> float:
            own = stems(column.heading or column.name.replace("_", " "))
            shared = {word for word in asked if any(_same(word, other) for other in own)}
            return len(shared) + len(shared & wanted) + len(shared) / max(len(own), 1)

        return sorted(filter(fit, columns), key=fit, reverse=True)

    def conditions(self, measure: Column | None) -> list[str] | None:
        """The WHERE clause's parts. None if the question has a bound or a period that the table cannot apply."""
        parts = [among(column, values) for column, values in self.values.items()]
        bounds = self.question.of("above", "below")
        for period in self.question.of("period"):
            bound = next((each for each in bounds if 0 <= period.span.start - each.span.end <= 1), None)
            bounds = [each for each in bounds if each is not bound]
            if (own := self.during(period, measure, bound)) is None:
                return None
            parts += own
        for bound in bounds:
            limits = numbers(self.question.text[bound.span.end :])
            column = next(iter(self.columns_named(filter(is_numeric, self.table.columns))), measure)
            if not (limits and column and is_numeric(column)):
                return None
            parts.append(f"{column.name} {_sign(bound)} {limits[0]:f}")
            self.explained |= stems(f"{bound.text} {limits[0]:f}")
        return parts

    def during(self, period: Phrase, measure: Column | None, bound: Phrase | None = None) -> list[str] | None:
        columns, parts = self.table.columns, []
        dated = [*self.columns_named(filter(is_dated, columns)), *filter(is_dated, columns)]
        years = [column for column in columns if is_numeric(column) and "year" in stems(column.name)]
        for word in (word for word in content_words(period.text) if not stems(word) <= self.explained):
            unit, number = ("year", int(word)) if is_year(word) else ("month", month_named(word))
            if number and dated:
                parts.append(f"{unit}({dated[0].name}) {_sign(bound)} {number}")
            elif unit == "year" and years and not (measure and word in terms(measure.name)):
                parts.append(f"{years[0].name} {_sign(bound)} {number}")
            elif bound or not mentions(self._name(measure), word):
                return None
        return parts

    def unexplained(self) -> tuple[list[str], list[str]]:
        """The subjects, and then the other words, that name nothing in the table."""
        known = f"{description(self.table)} {' '.join(self.explained)}"
        subjects = [each.text for each in self.question.of("subject") if not stems(each.text) <= self.explained]
        words = [
            word for word in self.question.rest("subject", "period", "document") if not stems(word) <= self.explained
        ]
        headings = stems(description(self.table))
        others = [word for word in words if not any(_same(own, other) for own in stems(word) for other in headings)]
        return [subject for subject in subjects if not mentions(known, subject)], others

    def _name(self, measure: Column | None) -> str:
        return f"{description(self.table).partition(':')[0]} {measure.heading if measure else ''}"


def among(column: str, values: list[str]) -> str:
    literals = ["'" + value.replace("'", "''") + "'" for value in values]
    return f"{column} = {literals[0]}" if len(values) == 1 else f"{column} IN ({', '.join(literals)})"


def _sign(bound: Phrase | None) -> str:
    return "=" if bound is None else ">" if bound.role == "above" else "<"


def _names(phrase: Phrase, value: str) -> bool:
    month = month_named(phrase.text) if phrase.role == "period" else None
    return (
        month in map(month_named, terms(value)) if month else bool(stems(phrase.text)) and mentions(value, phrase.text)
    )


def _same(word: str, heading: str) -> bool:
    """Headings are often cut short, as "Ext" and "Desc" are."""
    return word == heading or (len(heading) in _ABBREVIATED and heading.isalpha() and word.startswith(heading))


def _values_like(question: Question, table: TableInfo, tools: Toolbox) -> list[tuple[str, str]]:
    """The text values in which a word starts as one of the question's does."""
    starts = "|".join(sorted({word[:3] for word in content_words(question.text) if word.isalnum()}))
    selects = [
        f"(SELECT DISTINCT '{column.name}', {column.name} FROM {table.name}"
        f" WHERE regexp_matches(lower({column.name}), '(^|[^\\pL])({starts})') LIMIT {_MOST_VALUES})"
        for column in table.columns[:40]
        if column.type == "VARCHAR"
    ]
    rows = tools.sql.query(" UNION ALL ".join(selects)).rows if selects and starts else []
    return [(str(column), str(value)) for column, value in rows]
