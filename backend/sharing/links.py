"""A link is a view with every field written out, so a changed default never changes it."""

import json
from collections.abc import Mapping
from typing import TypeVar

from ..runtime.errors import InputError
from ..runtime.records import field_names, from_fields, to_fields

LINK_FORMAT = "1"

T = TypeVar("T")


def to_link(*parts: object) -> dict[str, str]:
    """The query parameters that hold a request, and perhaps what is selected on its page."""
    written = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for part in parts
        for name, value in to_fields(part).items()
    }
    return {"v": LINK_FORMAT, **written}


def from_link(example: T, parameters: Mapping[str, str]) -> tuple[T | None, dict[str, str]]:
    """Read a record of `example`'s class from a link, and say why any field was ignored.

    The record is None if the link has none of its fields, and `example` if the first cannot be read.
    """
    kind, names = type(example), field_names(example)
    given = {name: parameters[name] for name in names if name in parameters}
    if not given:
        return None, {}
    if (version := parameters.get("v", LINK_FORMAT)) != LINK_FORMAT:
        raise InputError(
            f"This link is in format {version[:20]}, and this Cutaway reads format {LINK_FORMAT}. "
            "Upgrade Cutaway to open it."
        )
    kept, ignored = {names[0]: to_fields(example)[names[0]]}, {}
    for name, value in given.items():
        try:
            from_fields(kind, kept | {name: value})
            kept[name] = value
        except InputError as error:
            # The other fields are about the first, unless that has a default.
            if name == names[0] and not hasattr(kind, name):
                return example, {name: str(error)}
            ignored[name] = str(error)
    return from_fields(kind, kept), ignored
