"""What the model says after the whole prompt, and where that appears. Loads without torch."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from ..runtime.errors import InputError
from ..runtime.records import Array
from ..studies.scoring import is_right, stated_answer
from ..text.answers import read_answer
from ..text.numbers import json_number
from .expected import expected_answer
from .variables import Token

Source = Literal["right", "typed", "model"]
SOURCES: dict[Source, str] = {
    "right": "the right answer",
    "typed": "your target",
    "model": "the model's own answer",
}
_LONGEST_TARGET = 40


def clean_target(target: str | float) -> str:
    """A typed target as text. It is usually a number, but may be a word."""
    text = " ".join(str(target).split())
    if len(text) > _LONGEST_TARGET:
        raise InputError(
            f"The target has {len(text):,} characters; the limit is {_LONGEST_TARGET}. Type one number."
        )
    return text


@dataclass(frozen=True)
class Reply:
    """The model's greedy continuation: its first line, or in a chat its whole turn."""

    text: str
    cut_off: bool = False
    """Whether the model had more to write."""

    @property
    def shown(self) -> str:
        return (self.text or "(nothing)") + "…" * self.cut_off


@dataclass(frozen=True)
class Target:
    """The answer whose probability is followed, and the one token of it that is measured."""

    text: str
    source: Source
    tokens: tuple[Token, ...]
    """The answer as it would follow the prompt. A lone space may come first."""
    index: int
    """Of the measured token, in `tokens`."""

    @property
    def token(self) -> Token:
        return self.tokens[self.index]

    @property
    def prefix(self) -> tuple[Token, ...]:
        """The tokens before the measured one, which join the prompt."""
        return self.tokens[: self.index]

    @property
    def choices(self) -> tuple[Token, ...]:
        """The tokens that can be measured."""
        return self.tokens[len(self.tokens) > 1 and self.tokens[0].text == " " :]

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "source": self.source,
            "token": self.token.text,
            "id": self.token.id,
            "prefix": [token.id for token in self.prefix],
        }


@dataclass(frozen=True)
class Readout:
    """The reply, and the logit lens at the place where the target's token would come."""

    reply: Reply
    target: Target
    log_probability: float
    """The target token's, from the model's own output."""
    top_tokens: tuple[str, ...]
    """[layer]: the likeliest token by the lens. Empty if the lens does not fit the architecture."""
    probabilities: Array
    """[layer]: the target token's, over the whole vocabulary."""
    shares: Array
    """[layer]: the same among the number tokens alone."""

    @property
    def answer_layer(self) -> int | None:
        """The layer from which the target stays the likeliest token, or None if it does not end so."""
        others = [at for at, top in enumerate(self.top_tokens) if top != self.target.token.text]
        first = max(others, default=-1) + 1
        return first if first < len(self.top_tokens) else None

    def lens_json(self) -> list[dict[str, Any]]:
        rows = zip(self.top_tokens, self.probabilities.tolist(), self.shares.tolist(), strict=True)
        return [{"token": t, "target_probability": p, "target_share": s} for t, p, s in rows]


@dataclass(frozen=True)
class Verdict:
    """The model's answer against the right one."""

    expected: Fraction | None
    """The prompt's own value if that can be read, else a typed target's."""
    stated: Fraction | None
    """The number that the reply gives as its answer."""
    right: bool | None
    """None if nothing is expected, or if a chat reply was cut off before its end."""

    def to_json(self) -> dict[str, Any]:
        numbers = {"expected": json_number(self.expected), "stated": json_number(self.stated)}
        return numbers | {"right": self.right}


def _typed_value(target: str) -> Fraction | None:
    try:
        return Fraction(str(read_answer(target)))
    except InputError:
        return None  # A word may be a target, but cannot be marked.


def verdict_on(reply: Reply, prompt: str, target: str = "", chat: bool = False) -> Verdict:
    """Mark a reply with the scorer that the studies use."""
    expected = expected_answer(prompt)
    expected = _typed_value(target) if expected is None else expected
    if chat and reply.cut_off:
        return Verdict(expected, None, None)
    right = None if expected is None else is_right(reply.text, expected, last=chat)
    return Verdict(expected, stated_answer(reply.text, last=chat), right)


def nullable(values: np.ndarray) -> list[Any]:
    """An array as nested lists for JSON, with None for NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()
