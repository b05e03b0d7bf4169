"""Working out what a question asks of some named values, with the working shown."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from seecite.agent.answer import Conclusion
from seecite.agent.grounding.arithmetic import spelled
from seecite.agent.profiles.guided.methods.values import Found
from seecite.agent.understanding.question import Question
from seecite.core.terms import content_words, is_number
from seecite.core.values import value_of


def combined(question: Question, values: Mapping[str, Found]) -> Conclusion | None:
    """None if the values cannot be compared, or if one place was read for two of them."""
    typed: dict[str, Any] = {name: found.value for name, found in values.items()}
    evidence = [entry for found in values.values() for entry in found.evidence]
    places = {(entry.source, entry.finding) for found in values.values() for entry in found.evidence[:1]}
    units = {_unit(found) for found in values.values()}
    kinds = {type(value) for value in typed.values()}
    if len(kinds) != 1 or None in typed.values() or len(units) > 1 or len(places) < len(values):
        return None
    listing = "; ".join(f"{name}: {found.text}" for name, found in values.items())
    if question.operation in ("most", "least", "earlier", "later"):
        extreme = (max if question.operation in ("most", "later") else min)(typed.values())
        winners = [name for name, value in typed.items() if value == extreme]
        return Conclusion(" and ".join(winners), listing, evidence) if len(winners) < len(typed) else None
    if kinds != {Decimal} or not (worked := _worked(question.operation, list(typed.values()))):
        return None
    expression, result = worked
    text = f"{spelled(result)}%" if question.operation == "percent" else with_unit(result, "".join(units))
    return Conclusion(text, f"{listing}. {expression} = {spelled(result)}", evidence)


def with_unit(number: Decimal, unit: str) -> str:
    if unit in ("$", "£", "€", "¥", "₹"):
        return f"{'-' * (number < 0)}{unit}{abs(number):,.{0 if number == int(number) else 2}f}"
    if unit.isalpha() and unit.islower() and len(unit) > 2:
        return f"{spelled(number)} {unit}{'s' * (number != 1)}"
    return f"{spelled(number)}{'%' * (unit == '%')}"


def _unit(found: Found) -> str:
    """What its number counts. Values that count different things are not compared."""
    if read := value_of(found.text):
        return read.unit.removesuffix("s") if isinstance(read.value, Decimal) else ""
    words = [word for word in content_words(found.text) if not is_number(word)]
    return "" if isinstance(found.value, date) else " ".join(words[-1:]).removesuffix("s")


def _worked(operation: str | None, numbers: list[Decimal]) -> tuple[str, Decimal] | None:
    shown = [f"({number.normalize():f})" if number < 0 else f"{number.normalize():f}" for number in numbers]
    match operation, numbers:
        case "total", _:
            return " + ".join(shown), sum(numbers, Decimal())
        case "average", _:
            return f"({' + '.join(shown)}) / {len(numbers)}", round(sum(numbers, Decimal()) / len(numbers), 2)
        case "difference", [first, second]:
            return " - ".join(shown[:: 1 if first >= second else -1]), abs(first - second)
        case "percent", [first, second] if first:
            return f"({shown[1]} - {shown[0]}) / {shown[0]} * 100", round((second - first) / first * 100, 1)
    return None
