"""The Python that reproduces a view of the maze page."""

from collections.abc import Mapping
from typing import Any

from ..snippets import script
from .request import MazeRequest


def python_for(request: MazeRequest, selection: Mapping[str, Any]) -> str:
    return script(request, "print(result.after.path)")
