"""Solving one maze with a shipped model, before and after edits."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch

from ..runtime.device import best_device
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


@lru_cache(maxsize=4)
def _load(folder: Path) -> Solver:
    model = MazeModel.load(folder, best_device())
    return Solver(model, Editor(Sae.load(folder), load_dictionary(str(folder))))


def load_solver(model: str) -> Solver:
    return _load(model_folder(model).resolve())


def solve_request(request: MazeRequest) -> Solution:
    solver, maze = load_solver(request.model), request.original
    seen = request.edited if request.method == "token" else maze
    (resid,) = solver.model.resid([seen])
    if request.method == "token":
        change, edits = torch.zeros_like(resid), token_edits(maze, request.toggles)
        before, after = solver.model.decode([maze, seen])
    else:
        change, edits = solver.editor.change(
            maze, resid, request.toggles, request.method, request.strength
        )
        before, after = solver.model.decode([maze, maze], [torch.zeros_like(change), change])
    tokens, device = tuple(prompt_tokens(seen)), solver.model.network.device.type
    return Solution(request, tokens, before, after, tuple(edits), change.numpy(), device)


def firing(request: MazeRequest) -> Firing:
    solver, maze = load_solver(request.model), request.original
    tokens = (*prompt_tokens(maze), *solver.model.decode([maze])[0].tokens)
    resid = solver.model.resid_of(torch.tensor([encode(tokens)]))[0]
    return Firing(tokens, solver.editor.sae.encode(resid).numpy())
