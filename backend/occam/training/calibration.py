"""Choosing how sure OccamNet must be, on text from other sources than its training text.

The decoder is overconfident on unfamiliar text. A logistic regression turns its probability into
the chance that it is really right, and the threshold is put where that chance is `_WORTH_WRITING`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from ...text.expression import evaluate
from ...text.numbers import read_numbers
from ...text.parser import formula
from ..heads import Heads
from ..network import REACH, likeliest_calls
from ..request import SURE_ENOUGH
from .examples import Example, Piece
from .fit import Data, decoded_weights
from .people import Asked
from .problems import computed, filled
from .templates import rows

_WORTH_WRITING = 0.6
"""A wrong value is taken to cost half as much again as a right one gains."""
_MOST_DEMANDING = 0.99


@dataclass(frozen=True)
class Attempt:
    probability: float
    right: bool


def calibration_examples(asked: Sequence[Asked], most: int) -> list[Example]:
    """Up to `most` of the built-in stories and of people's, each ending where its answer is due."""
    built_in = [line.rsplit(" :: ", 1) for line in rows("calibration.txt")]
    sources = (
        [Piece(text, computed(filled(answer, {}))) for text, answer in built_in],
        [Piece(f"{a.question} The answer is", computed(formula(a.equation))) for a in asked],
    )
    return [Example((piece,)) for pieces in sources for piece in pieces[:most] if piece.due]


def attempts(heads: Heads, examples: Sequence[Example], data: Data) -> list[Attempt]:
    """What the decoder makes of each example, whose features are `data`."""
    found = []
    for example, weights in zip(examples, decoded_weights(heads, data), strict=True):
        (piece,) = example.pieces
        assert piece.due is not None
        numbers = [n for n in read_numbers(piece.text) if n.value is not None][::-1][:REACH]
        best = likeliest_calls(weights, numbers)[0]
        found.append(Attempt(best.probability, best.value == evaluate(piece.due)))
    return found


def sure_enough(tried: Sequence[Attempt]) -> float:
    """The least probability at which to write a value. It is never under a half."""
    right = [attempt.right for attempt in tried]
    if len(set(right)) < 2:
        return SURE_ENOUGH if all(right) else _MOST_DEMANDING
    odds = logit(np.clip([[attempt.probability] for attempt in tried], 1e-4, 1 - 1e-4))
    fitted = LogisticRegression().fit(odds, right)
    threshold = expit(
        (logit(_WORTH_WRITING) - fitted.intercept_[0]) / max(fitted.coef_[0, 0], 1e-6)
    )
    return round(float(np.clip(threshold, SURE_ENOUGH, _MOST_DEMANDING)), 3)
