"""Keeping a record's released field names working after they are renamed."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any, TypeVar

T = TypeVar("T", bound=type)


def formerly(**new_names: str) -> Callable[[T], T]:
    """A class decorator. `formerly(old="new")` accepts `old` as a keyword and as an attribute."""

    def decorate(kind: Any) -> Any:
        build = kind.__init__

        @wraps(build)
        def renaming(self: Any, *given: Any, **named: Any) -> None:
            # An old name wins, since `dataclasses.replace` passes every field that it is not given.
            renamed = {new_names[old]: named.pop(old) for old in new_names if old in named}
            build(self, *given, **named | renamed)

        kind.__init__ = renaming
        for old, new in new_names.items():
            setattr(kind, old, property(attrgetter(new)))
        return kind

    return decorate
