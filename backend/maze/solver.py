"""Solving one maze with a shipped model, before and after edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import torch
from torch import Tensor

from ..models.catalogue import weight_stamps
from ..models.device import best_device
from ..runtime.cache import cache_key, results
from ..runtime.work import Work, at_once
from .dictionary import load_dictionary
from .edits import Editor, real_semicolons, token_edits
from .grid import Edge, Maze, pivots
from .latents import LatentEditor, Latents
from .model import Change, MazeModel
from .request import MazeRequest, Method, model_folder
from .results import Edit, Firing, LatentChange, LatentEdit, Move, Passage, Solution, moved
from .sae import Sae
from .tokens import encode, prompt_tokens, semicolons


@dataclass(frozen=True)
class Solver:
    model: MazeModel
    editor: Editor
    identity: str
    """A fingerprint of the files as they were loaded, so it can key a cache."""

    @cached_property
    def latent_editor(self) -> LatentEditor:
        return LatentEditor(self.editor.sae, self.editor.dictionary)

    def toggle(
        self,
        maze: Maze,
        resid: Tensor,
        toggles: Sequence[Edge],
        method: Method,
        strength: float = 1.0,
    ) -> tuple[Change, list[Edit]]:
        """What to add to `resid` to toggle edges by any method. A token edit adds nothing."""
        if method == "token":
            return torch.zeros_like(resid), token_edits(maze, toggles)
        donors = real_semicolons(self.model, maze, toggles) if method == "patch" else None
        return self.editor.change(maze, resid, toggles, method, strength, donors)


@lru_cache(maxsize=4)
def _load(folder: Path, identity: str) -> Solver:
    model = MazeModel.load(folder, best_device())
    editor = Editor(Sae.load(folder), load_dictionary(str(folder)))
    return Solver(model, editor, identity)


def load_solver(model: str) -> Solver:
    """A maze model with its SAE. It is loaded once, and again whenever its files change."""
    folder = model_folder(model).absolute()
    return _load(folder, cache_key(weight_stamps(folder)))


def _toggle_walls(solver: Solver, request: MazeRequest) -> tuple[Tensor, Change, list[Edit]]:
    """The residual stream after block 0, what the wall edits add to it, and their record."""
    (resid,) = solver.model.resid([request.seen])
    return resid, *solver.toggle(
        request.original, resid, request.toggles, request.method, request.strength
    )


def _held_edges(request: MazeRequest, edits: Sequence[Edit]) -> dict[int, Edge | None]:
    """The passage that each semicolon, and each token that a wall edit wrote over, is meant to hold."""
    held: dict[int, Edge | None] = {at: edge for edge, at in semicolons(request.original).items()}
    written = edits if request.method != "token" else ()
    return held | {edit.positions[0]: edit.edge if edit.added else None for edit in written}


def _set_latents(
    solver: Solver, request: MazeRequest, resid: Tensor, edits: Sequence[Edit]
) -> tuple[Change, list[LatentEdit], list[Move]]:
    """What the latent edits add to `resid`, their record, and the passages that they move."""
    editor, held = solver.latent_editor, _held_edges(request, edits)
    rows = {v.position: request.check_position(v.position) for v in request.latent_values}
    latents: dict[int, Latents] = {at: editor.sae.encode(resid[row]) for at, row in rows.items()}
    shifts, latent_edits = editor.set_values(request.latent_values, latents)
    change, moves = torch.zeros_like(resid), []
    for position, shift in shifts.items():
        change[rows[position]] = shift @ editor.sae.decoder
        old, new = editor.reading(latents[position]), editor.reading(latents[position] + shift)
        if position in held and new not in (old, held[position]):
            moves.append(Move(position, held[position], new))
    return change, latent_edits, moves


def solve_request(request: MazeRequest) -> Solution:
    solver, maze = load_solver(request.model), request.original
    with solver.model.without_heads(request.heads):
        resid, change, edits = _toggle_walls(solver, request)
        latent_change, latent_edits, moves = _set_latents(solver, request, resid + change, edits)
        change += latent_change
        guide = moved(request.edited, moves)
        after, lens = solver.model.decode_with_lens(request.seen, change, guide)
    before = solver.model.decode_drafted(maze, change[:0], maze) if request.intervenes else after
    return Solution(
        request,
        tuple(prompt_tokens(request.seen)),
        before,
        after,
        tuple(edits),
        change.numpy(),
        solver.model.network.device.type,
        tuple(latent_edits),
        tuple(moves),
        tuple(tuple(round(p, 4) for p in step) for step in lens[: len(after.path)].tolist()),
    )


def passage(solution: Solution, position: int) -> Passage:
    """The latents at one token of a solved request, and the swaps that would move its passage."""
    request, solver = solution.request, load_solver(solution.request.model)
    editor, row = solver.latent_editor, request.check_position(position)
    with solver.model.without_heads(request.heads):
        resid, change, _ = _toggle_walls(solver, request)
    before = editor.sae.encode(resid[row] + change[row])
    values = {v.latent: v.value for v in request.latent_values if v.position == position}
    after = before.clone()
    after[list(values)] = torch.tensor(list(values.values()))
    shown = dict.fromkeys([*before.nonzero()[:, 0].tolist(), *values])
    latents = tuple(LatentChange(i, before[i].item(), after[i].item()) for i in shown)
    held = _held_edges(request, solution.edits) | {m.position: m.new for m in solution.moves}
    edge = held.get(position)
    walls = pivots(solution.edited, edge) if edge else []
    swaps = (editor.best_swap(position, after, wall) for wall in walls)
    return Passage(position, edge, latents, tuple(filter(None, swaps)))


def cached_solution(request: MazeRequest) -> Work[Solution]:
    key = cache_key(load_solver(request.model).identity, request)
    return results().get_or_run(Solution, key, lambda: at_once(solve_request(request)))


def firing(request: MazeRequest) -> Firing:
    solver, maze = load_solver(request.model), request.original
    tokens = (*prompt_tokens(maze), *solver.model.decode([maze])[0].tokens)
    resid = solver.model.resid_of(torch.tensor([encode(tokens)]))[0]
    return Firing(tokens, solver.editor.sae.encode(resid).numpy())
