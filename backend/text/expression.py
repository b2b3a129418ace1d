"""Expressions over OccamNet's primitives."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from .primitives import PRIMITIVES, E, written


@dataclass(frozen=True)
class Apply:
    symbol: str
    arguments: tuple["Apply | Fraction", ...]


Expression = Apply | Fraction


def apply(symbol: str, *arguments: Expression) -> Apply:
    return Apply(symbol, arguments)


def evaluate(expression: Expression) -> Fraction:
    """Raises UndefinedError where there is no value."""
    if isinstance(expression, Fraction):
        return expression
    return PRIMITIVES[expression.symbol](*map(evaluate, expression.arguments))


def depth(expression: Expression) -> int:
    return 0 if isinstance(expression, Fraction) else 1 + max(map(depth, expression.arguments))


def leaves(expression: Expression) -> list[Fraction]:
    if isinstance(expression, Fraction):
        return [expression]
    return [leaf for argument in expression.arguments for leaf in leaves(argument)]


def chained(first: Expression, rest: Iterable[tuple[str, Expression]]) -> Expression:
    """`first`, then each operator with its operand. × and ÷ bind before + and −."""
    signs, terms = ["+"], [first]
    for symbol, operand in rest:
        if symbol in ("×", "÷"):
            terms[-1] = apply(symbol, terms[-1], operand)
        else:
            signs.append(symbol)
            terms.append(operand)
    total = terms[0]
    for sign, term in zip(signs[1:], terms[1:], strict=True):
        total = apply(sign, total, term)
    return total


def shown(expression: Expression, inside_infix: bool = False) -> str:
    """With brackets round every inner operation, except along a sum or a product."""
    if isinstance(expression, Fraction):
        text = "e" if expression == E else written(expression)
        return f"({text})" if inside_infix and expression < 0 else text
    primitive, (first, *rest) = PRIMITIVES[expression.symbol], expression.arguments
    infix = primitive.notation.startswith("{}")
    along = isinstance(first, Apply) and any(
        {first.symbol, expression.symbol} <= run for run in ({"+", "−"}, {"×"})
    )
    subtracts = expression.symbol == "gap"
    parts = [shown(first, infix and not along), *(shown(a, infix or subtracts) for a in rest)]
    text = primitive.notation.format(*([", ".join(parts)] if primitive.variadic else parts))
    return f"({text})" if inside_infix and infix else text
