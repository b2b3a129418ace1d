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
OCCAM = occam.OccamRequest(
    "A crate holds 1,375 bolts. We ship 248 crates, so 1375 × 248 =", max_tokens=24
)
MAZE_SEED = 1
MAZE = maze.MazeRequest(seeded_maze(MAZE_SEED, size=6, loops=1))

FOLDER = ASSETS / "examples"


def _path(kind: type, folder: Path) -> Path:
    return folder / f"{kind.__name__.lower()}.json"


def stored(kind: type[T], folder: Path = FOLDER) -> T:
    """The stored `Analysis`, `Generation` or `Solution`."""
    return read_record(kind, _path(kind, folder), "study examples")


def rebuild(folder: Path = FOLDER) -> Work[Path]:
    for work in (focality.analyse(FOCALITY), occam.generate(OCCAM), maze.solve(MAZE)):
        result = yield from work
        write_record(result, _path(type(result), folder))
    return folder
