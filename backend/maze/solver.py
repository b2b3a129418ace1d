"""Solving one maze with a shipped model, before and after edits."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch

from ..models.catalogue import weight_stamps
from ..models.device import best_device
from ..runtime.cache import cache_key, results
from ..runtime.work import Work, at_once
from .dictionary import load_dictionary
from .edits import Editor, token_edits
from .model import MazeModel
from .request import MazeRequest, model_folder
from .results import Firing, Solution
from .sae import Sae
from .tokens import encode, prompt_tokens


@dataclass(frozen=True)
class Solver:
    model: MazeModel
    editor: Editor
    identity: str
    """A fingerprint of the files as they were loaded, so it can key a cache."""


@lru_cache(maxsize=4)
def _load(folder: Path, identity: str) -> Solver:
    model = MazeModel.load(folder, best_device())
    editor = Editor(Sae.load(folder), load_dictionary(str(folder)))
    return Solver(model, editor, identity)


def load_solver(model: str) -> Solver:
    """A maze model with its SAE. It is loaded once, and again whenever its files change."""
    folder = model_folder(model).absolute()
    return _load(folder, cache_key(weight_stamps(folder)))


def solve_request(request: MazeRequest) -> Solution:
    solver = load_solver(request.model)
    maze, edited = request.original, request.edited
    seen = edited if request.method == "token" else maze
    (resid,) = solver.model.resid([seen])
    if request.method == "token":
        change = torch.zeros_like(resid)
        edits = token_edits(maze, request.toggles)
    else:
        change, edits = solver.editor.change(
            maze, resid, request.toggles, request.method, request.strength
        )
    before = after = solver.model.decode_drafted(maze, change[:0], maze)
    if edits:
        after = solver.model.decode_drafted(seen, change, edited)
    tokens = tuple(prompt_tokens(seen))
    device = solver.model.network.device.type
    return Solution(request, tokens, before, after, tuple(edits), change.numpy(), device)


def cached_solution(request: MazeRequest) -> Work[Solution]:
    key = cache_key(load_solver(request.model).identity, request)
    return results().get_or_run(Solution, key, lambda: at_once(solve_request(request)))


def firing(request: MazeRequest) -> Firing:
    solver, maze = load_solver(request.model), request.original
    tokens = (*prompt_tokens(maze), *solver.model.decode([maze])[0].tokens)
    resid = solver.model.resid_of(torch.tensor([encode(tokens)]))[0]
    return Firing(tokens, solver.editor.sae.encode(resid).numpy())
