"""What is asked of a maze model, and the changes that a click makes to it. Loads without torch."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..runtime.errors import InputError, check_choice
from ..runtime.paths import ASSETS
from .exchange import as_tokens, edge_name, read_edge, read_maze
from .grid import Cell, Edge, Maze, lattice, random_maze, sorted_edge

MODELS = ("terry", "stan")
STRONGEST = 3.0

Method = Literal["features", "token", "probe", "random", "overlay"]
METHODS: dict[Method, str] = {
    "features": "SAE features",
    "token": "Token edit",
    "probe": "Probe direction",
    "random": "Random latents",
    "overlay": "Edge latents alone",
}


def model_folder(model: str) -> Path:
    if model.lower() in MODELS:
        return ASSETS / "maze" / model.lower()
    if not Path(model).is_dir():
        raise InputError(f"There is no maze model {model!r}. Choose stan, terry or a folder.")
    return Path(model)


@dataclass(frozen=True)
class MazeRequest:
    maze: str
    """The maze's text, in token or ASCII form. It is kept in token form."""
    model: str = MODELS[0]
    add: tuple[str, ...] = ()
    """Walls to open, each written as 0,1:0,2."""
    remove: tuple[str, ...] = ()
    method: Method = "features"
    strength: float = 1.0
    """Scales what an edit adds to the residual stream."""

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        maze = read_maze(self.maze)
        object.__setattr__(self, "maze", as_tokens(maze))
        for verb in ("add", "remove"):
            edges = dict.fromkeys(map(read_edge, getattr(self, verb)))
            object.__setattr__(self, verb, tuple(map(edge_name, edges)))
            for edge in edges:
                _check_edit(maze, edge, verb)
        if not 0 <= self.strength <= STRONGEST:
            raise InputError(
                f"The strength is {self.strength}; it must be from 0 to {STRONGEST:g}."
            )

    @cached_property
    def original(self) -> Maze:
        return read_maze(self.maze)

    @property
    def toggles(self) -> list[Edge]:
        return [read_edge(name) for name in (*self.add, *self.remove)]

    @property
    def edited(self) -> Maze:
        return self.original.toggled(self.toggles)

    def toggling(self, edge: Edge) -> "MazeRequest":
        """Make the edit at `edge`, whose ends may come in either order, or take it back."""
        name = edge_name(edge)

        def flipped(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(n for n in names if n != name) if name in names else (*names, name)

        if sorted_edge(edge) in self.original.passages:
            return replace(self, remove=flipped(self.remove))
        return replace(self, add=flipped(self.add))

    def moving(self, end: str, cell: Cell) -> "MazeRequest":
        """Put the "origin" or the "target" on `cell`. Put on each other, they swap."""
        check_choice("end", end, ("origin", "target"))
        maze = self.original
        origin, target = (cell, maze.target) if end == "origin" else (maze.origin, cell)
        if origin == target:
            origin, target = maze.target, maze.origin
        return replace(self, maze=as_tokens(replace(maze, origin=origin, target=target)))


def _check_edit(maze: Maze, edge: Edge, verb: str) -> None:
    if edge not in lattice(maze.size):
        raise InputError(f"Edge {edge_name(edge)} is off this {maze.size}×{maze.size} maze.")
    if (edge in maze.passages) == (verb == "add"):
        state, other = ("a passage", "remove") if verb == "add" else ("a wall", "add")
        raise InputError(f"Edge {edge_name(edge)} is already {state}. You can {other} it.")


def long_maze(rng: random.Random, size: int, loops: int) -> Maze:
    """A fresh maze whose origin and target are at least a side apart, so that edits have room."""
    while ((maze := random_maze(rng, size, loops)).distance() or 0) < size:
        pass
    return maze


def seeded_maze(seed: int, size: int, loops: int) -> str:
    """The maze that the page draws for this seed, in token form."""
    return as_tokens(long_maze(random.Random(f"maze {seed}"), size, loops))
