"""Marking a reply against a known answer, the same way in every study."""

from fractions import Fraction

from ..text.numbers import read_numbers

TOLERANCE = 1e-5
"""A reply is right if its relative error is at most this."""
_HUGE = Fraction(10**300)


def relative_error(reply: str, answer: float, last: bool = False) -> float | None:
    """|said − answer| / max(1, |answer|), by the first number or the `last`. None if there is none."""
    said = [number.value for number in read_numbers(reply) if number.value is not None]
    if not said:
        return None
    truth = Fraction(answer)
    return float(min(abs(said[-1 if last else 0] - truth) / max(abs(truth), Fraction(1)), _HUGE))
