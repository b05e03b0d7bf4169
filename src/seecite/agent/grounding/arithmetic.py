"""Arithmetic on recorded numbers, done by code and never by the model."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from seecite.agent.trace import Result

_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": lambda value, places=0: rounded(value, int(places)),
}
# Small counts, the calendar and changes of unit need no source.
_COMMON = {*map(Decimal, [*range(13), 24, 52, 60, 360, 365]), *(Decimal(10) ** power for power in range(2, 13))}
_LONGEST = 500
_NAMED = re.compile(r"(?:([^\W\d]\w*)\s*=\s*)?(.*?)(?:\s*=.*)?", re.S)
"""A result that the model has added, after a second equals sign, is ignored."""


class UnsoundError(ValueError):
    """A calculation or an answer that code can tell is wrong. The message is shown to the model."""


def work_out(lines: Sequence[str], recorded: Collection[Decimal], earlier: Sequence[Result] = ()) -> list[Result]:
    """The results of lines such as "margin = profit / sales". A line may use the results before it."""
    results = list(earlier)
    for line in filter(str.strip, lines):
        name, expression = _NAMED.fullmatch(line.strip()).groups("")  # type: ignore[union-attr]
        known = [*recorded, *(value for each in results for value in (each.value, rounded(each.value, 4)))]
        value = calculate(expression, known, {each.name: each.value for each in results})
        # What was rounded on purpose keeps its decimals, as in -3.70.
        results.append(
            Result(name, expression, value, f"{value + 0:,f}" if _is_rounded(expression) else spelled(value))
        )
    return results[len(earlier) :]


def _is_rounded(expression: str) -> bool:
    outermost = ast.parse(expression, mode="eval").body
    return isinstance(outermost, ast.Call) and ast.unparse(outermost.func) == "round"


def calculate(expression: str, recorded: Collection[Decimal], named: Mapping[str, Decimal] | None = None) -> Decimal:
    # A figure that a table gives in thousands may be written in millions.
    known = _COMMON | {abs(number).scaleb(power) for number in recorded for power in range(-9, 10, 3)}

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(value=int() | float() as literal):
                if (number := Decimal(str(literal))) not in known:
                    raise UnsoundError(f"{literal} is not in the evidence")
                return number
            case ast.Name(name) if named and name in named:
                return named[name]
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left), value(right))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return Decimal(_FUNCTIONS[name](*map(value, arguments)))
        raise UnsoundError("use only plain numbers, earlier results' names, + - * / **, round, abs, min and max")

    if len(expression) > _LONGEST:
        raise UnsoundError("the calculation is too long")
    try:
        result = value(ast.parse(expression.strip(), mode="eval").body)
        spelled(result)  # Refuses a result too large to write out.
    except UnsoundError:
        raise
    except SyntaxError, ArithmeticError, TypeError, ValueError, RecursionError, MemoryError:
        raise UnsoundError(f"{expression} cannot be worked out") from None
    return result


def rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def spelled(value: Decimal) -> str:
    """At most four decimals, or four significant digits for a small number."""
    places = max(4, 3 - value.adjusted())
    return f"{rounded(value, places).normalize() + 0:,f}"


def restates(stated: Decimal, known: Decimal) -> bool:
    """Whether a number is a known one, perhaps rounded or moved between thousands and millions."""
    places = max(0, -int(stated.as_tuple().exponent))
    error = Decimal("0.5").scaleb(-places)
    return stated == known or (
        stated != 0 and any(abs(known.scaleb(power) - stated) <= error for power in range(-9, 10, 3))
    )
