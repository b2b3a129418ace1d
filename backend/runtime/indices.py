"""Checking the numbers with which a script picks a layer, a head or a step."""

from numbers import Integral

from .errors import InputError


def index_in(name: str, index: int, count: int) -> int:
    """An index into `count` things, where -1 is the last, as a number from 0."""
    if not isinstance(index, Integral) or not -count <= index < count:
        raise InputError(f"{name} is {index!r}; it must be a whole number from 0 to {count - 1}.")
    return int(index) % count
