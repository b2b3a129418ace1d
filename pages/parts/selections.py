"""What is selected on each page. A link holds it beside the request, but it changes no run.

A number that is out of range, such as -1, stands for the page's own choice.
"""

from dataclasses import dataclass
from typing import Literal

from backend.focality import FocalityRequest
from backend.focality.measurement import HeadValue


@dataclass(frozen=True)
class Selection:
    present: bool = False
    tour: int = 0
    """The stop, counting from 1."""


@dataclass(frozen=True)
class FocalitySelection(Selection):
    tab: Literal["Interactions", "Baseline", "Heads", "Words", "Mask by hand", "Study"] = (
        "Interactions"
    )
    layer: int = -1
    group: int = 2
    """A type, or past the types an order."""
    followed: int = -1
    """A subset."""
    head: int = 0
    head_value: HeadValue = "pattern"
    masked: int = 0
    """Bit i is set if variable i is masked by hand."""
    pinned: FocalityRequest | None = None
    kind: Literal["one operator", "two operators"] = "one operator"
    matched: bool = False
    """Whether the study shows order-matched focality."""


@dataclass(frozen=True)
class OccamSelection(Selection):
    tab: Literal["This reply", "Inside the heads", "Study"] = "This reply"
    step: int = -1


@dataclass(frozen=True)
class MazeSelection(Selection):
    tab: Literal["Attention", "Edits", "Circuit", "Features", "Study"] = "Attention"
    suggest: bool = False
    moves: Literal["origin", "target"] = "target"
    layer: int = -1
    head: int = 0
    step: int = -1
    patterns: str = ""
    ablated: int | None = None
    browse: Literal["By edge", "By kind"] = "By edge"
    edge: str = ""
    kind: str = ""
    latent: int = -1
