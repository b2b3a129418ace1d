"""Looking inside a maze model with TransformerLens, which wraps a copy of its own."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge

from ..models.device import best_device
from ..models.stamps import weight_stamps
from ..runtime.records import unreadable
from ..runtime.startup import importing
from .grid import GRID, Maze, cells, random_maze
from .model import LONGEST_PATH
from .notation import Head
from .request import model_folder
from .results import Attention, Circuit, Decoded, Solution
from .tokens import (
    CELL_OF,
    EDGE_TOKENS,
    VOCABULARY,
    cell_token,
    edge_at,
    encode,
    prompt_tokens,
    semicolon_position,
)

_CIRCUIT_MAZES = 32
_LOOK_BACK = 9


def _bridge(model: str) -> Any:
    return _loaded_bridge(model, tuple(weight_stamps(model_folder(model))))


@lru_cache(maxsize=4)
def _loaded_bridge(model: str, _stamps: object = None) -> Any:
    folder = model_folder(model)
    try:
        with importing:
            return TransformerBridge.boot_transformers(str(folder), device=best_device())
    except Exception as error:
        raise unreadable(folder / "model.safetensors", error, "train maze") from error


def _editing(change: np.ndarray | None) -> tuple[str, Any]:
    def edit(resid: Tensor, hook: object) -> Tensor:
        if change is not None:
            resid = resid.clone()
            resid[:, : len(change)] += resid.new_tensor(change)
        return resid

    return "blocks.0.hook_resid_post", edit


def _silencing(layer: int, head: int) -> tuple[str, Any]:
    def silence(z: Tensor, hook: object) -> Tensor:
        return z.index_fill(2, torch.tensor(head, device=z.device), 0)

    return f"blocks.{layer}.attn.hook_z", silence


@torch.no_grad()
def decode_with_hooks(model: str, maze: Maze, change: np.ndarray) -> Decoded:
    """The plain reference for an edit: the whole sequence is run again for each token."""
    prompt, written = prompt_tokens(maze), list[str]()
    while not written or (written[-1] in CELL_OF and len(written) <= LONGEST_PATH):
        ids = torch.tensor([encode([*prompt, *written])], device=best_device())
        logits = _bridge(model).run_with_hooks(ids, fwd_hooks=[_editing(change)])
        written.append(VOCABULARY[int(logits[0, -1].argmax())])
    return Decoded(tuple(written))


@torch.no_grad()
def _run(
    bridge: Any,
    texts: Sequence[Sequence[str]],
    change: np.ndarray | None = None,
    silenced: Sequence[Head] = (),
) -> tuple[Tensor, Tensor]:
    """Logits [text, token, vocabulary] and patterns [text, layer, head, query, key]."""
    patterns = []

    def keep(pattern: Tensor, hook: object) -> None:
        patterns.append(pattern.cpu())

    hooks = [_editing(change), *(_silencing(*head) for head in silenced)]
    hooks += [(f"blocks.{layer}.attn.hook_pattern", keep) for layer in range(bridge.cfg.n_layers)]
    ids = torch.tensor([encode(text) for text in texts], device=best_device())
    return bridge.run_with_hooks(ids, fwd_hooks=hooks).cpu(), torch.stack(patterns, dim=1)


def _attention(
    model: str,
    seen: Maze,
    decoded: Decoded,
    change: np.ndarray | None = None,
    silenced: Sequence[Head] = (),
) -> Attention:
    prompt = prompt_tokens(seen)
    tokens = (*prompt, *map(cell_token, decoded.path))
    logits, patterns = _run(_bridge(model), [tokens], change, silenced)
    next_token = logits[0, len(prompt) - 1 :].softmax(-1)
    return Attention(tokens, len(prompt), patterns[0].numpy(), next_token.numpy(), edge_at(seen))


def attention(solution: Solution) -> tuple[Attention, Attention]:
    request = solution.request
    before = _attention(request.model, request.original, solution.before)
    if not request.intervenes:
        return before, before
    after = _attention(request.model, request.seen, solution.after, solution.change, request.heads)
    rows = {edge: request.seen_position(at) for edge, at in solution.positions.items()}
    written = {row: edge for edge, row in rows.items() if row is not None}
    return before, replace(after, edge_at=after.edge_at | written)


@torch.no_grad()
def _ov_norms(bridge: Any) -> np.ndarray:
    block = bridge.blocks[0]
    embedded = block.ln1(bridge.W_E[encode(map(cell_token, cells(GRID)))][None])[0]
    moved = torch.einsum("cw,hwd,hdv->hcv", embedded, block.attn.W_V, block.attn.W_O)
    return moved.norm(dim=-1).unflatten(1, (GRID, GRID)).cpu().numpy()


def circuit(model: str) -> Circuit:
    """Where block 0's heads attend from a semicolon, and how strongly they move each cell."""
    return _circuit(_bridge(model))


@lru_cache(maxsize=4)
def _circuit(bridge: Any) -> Circuit:
    rng = random.Random("circuit")
    mazes = [random_maze(rng, GRID) for _ in range(_CIRCUIT_MAZES)]
    first = np.stack([_run(bridge, [prompt_tokens(maze)])[1][0, 0].numpy() for maze in mazes])
    edges = range(_LOOK_BACK // EDGE_TOKENS, len(mazes[0].edges))  # Those with enough behind them.
    queries = np.array([[semicolon_position(index)] for index in edges])
    behind = first[:, :, queries, queries - np.arange(_LOOK_BACK)]  # [maze, head, edge, distance]
    opens_even = np.array([[[sum(m.edges[i][0]) % 2 == 0 for i in edges]] for m in mazes])
    even = np.where(opens_even, behind[..., 3], behind[..., 1])
    odd = np.where(opens_even, behind[..., 1], behind[..., 3])
    parity = np.stack([even, odd], axis=-1).mean((0, 2))
    return Circuit(_CIRCUIT_MAZES, behind.mean((0, 2)), parity, _ov_norms(bridge))
