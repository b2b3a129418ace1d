"""OccamNet with two inputs and one layer: a distribution over functions of the last two numbers.

Each argument of each primitive picks an input, and the output picks an input or a primitive.
That is 45 weights and 34 paths. Paths that compute the same function add up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, product

import numpy as np

from ..runtime.numbers import Number
from .primitives import IDENTITY, PRIMITIVES, Primitive, UndefinedError, written

INPUTS = 2
ARGUMENTS = sum(primitive.arity for primitive in PRIMITIVES)
SOURCES = INPUTS + len(PRIMITIVES)
"""What the output can pick: the inputs, then the primitives."""
FIRST_ARGUMENT = (0, *accumulate(primitive.arity for primitive in PRIMITIVES))

OUTPUT_OFFSETS = (0.0,) * INPUTS + tuple(p.arity * math.log(INPUTS) for p in PRIMITIVES)
"""Added to the output's logits, these make every path equally likely when all logits are 0."""


def argument_weight(node: int, argument: int, source: int) -> int:
    """Where a weight lies in the flat list: every argument's choices, then the output's."""
    return (FIRST_ARGUMENT[node] + argument) * INPUTS + source


def output_weight(source: int) -> int:
    return ARGUMENTS * INPUTS + source


@dataclass(frozen=True)
class Route:
    """One path through the network."""

    node: int | None
    """The primitive that it passes, or None if the output reads an input directly."""
    inputs: tuple[int, ...]

    @property
    def primitive(self) -> Primitive:
        return IDENTITY if self.node is None else PRIMITIVES[self.node]

    @property
    def weights(self) -> list[int]:
        if self.node is None:
            return [output_weight(self.inputs[0])]
        chosen = [argument_weight(self.node, *choice) for choice in enumerate(self.inputs)]
        return [*chosen, output_weight(INPUTS + self.node)]

    def value(self, inputs: Sequence[Fraction | None]) -> Fraction:
        arguments = [inputs[index] for index in self.inputs]
        if None in arguments:
            raise UndefinedError("the text lacks a usable number for it")
        return self.primitive(*arguments)  # type: ignore[arg-type]


ROUTES = (
    *(Route(None, (source,)) for source in range(INPUTS)),
    *(
        Route(node, inputs)
        for node, primitive in enumerate(PRIMITIVES)
        for inputs in product(range(INPUTS), repeat=primitive.arity)
    ),
)
INCIDENCE = np.array([np.isin(range(output_weight(SOURCES)), route.weights) for route in ROUTES])
"""[route, weight]: whether a route uses a weight."""


def _functions() -> list[list[int]]:
    """Routes grouped by their value at a point where different functions differ."""
    generic = Fraction("1.37"), Fraction("2.91")
    groups: dict[Fraction, list[int]] = {}
    for index, route in enumerate(ROUTES):
        groups.setdefault(route.value(generic), []).append(index)
    return list(groups.values())


_FUNCTIONS = _functions()


@dataclass(frozen=True)
class Call:
    """A function of the numbers in reach."""

    route: Route
    """The likeliest of the routes that compute it."""
    probability: float
    expression: str
    operands: tuple[Fraction | None, ...]
    value: Fraction | None
    text: str
    """The value as it is written into the reply, or why there is none."""


def in_slots(numbers: Sequence[Number]) -> list[Fraction | None]:
    """The network's inputs: the last numbers, with None where the text has too few."""
    return ([None] * INPUTS + [number.value for number in numbers])[-INPUTS:]


def _operand_text(value: Fraction | None, primitive: Primitive) -> str:
    if value is None:
        return "?"
    return f"({written(value)})" if value < 0 and primitive.arity > 1 else written(value)


def _call(route: Route, probability: float, inputs: Sequence[Fraction | None]) -> Call:
    operands = tuple(inputs[index] for index in route.inputs)
    texts = (_operand_text(operand, route.primitive) for operand in operands)
    expression = route.primitive.notation.format(*texts)
    try:
        value = route.value(inputs)
    except UndefinedError as error:
        return Call(route, probability, expression, operands, None, str(error))
    return Call(route, probability, expression, operands, value, written(value))


def likeliest_calls(weights: Sequence[float], numbers: Sequence[Number], count: int) -> list[Call]:
    """The `count` most probable functions under `weights`, evaluated on the last numbers."""
    chance = np.where(INCIDENCE, weights, 1).prod(axis=1)
    ranked = sorted(_FUNCTIONS, key=lambda routes: -chance[routes].sum())[:count]
    calls = []
    for routes in ranked:
        shown = max(routes, key=lambda index: chance[index])
        calls.append(_call(ROUTES[shown], float(chance[routes].sum()), in_slots(numbers)))
    return calls


def routes_giving(value: Fraction, numbers: Sequence[Number]) -> list[bool]:
    """For each route, whether it gives `value`. This is all the supervision that there is."""
    inputs = in_slots(numbers)

    def gives(route: Route) -> bool:
        try:
            return route.value(inputs) == value
        except UndefinedError:
            return False

    return [gives(route) for route in ROUTES]
