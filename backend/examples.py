"""The real runs that each page opens on, stored so that it can draw before any model loads."""

from pathlib import Path
from typing import TypeVar

from . import focality, maze, occam
from .maze.request import seeded_maze
from .runtime.records import read_record, write_record
from .runtime.settings import ASSETS
from .runtime.work import Work

T = TypeVar("T")

FOCALITY = focality.FocalityRequest("How much is 2 plus 4? Answer is ")
OCCAM = occam.OccamRequest("In 2024 we shipped (1375 + 82) × 248 =", max_tokens=24)
OCCAM_RUNS = {OCCAM: "generation", OCCAM.without_switch(): "plain"}
MAZE_SEED = 4
MAZE = maze.MazeRequest(seeded_maze(MAZE_SEED, size=6, loops=1))
EDITED_MAZE = MAZE.toggling(((3, 0), (3, 1)))

FOLDER = ASSETS / "examples"


def stored(kind: type[T], name: str = "", folder: Path = FOLDER) -> T:
    """The stored `Analysis`, `Generation` or `Solution`."""
    return read_record(kind, folder / f"{name or kind.__name__.lower()}.json", "study examples")


def rebuild(folder: Path = FOLDER) -> Work[Path]:
    runs: dict[str, Work[object]] = {
        "analysis": focality.analyse(FOCALITY),
        "solution": maze.solve(MAZE),
        "edited": maze.solve(EDITED_MAZE),
    }
    runs |= {name: occam.generate(request) for request, name in OCCAM_RUNS.items()}
    for name, work in runs.items():
        write_record((yield from work), folder / f"{name}.json")
    return folder
