"""What is selected on the OccamLLM page."""

from dataclasses import dataclass
from typing import Literal

from ..selections import Selection


@dataclass(frozen=True)
class OccamSelection(Selection):
    tab: Literal["This reply", "Inside the heads", "Study"] = "This reply"
    step: int = -1
