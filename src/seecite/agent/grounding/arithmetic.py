"""Arithmetic on recorded numbers, done by code and never by the model."""

import ast
import operator
from collections.abc import Callable, Collection
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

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


class UnsoundError(ValueError):
    """A calculation or an answer that code can tell is wrong. The message is shown to the model."""


def calculate(expression: str, recorded: Collection[Decimal]) -> Decimal:
    known = _COMMON | {abs(number) for number in recorded}

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(value=int() | float() as literal):
                if (number := Decimal(str(literal))) not in known:
                    raise UnsoundError(f"{literal} is not in the evidence cited")
                return number
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left), value(right))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return Decimal(_FUNCTIONS[name](*map(value, arguments)))
        raise UnsoundError("use only plain numbers, + - * / **, round, abs, min and max")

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
