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
from .notation import Head, LatentValue, head_name, read_head, read_latent_value
from .tokens import edge_at, prompt_tokens, semicolons

STEERED = ("terry", "stan")
"""The shipped models whose training steered each edge to its semicolon."""
MODELS = (*STEERED, "unaided")
STRONGEST = 3.0
MOST_LATENT_EDITS = 500

Method = Literal["features", "token", "probe", "random", "overlay", "patch"]
METHODS: dict[Method, str] = {
    "features": "SAE features",
    "patch": "Raw patch",
    "token": "Token edit",
    "probe": "Probe direction",
    "random": "Random latents",
    "overlay": "Edge latents alone",
}


def model_folder(model: str) -> Path:
    if model.lower() in MODELS:
        return ASSETS / "maze" / model.lower()
    if not Path(model).is_dir():
        raise InputError(
            f"There is no maze model {model!r}. Choose {', '.join(sorted(MODELS))} or a folder."
        )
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
    """Scales what `add` and `remove` add to the residual stream."""
    latents: tuple[str, ...] = ()
    """SAE latents to set, after `add` and `remove`, each written as POSITION:LATENT=VALUE."""
    ablate: tuple[str, ...] = ()
    """Attention heads to silence along with the edits, each written as LAYER.HEAD."""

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
        if len(self.latents) > MOST_LATENT_EDITS:
            raise InputError(
                f"There are {len(self.latents):,} latent edits; the limit is {MOST_LATENT_EDITS}."
            )
        last_values = {value[:2]: value for value in self.latent_values}.values()
        object.__setattr__(self, "latents", tuple(map(str, last_values)))
        object.__setattr__(self, "ablate", tuple(map(head_name, sorted(set(self.heads)))))
        for value in last_values:
            self.check_position(value.position)

    @cached_property
    def original(self) -> Maze:
        return read_maze(self.maze)

    @property
    def toggles(self) -> list[Edge]:
        return [read_edge(name) for name in (*self.add, *self.remove)]

    @property
    def edited(self) -> Maze:
        return self.original.toggled(self.toggles)

    @property
    def seen(self) -> Maze:
        """The maze whose text the model reads. Only a token edit changes it."""
        return self.edited if self.method == "token" else self.original

    @property
    def latent_values(self) -> list[LatentValue]:
        return list(map(read_latent_value, self.latents))

    @property
    def heads(self) -> list[Head]:
        return list(map(read_head, self.ablate))

    @property
    def intervenes(self) -> bool:
        """Whether there is any edit or ablation."""
        return bool(self.add or self.remove or self.latents or self.ablate)

    def seen_position(self, position: int) -> int | None:
        """Where a token of the unedited text is in the text that the model reads, unless deleted."""
        if self.method != "token" or position == 0:
            return position
        old, new = self.original, self.edited
        if (edge := edge_at(old).get(position)) is None:
            return position + len(prompt_tokens(new)) - len(prompt_tokens(old))
        kept = semicolons(new).get(edge)
        return None if kept is None else position + kept - semicolons(old)[edge]

    def check_position(self, position: int) -> int:
        """Refuse a position that is not in the prompt, or give its `seen_position`."""
        if position not in range(length := len(prompt_tokens(self.original))):
            raise InputError(
                f"There is no position {position}. This maze's tokens run from 0 to {length - 1}."
            )
        if (seen := self.seen_position(position)) is None:
            raise InputError(
                f"The token edit deletes position {position}, so it has no latents to set. "
                "Take back one of the two edits, or choose another method."
            )
        return seen

    def setting(self, *values: LatentValue) -> "MazeRequest":
        """Set these latents too, in place of any earlier value of theirs."""
        return replace(self, latents=(*self.latents, *map(str, values)))

    def restoring(self, position: int) -> "MazeRequest":
        """Take back every latent edit at `position`."""
        kept = (value for value in self.latent_values if value.position != position)
        return replace(self, latents=tuple(map(str, kept)))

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
        raise InputError(f"Edge {edge_name(edge)} is off this {maze.shape_name} maze.")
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
