"""Captions that take their numbers and findings from the result on screen."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_NAME = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True)
class Shown:
    """The view that a caption speaks of."""

    request: Any
    selection: Mapping[str, Any]
    result_of: Callable[..., Any]
    """`result_of(request)` gives the result of any request of this explorer, and runs it if need be.
    `result_of(request, work, queue)` gives that of other work, by default on the request's thread."""

    @property
    def result(self) -> Any:
        return self.result_of(self.request)


Fact = Callable[[Shown], object]
"""Reads a few words off a view. Its docstring tells a speaker what they are."""


def by_name(*facts: Fact) -> dict[str, Fact]:
    """Facts under the names of their functions, which are what a caption puts in braces."""
    return {fact.__name__: fact for fact in facts}


def filled_caption(caption: str, facts: Mapping[str, Fact], shown: Shown | None) -> str:
    """`caption` with each fact's value in place of its name, or with … while there is no result.

    Braces round anything else stay as they are.
    """

    def value(found: re.Match[str]) -> str:
        if found[1] not in facts:
            return found[0]
        return "…" if shown is None else str(facts[found[1]](shown))

    return _NAME.sub(value, caption)
