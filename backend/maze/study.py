"""`study maze`: how often edits move the path, beside every baseline.

An edit succeeds when the greedy path is a shortest path of the edited maze. Cases are never
filtered by whether the model solves them, and all models and methods see the same ones.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial

from ..runtime.intervals import Proportion
from ..runtime.work import Progress, Work
from .cases import Case, crowded_case, decisive_case, irrelevant_case
from .grid import GRID, random_maze
from .request import Method
from .results import Decoded
from .scores import Experiment, Score, Study
from .solver import Solver, load_solver
from .training.batches import LONGEST_LIST, LOOPS

_PAST_THE_LIMIT = (1, 4, 8, 12)


@dataclass(frozen=True)
class _Trial:
    experiment: Experiment
    condition: str
    draw: Callable[[random.Random], Case]
    methods: tuple[str, ...] = ("features", "token")


def _plain(size: int, loops: Sequence[int], rng: random.Random) -> Case:
    return Case(random_maze(rng, size, rng.choice(loops)))


def _harmless(add: bool, rng: random.Random) -> Case:
    while not (
        case := irrelevant_case(rng, random_maze(rng, GRID, loops=0 if add else 1), add)
    ).toggles:
        pass
    return case


def _trials() -> Iterator[_Trial]:
    for size in (5, GRID):
        yield _Trial("solving", f"{size}×{size}", partial(_plain, size, [0]), ("none",))
        yield _Trial(
            "solving", f"{size}×{size}, 1 to 3 loops", partial(_plain, size, [1, 2, 3]), ("none",)
        )
    baselines = ("token", "overlay", "probe", "random", "irrelevant", "none")
    for verb, add in (("add", True), ("remove", False)):
        # A passage can go only if a loop offers another way round.
        methods = ("features", *baselines)
        yield _Trial("one edit", verb, partial(decisive_case, add=add, loops=int(not add)), methods)
        yield _Trial("equal length", verb, partial(decisive_case, add=add, loops=1))
        yield _Trial("irrelevant", verb, partial(_harmless, add))
        for edits in (1, 2, 3):
            draw = partial(decisive_case, add=add, loops=0 if add else edits, edits=edits)
            yield _Trial("several edits", f"{verb} {edits}", draw)
    inside = partial(crowded_case, loops=max(LOOPS) - 1, edits=1)
    yield _Trial("length", f"{LONGEST_LIST} edges", inside)
    for edits in _PAST_THE_LIMIT:
        draw = partial(crowded_case, loops=max(LOOPS), edits=edits)
        yield _Trial("length", f"{LONGEST_LIST + edits} edges", draw)


def decode_edited(solver: Solver, cases: Sequence[Case], method: Method) -> list[Decoded]:
    mazes = [case.maze for case in cases]
    if method == "token":
        return solver.model.decode([case.edited for case in cases])
    pairs = zip(cases, solver.model.resid(mazes), strict=True)
    changes = [solver.editor.change(c.maze, resid, c.toggles, method)[0] for c, resid in pairs]
    return solver.model.decode(mazes, changes)


def _successes(solver: Solver, cases: Sequence[Case], method: str, unchanged: bool) -> list[bool]:
    if method == "none":
        decoded = solver.model.decode([case.maze for case in cases])
    elif method == "irrelevant":
        rng = random.Random("instead")
        instead = [irrelevant_case(rng, c.maze, c.toggles[0] not in c.maze.passages) for c in cases]
        decoded = decode_edited(solver, instead, "features")
    else:
        decoded = decode_edited(solver, cases, method)  # type: ignore[arg-type]
    if unchanged:
        before = solver.model.decode([case.maze for case in cases])
        return [old == new for old, new in zip(before, decoded, strict=True)]
    return [path.solves(case.edited) for path, case in zip(decoded, cases, strict=True)]


def study_mazes(models: Sequence[str], count: int, seed: int = 0) -> Work[Study]:
    trials, scores = list(_trials()), []
    measured: dict[object, list[bool]] = {}
    for index, trial in enumerate(trials):
        rng = random.Random(f"study {seed}")
        cases = tuple(trial.draw(rng) for _ in range(count))
        for model in models:
            for method in trial.methods:
                yield Progress(
                    f"{model}: {trial.experiment}, {trial.condition}", index / len(trials)
                )
                key = model, method, cases  # Some experiments share a condition.
                if key not in measured:
                    unchanged = trial.experiment == "irrelevant"
                    measured[key] = _successes(load_solver(model), cases, method, unchanged)
                successes, total, low, high = astuple(Proportion.of(measured[key]))
                named = trial.experiment, model, trial.condition, method
                scores.append(Score(successes, total, low, high, *named))
    return Study(tuple(scores))
