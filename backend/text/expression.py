"""Expressions over OccamNet's primitives."""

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


def shown(expression: Expression, inside_infix: bool = False) -> str:
    """With brackets round every inner operation, so that no rule of precedence is needed."""
    if isinstance(expression, Fraction):
        text = "e" if expression == E else written(expression)
        return f"({text})" if inside_infix and expression < 0 else text
    notation = PRIMITIVES[expression.symbol].notation
    infix = notation.startswith("{}")
    text = notation.format(*(shown(argument, infix) for argument in expression.arguments))
    return f"({text})" if inside_infix and infix else text
