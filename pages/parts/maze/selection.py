"""What is selected on the maze page."""

from dataclasses import dataclass
from typing import Literal

from ..selections import Selection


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
