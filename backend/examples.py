"""The real runs that each page opens on, stored so that it can draw before any model loads."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from . import focality, maze, occam
from .focality.variables import roles_that_fit
from .maze.drawing import solution_svg
from .maze.request import seeded_maze
from .runtime.paths import EXAMPLES, HOME_PICTURE
from .runtime.records import read_record, write_record
from .runtime.work import Work

T = TypeVar("T")

FOCALITY = focality.FocalityRequest("How much is 2 plus 4? Answer is ")
_NOTEBOOKS = (
    "Henry has 1 notebook, then Henry receives 8 notebooks. "
    "What's the total number of notebooks that Henry has?"
)
FOCALITY_PROMPTS = {
    "One operator": FOCALITY,
    "Two operators": focality.FocalityRequest("Please calculate (2 + 3) * 4 = "),
    "The paper's word problem": focality.FocalityRequest(
        _NOTEBOOKS, roles=roles_that_fit(_NOTEBOOKS, 12)
    ),
}
OCCAM = occam.OccamRequest("In 2024 we shipped (1375 + 82) × 248 =", max_tokens=24)
OCCAM_RUNS = {OCCAM: "generation", OCCAM.without_switch(): "plain"}
MAZE_SEED = 4
MAZE = maze.MazeRequest(seeded_maze(MAZE_SEED, size=6, loops=1))
EDITED_MAZE = MAZE.toggling(((3, 0), (3, 1)))

_REBUILD = "study examples"
_read: Callable[..., Any] = cache(read_record)


def stored(kind: type[T], name: str = "", folder: Path = EXAMPLES) -> T:
    """The stored `Analysis`, `Generation` or `Solution`."""
    return _read(kind, folder / f"{name or kind.__name__.lower()}.json", _REBUILD)


def home_picture(folder: Path = EXAMPLES) -> str:
    """Stored as drawn, so that the home page can show it before NumPy is imported."""
    return solution_svg(
        read_record(maze.Solution, folder / "edited.json", _REBUILD), clickable=False
    )


def rebuild(folder: Path = EXAMPLES) -> Work[Path]:
    runs: dict[str, Work[object]] = {
        "analysis": focality.analyse(FOCALITY),
        "solution": maze.solve(MAZE),
        "edited": maze.solve(EDITED_MAZE),
    }
    runs |= {name: occam.generate(request) for request, name in OCCAM_RUNS.items()}
    for name, work in runs.items():
        write_record((yield from work), folder / f"{name}.json")
    (folder / HOME_PICTURE.name).write_text(home_picture(folder), encoding="utf-8")
    return folder
