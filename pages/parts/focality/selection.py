"""What is selected on the focality page."""

from dataclasses import dataclass
from typing import Literal

from backend.focality import FocalityRequest
from backend.focality.measurement import HeadValue

from ..selections import Selection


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
