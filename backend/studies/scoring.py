"""Marking a reply against a known answer, the same way in every explorer and study."""

import re
from fractions import Fraction

from ..text.numbers import read_numbers

TOLERANCE = 1e-5
"""A reply is right if its relative error is at most this."""
_HUGE = Fraction(10**300)

# These patterns read a reply in which each number is one \0.
_TERM = r"(?:[ ($√{-]|sqrt|\\[a-z]+)*\0(?:[ ]?[)}°]|[ ]squared|[ ]cubed|%|\\right\))*"
_OPERATOR = (
    r"(?:\*\*|[-+*/×÷·⋅−^x]|\\times|\\cdot|\\div|\{|plus|minus|times|over|mod|(?:percent[ ])?of"
    r"|(?:multiplied|divided)[ ]by|(?:more|less)[ ]than|to[ ]the[ ]power[ ]of)"
)
_NAMES_AN_OPERATION = re.compile(
    r"\b(?:sum|difference|product|ratio|quotient|add|subtract|multipl|divid)", re.IGNORECASE
)
_EQUALS = re.compile(
    r" *(?:[=≈]|is equal to|equals|is|gives(?: us| you)?|makes)(?: about| approximately)?(?: ?\*\*)?",
    re.IGNORECASE,
)


def _end_of_working(reply: str, values: list[Fraction]) -> Fraction | None:
    """Follow the equals signs from the first number, and give the last side that is one number."""
    first = reply.index("\0")
    joined = "|and|by|from|to" if _NAMES_AN_OPERATION.search(reply, 0, first) else ""
    side = re.compile(rf"{_TERM}(?:[ ]?(?:{_OPERATOR}{joined}){_TERM})*", re.IGNORECASE)
    stated, at = None, first
    while found := side.match(reply, at):
        numbers = values[reply.count("\0", 0, at) : reply.count("\0", 0, found.end())]
        if len(numbers) == 1 and (stated is None or "%" not in found[0]):
            stated = numbers[0]
        elif found[0].strip() == "\0/\0" and numbers[1] > 1:
            fraction = numbers[0] / numbers[1]
            stated = fraction if fraction.denominator == numbers[1] else stated  # In lowest terms.
        if not (equals := _EQUALS.match(reply, found.end())):
            break
        at = equals.end()
    return stated


def stated_answer(reply: str, last: bool = False) -> Fraction | None:
    """The number that a reply gives as its answer, or None if it gives none.

    That is its first number, unless the reply opens with working, as in `9 + 2 = 11`. Then it is
    the result of the working, and working that has no result is no answer. With `last`, which
    suits a reply that reasons in prose, it is the last number.
    """
    values, parts, end = [], [], 0
    for number in read_numbers(reply):
        if number.value is not None:
            values.append(number.value)
            parts.append(reply[end : number.start].replace("\0", ""))
            end = number.end
    if not values:
        return None
    marked = "\0".join([*parts, reply[end:].replace("\0", "")])
    return values[-1] if last else _end_of_working(marked, values)


def relative_error(reply: str, answer: float | Fraction, last: bool = False) -> float | None:
    """|stated − answer| / max(1, |answer|), or None if the reply states no answer."""
    if (stated := stated_answer(reply, last)) is None:
        return None
    truth = Fraction(answer)
    return float(min(abs(stated - truth) / max(abs(truth), Fraction(1)), _HUGE))


def is_right(reply: str, answer: float | Fraction, last: bool = False) -> bool:
    """Whether the reply states `answer`, to within `TOLERANCE`."""
    error = relative_error(reply, answer, last)
    return error is not None and error <= TOLERANCE
