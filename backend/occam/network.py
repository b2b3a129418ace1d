"""OccamNet: a distribution over functions of the latest numbers in the text.

The nodes form a binary tree, numbered like a heap from the output. Each node picks a primitive to
apply to its children, or skips them and reads an input. All primitives of a node share its
arguments' weights, which keeps three layers over sixteen inputs to 480 weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from heapq import nlargest
from itertools import product
from math import prod

import numpy as np

from ..runtime.records import Array
from ..text.expression import Expression, apply, evaluate, leaves, shown
from ..text.numbers import Number
from ..text.primitives import PRIMITIVES, E, UndefinedError, written

LAYERS = 3
REACH = 10
"""How many of the text's numbers are inputs. The latest is input 0."""
CONSTANTS = (*map(Fraction, (1, 2, 3, 10, 100)), E)
INPUTS = REACH + len(CONSTANTS)
NODES = 2 ** (LAYERS + 1) - 1
READ = "read"
CHOICES = (READ, *PRIMITIVES)
_BEAM = 12


def children(node: int, symbol: str) -> range:
    return range(2 * node + 1, 2 * node + 1 + PRIMITIVES[symbol].arity)


def input_values(numbers: Sequence[Number]) -> list[Fraction | None]:
    return [number.value for number in numbers] + [None] * (REACH - len(numbers)) + [*CONSTANTS]


@dataclass(frozen=True, eq=False)
class Weights:
    choices: Array
    """[node, choice]: the probability of each of `CHOICES`."""
    sources: Array
    """[node, input]: what the node reads, if it reads."""


@dataclass(frozen=True)
class Pick:
    """One node's part in a path."""

    node: int
    choice: str
    source: int | None = None


@dataclass(frozen=True)
class Call:
    """A function of the numbers in reach."""

    path: tuple[Pick, ...]
    """The likeliest of the paths that give its value."""
    probability: float
    expression: str
    operands: tuple[Fraction, ...]
    value: Fraction | None
    text: str
    """The value as it is written into the reply, or why there is none."""


_Path = tuple[float, tuple[Pick, ...], Expression]


def _beam(
    weights: Weights, values: Sequence[Fraction | None], node: int, layers: int
) -> list[_Path]:
    """The likeliest paths from `node` that use at most `layers` more layers."""
    reads = weights.choices[node, 0] * weights.sources[node]
    paths: list[_Path] = [
        (float(reads[source]), (Pick(node, READ, source),), value)
        for source, value in enumerate(values)
        if value is not None
    ]
    if layers:
        below = [_beam(weights, values, child, layers - 1) for child in children(node, "+")]
        for index in np.argsort(-weights.choices[node, 1:])[:4] + 1:
            symbol = CHOICES[index]
            for parts in product(*(found[:4] for found in below[: PRIMITIVES[symbol].arity])):
                chances, picks, arguments = zip(*parts, strict=True)
                chance = float(weights.choices[node, index]) * prod(chances)
                paths.append((chance, sum(picks, (Pick(node, symbol),)), apply(symbol, *arguments)))
    return nlargest(_BEAM, paths, key=lambda path: path[0])


def _call(chance: float, picks: tuple[Pick, ...], expression: Expression) -> Call:
    call = Call(picks, chance, shown(expression), tuple(leaves(expression)), None, "")
    try:
        value = evaluate(expression)
    except UndefinedError as error:
        return replace(call, text=str(error))
    return replace(call, value=value, text=written(value))


def likeliest_calls(
    weights: Weights, numbers: Sequence[Number], layers: int = LAYERS
) -> list[Call]:
    """The likeliest functions, best first. Paths that give the same value add up."""
    merged: dict[str, Call] = {}
    for path in _beam(weights, input_values(numbers), 0, layers):
        call = _call(*path)
        key = call.expression if call.value is None else call.text
        if key in merged:
            call = replace(merged[key], probability=merged[key].probability + call.probability)
        merged[key] = call
    return sorted(merged.values(), key=lambda call: -call.probability)


def right_picks(
    expression: Expression, numbers: Sequence[Number]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Masks, shaped like `Weights`, of the paths that spell `expression`. None if there is none."""
    values = input_values(numbers)
    choices = np.zeros((NODES, len(CHOICES)), bool)
    sources = np.zeros((NODES, INPUTS), bool)

    def mark(part: Expression, node: int) -> bool:
        if node >= NODES:
            return False
        if isinstance(part, Fraction):
            choices[node, 0], sources[node] = True, [value == part for value in values]
            return bool(sources[node].any())
        choices[node, CHOICES.index(part.symbol)] = True
        arguments = list(part.arguments)
        # Operands that commute go in the text's order. Left free, they would split the probability.
        if part.symbol in "+×" and all(argument in values[:REACH] for argument in arguments):
            arguments.sort(key=lambda argument: -[*values, argument].index(argument))
        return all(map(mark, arguments, children(node, part.symbol)))

    return (choices, sources) if mark(expression, 0) else None
