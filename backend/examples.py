"""The real runs that each page opens on, stored so that it can draw before any model loads."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from . import focality, maze, occam
from .focality.variables import roles_that_fit
from .maze.drawing import solution_svg
from .maze.request import seeded_maze
from .models.catalogue import model_spec, weight_stamps
from .runtime.paths import ASSETS, EXAMPLES, HOME_PICTURE
from .runtime.records import read_record, write_record
from .runtime.work import Work
from .studies.tasks import Runner, Task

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
_MAZE_RUNS = {MAZE: "solution", EDITED_MAZE: "edited"}

_REBUILD = "study examples"
_read: Callable[..., Any] = cache(read_record)


def stored(kind: type[T], name: str = "", folder: Path = EXAMPLES) -> T:
    """The stored `Analysis`, `Generation` or `Solution`."""
    return _read(kind, folder / f"{name or kind.__name__.lower()}.json", _REBUILD)


def _home_picture(folder: Path) -> str:
    """Stored as drawn, so that the home page can show it before NumPy is imported."""
    edited = read_record(maze.Solution, folder / "edited.json", _REBUILD)
    return solution_svg(edited, clickable=False)


def _rerun(
    runner: Runner,
    kind: type[T],
    run: Callable[[Any], Work[T]],
    names: dict[Any, str],
    folder: Path,
) -> Work[None]:
    trained = [weight_stamps(weights) for weights in sorted(ASSETS.glob("*/*/"))]
    tasks = [
        Task(
            f"The {name} example",
            (model_spec(request.model), trained, request),
            partial(run, request),
        )
        for request, name in names.items()
    ]
    results = yield from runner.results(kind, tasks)
    for name, result in zip(names.values(), results, strict=True):
        write_record(result, folder / f"{name}.json")


def rebuild(runner: Runner, folder: Path = EXAMPLES) -> Work[Path]:
    yield from _rerun(runner, focality.Analysis, focality.analyse, {FOCALITY: "analysis"}, folder)
    yield from _rerun(runner, occam.Generation, occam.generate, OCCAM_RUNS, folder)
    yield from _rerun(runner, maze.Solution, maze.solve, _MAZE_RUNS, folder)
    (folder / HOME_PICTURE.name).write_text(_home_picture(folder), encoding="utf-8")
    return folder
