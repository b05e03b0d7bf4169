"""Running headers and footers, and the page number that is printed in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seecite.core.terms import is_year
from seecite.readers.pages.layout.runs import Row, Run

_BAND = 0.13
_MOST_ROWS = 3
_NUMBER = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(
    r"[-–—|\[(\s]*(?i:(?:page|seite|página|pagina|p\.) ?)?"
    r"(?P<label>(?:[A-Z]-)?\d{1,3}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?: ?(?i:of|/|von|de|sur) ?\d{1,4})?[-–—|\])\s]*"
)


@dataclass(frozen=True)
class Edges:
    """A page's outermost rows, from the outside inwards, and how many of them lie in its margins."""

    top: Sequence[Row]
    bottom: Sequence[Row]
    height: float

    @classmethod
    def of(cls, rows: Sequence[Row], height: float) -> Edges:
        return cls(rows[: _MOST_ROWS + 1], rows[::-1][: _MOST_ROWS + 1], height)


@dataclass(frozen=True)
class Margins:
    header: list[Row]
    footer: list[Row]
    label: str | None


def margins_of(page: Edges, neighbours: Mapping[int, Edges], body_size: float) -> Margins:
    """`neighbours` are nearby pages, by how many pages later they come."""
    labels: list[tuple[bool, str]] = []
    found = []
    for at_top in (True, False):
        rows = page.top if at_top else page.bottom
        others = {
            distance: [run for row in (other.top if at_top else other.bottom) for run in row]
            for distance, other in neighbours.items()
        }
        count = 0
        for at, row in enumerate(rows[:_MOST_ROWS]):
            depth = row[0].bottom / page.height if at_top else 1 - row[0].top / page.height
            inner = rows[at + 1] if at + 1 < len(rows) else None
            # A short page that was printed from the web has its number straight after its text.
            is_last_line = not at_top and not at and len(row) == 1 and inner is not None
            if (depth > _BAND and not is_last_line) or len(row) > 4 or _is_of_table(row, inner):
                break
            recurring = [
                number for run in row if (number := _recurs(run, others, depth <= _BAND, len(row) == 1)) is not None
            ]
            counted = list(filter(None, recurring))
            bare = [m["label"] for run in (row[0], row[-1]) if (m := _PAGE_NUMBER.fullmatch(run.text))]
            is_clear = not inner or max(inner[0].top - row[0].bottom, row[0].top - inner[0].bottom) > row[0].size / 2
            is_numbered = (
                bool(bare) and not at and is_clear and (len(row) == 1 or not row[-1].is_figure or depth < 0.08)
            )
            is_small = max(run.size for run in row) < 1.3 * body_size or depth < 0.07
            if not (counted or (depth <= _BAND and is_small and (is_numbered or 2 * len(recurring) >= len(row)))):
                break
            labels += [(True, number) for number in counted] + [(False, number) for number in bare if is_numbered]
            count = at + 1 if is_clear or counted else count
        found.append(list(rows[:count]))
    header, footer = found
    label = max(labels, key=lambda entry: entry[0])[1] if labels else None
    return Margins(header, [row for row in footer[::-1] if row not in header], label)


def _is_of_table(row: Row, inner: Row | None) -> bool:
    """A table's header comes again on each page too, and its figures may happen to count up."""
    if sum(run.is_figure for run in row) > 1:
        return True
    if inner is None or len(row) < 2 or abs(inner[0].top - row[0].top) > 2.6 * row[0].size:
        return False
    return len(inner) > 1 and all(sum(map(run.overlaps, inner)) <= 1 for run in row) and len(inner) >= len(row)


def _recurs(run: Run, others: Mapping[int, Sequence[Run]], in_band: bool, is_alone: bool) -> str | None:
    """None unless it is on a nearby page too. Then the number in it that counts the pages, or an empty string."""
    wording, numbers = _NUMBER.sub("#", run.text), _NUMBER.findall(run.text)
    found = None
    for distance, runs in others.items():
        for other in runs:
            is_level = in_band and abs(other.top - run.top) < run.size
            if abs(len(other.text) - len(run.text)) > 1 or _NUMBER.sub("#", other.text) != wording:
                continue
            changed = [pair for pair in zip(numbers, _NUMBER.findall(other.text), strict=True) if pair[0] != pair[1]]
            if len(changed) == 1 and int(changed[0][1]) - int(changed[0][0]) == distance:
                if (is_level or is_alone) and (bare := _PAGE_NUMBER.fullmatch(run.text)):
                    return bare["label"]
                # "Figure 3", "Markets (2)" and a year count up too, but not the pages.
                if is_level and not (re.match(r"\w+ #(?!.*[|–—-])|.*\(#\)$", wording) or is_year(changed[0][0])):
                    return str(changed[0][0])
            elif not changed and is_level:
                found = ""
    return found
