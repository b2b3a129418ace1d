"""What is selected on the maze page."""

from dataclasses import dataclass
from typing import Literal

from ..selections import Selection


@dataclass(frozen=True)
class MazeSelection(Selection):
    tab: Literal["Attention", "Edits", "Trace", "Circuit", "Features", "Study"] = "Attention"
    suggest: bool = False
    moves: Literal["origin", "target"] = "target"
    layer: int = -1
    head: int = -1
    step: int = -1
    patterns: str = ""
    ablated: int | None = None
    browse: Literal["In this maze", "By number", "By edge", "By kind"] = "In this maze"
    edge: str = ""
    kind: str = ""
    latent: int = -1
    position: int = -1
    """The token whose latents are shown."""
