"""A link is a request with every field written out, so a changed default never changes it."""

import json
from collections.abc import Mapping
from typing import TypeVar

from .errors import InputError
from .records import field_names, from_fields, to_fields

LINK_FORMAT = "1"

T = TypeVar("T")


def to_link(request: object) -> dict[str, str]:
    written = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in to_fields(request).items()
    }
    return {"v": LINK_FORMAT, **written}


def from_link(kind: type[T], parameters: Mapping[str, str]) -> T | None:
    """The request in a link's query, or None if it holds none. Other parameters are not ours."""
    fields = {name: parameters[name] for name in field_names(kind) if name in parameters}
    if not fields:
        return None
    if (version := parameters.get("v", LINK_FORMAT)) != LINK_FORMAT:
        raise InputError(
            f"This link is in format {version}, and this Cutaway reads format {LINK_FORMAT}. "
            "Upgrade Cutaway to open it."
        )
    return from_fields(kind, fields)
