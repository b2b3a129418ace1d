"""How a request writes a latent's value and an attention head."""

import math
import re
from typing import NamedTuple

from ..runtime.errors import InputError

LARGEST_VALUE = 1000.0

Head = tuple[int, int]
"""(block, head), both counted from 0."""


class LatentValue(NamedTuple):
    position: int
    """The index of a token in the unedited maze's prompt."""
    latent: int
    value: float

    def __str__(self) -> str:
        return f"{self.position}:{self.latent}={self.value:g}"


def read_latent_value(text: str) -> LatentValue:
    """A latent's value at one token, written as `POSITION:LATENT=VALUE`."""
    number = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf"
    match = re.fullmatch(
        rf"(-?\d{{1,9}}):(-?\d{{1,9}})=({number})", "".join(text[:80].lower().split())
    )
    if not match:
        raise InputError(
            f"{text[:40]!r} is not a latent edit. Write one as POSITION:LATENT=VALUE, such as 12:141=0."
        )
    if math.isnan(value := float(match[3])) or abs(value) > LARGEST_VALUE:
        raise InputError(
            f"The latent's value is {value:g}; it must be from {-LARGEST_VALUE:g} to {LARGEST_VALUE:g}."
        )
    return LatentValue(int(match[1]), int(match[2]), value)


def read_head(text: str) -> Head:
    """A head written as `LAYER.HEAD`."""
    if not (match := re.fullmatch(r"(-?\d{1,9})\.(-?\d{1,9})", text.strip())):
        raise InputError(f"{text[:40]!r} is not a head. Write one as LAYER.HEAD, such as 3.1.")
    return int(match[1]), int(match[2])


def head_name(head: Head) -> str:
    return f"{head[0]}.{head[1]}"
