"""A trained maze transformer: its residual stream after block 0, and greedy decoding with edits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from jaxtyping import Float
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoModelForCausalLM
from transformers.utils import logging

from ..runtime.records import unreadable
from ..runtime.startup import importing
from .grid import GRID, Cell, Maze, neighbours
from .results import Decoded
from .tokens import CELL_OF, VOCABULARY, cell_token, encode, prompt_tokens

LONGEST_PATH = GRID**2 + 4
"""A model that writes more cells than this is taken never to stop."""
_BATCH = 128

Change = Float[Tensor, "token width"]
"""What an edit adds to the residual stream after block 0, over the prompt."""

logging.disable_progress_bar()


def _batches(mazes: Sequence[Maze]) -> Iterator[list[int]]:
    """Indices of mazes whose prompts are equally long, so that nothing needs padding."""
    by_length = defaultdict(list)
    for index, maze in enumerate(mazes):
        by_length[len(maze.edges)].append(index)
    for indices in by_length.values():
        yield from (indices[start : start + _BATCH] for start in range(0, len(indices), _BATCH))


def _wandering(maze: Maze, visited: set[Cell]) -> list[Cell]:
    """From the origin to a dead end, as the models walk when the target is cut off."""
    adjacent, path = neighbours(maze.edges), [maze.origin]
    while ahead := set(adjacent[path[-1]]) - visited - set(path):
        path.append(min(ahead))
    return path


def _draft(guide: Maze, written: Sequence[str]) -> list[int]:
    """The cells still to come, if the path goes on as a shortest one of `guide`."""
    onward = replace(guide, origin=CELL_OF[written[-1]]) if written else guide
    path = onward.shortest_path() or _wandering(onward, {CELL_OF[token] for token in written})
    cells = path[bool(written) :]
    return encode(map(cell_token, cells[: LONGEST_PATH - len(written)]))


class _FirstBlockDone(Exception):
    """Carries block 0's output out of the forward pass.

    Transformers cannot stop a pass early, and the other blocks would be most of its cost.
    """


class MazeModel:
    def __init__(self, network: Any) -> None:
        self.network = network.eval().requires_grad_(False)
        self.rotary: bool = network.config.model_type == "gpt_neox"
        self.blocks = network.base_model.layers if self.rotary else network.base_model.h
        self.heads: int = network.config.num_attention_heads

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "MazeModel":
        try:
            (folder / "model.safetensors").stat()
            with importing:
                network: Any = AutoModelForCausalLM.from_pretrained(folder, use_safetensors=True)
        except (OSError, ValueError, SafetensorError) as error:
            raise unreadable(folder / "model.safetensors", error, "train maze") from error
        return cls(network.to(device))

    def _ids(self, mazes: Sequence[Maze]) -> Tensor:
        ids = [encode(prompt_tokens(maze)) for maze in mazes]
        return torch.tensor(ids, device=self.network.device)

    @contextmanager
    def without_head(self, head: int) -> Iterator[None]:
        """Zero one block-0 head's output. Do not yield from a job while this is open."""

        def ablate(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            heads = inputs[0].unflatten(-1, (self.heads, -1)).clone()
            heads[..., head, :] = 0
            return heads.flatten(-2)

        first = self.blocks[0]
        projection = first.attention.dense if self.rotary else first.attn.c_proj
        with projection.register_forward_pre_hook(ablate):
            yield

    @torch.no_grad()
    def resid_of(self, ids: Tensor) -> Float[Tensor, "maze token width"]:
        def leave(_: nn.Module, __: object, output: Tensor) -> None:
            raise _FirstBlockDone(output)

        try:
            with self.blocks[0].register_forward_hook(leave):
                self.network(ids.to(self.network.device), use_cache=False)
        except _FirstBlockDone as done:
            return done.args[0].cpu()
        raise AssertionError("Block 0 did not run.")

    def resid(self, mazes: Sequence[Maze]) -> list[Float[Tensor, "token width"]]:
        """The residual stream after block 0, over each maze's prompt."""
        found: dict[int, Tensor] = {}
        for batch in _batches(mazes):
            found |= zip(batch, self.resid_of(self._ids([mazes[i] for i in batch])), strict=True)
        return [found[index] for index in range(len(mazes))]

    def _edited_pass(self, ids: Tensor, change: Tensor | None, logits: int = 1) -> Any:
        def edit(_: nn.Module, __: object, resid: Tensor) -> None:
            if change is not None:
                resid[:, : change.shape[1]] += change.to(resid.device)

        with self.blocks[0].register_forward_hook(edit):
            return self.network(ids, use_cache=True, logits_to_keep=logits)

    @torch.inference_mode()
    def _decode_batch(self, ids: Tensor, change: Tensor | None) -> list[Decoded]:
        output = self._edited_pass(ids, change)
        written: list[list[str]] = [[] for _ in ids]
        going = torch.arange(len(ids), device=ids.device)
        for _ in range(LONGEST_PATH + 1):
            chosen = output.logits[:, -1].argmax(-1)
            for row, token in zip(going.tolist(), chosen.tolist(), strict=True):
                written[row].append(VOCABULARY[token])
            on = chosen < len(CELL_OF)
            if not on.any():
                break
            if not on.all():
                output.past_key_values.batch_select_indices(on.nonzero()[:, 0])
            going = going[on]
            output = self.network(chosen[on, None], past_key_values=output.past_key_values)
        return [Decoded(tuple(tokens)) for tokens in written]

    def decode(
        self, mazes: Sequence[Maze], changes: Sequence[Change] | None = None
    ) -> list[Decoded]:
        """Each maze's path, decoded greedily over the whole vocabulary with no help from the maze."""
        found: dict[int, Decoded] = {}
        for batch in _batches(mazes):
            change = torch.stack([changes[index] for index in batch]) if changes else None
            decoded = self._decode_batch(self._ids([mazes[index] for index in batch]), change)
            found |= zip(batch, decoded, strict=True)
        return [found[index] for index in range(len(mazes))]

    @torch.inference_mode()
    def decode_drafted(self, maze: Maze, change: Change, guide: Maze) -> Decoded:
        """What `decode` gives, whatever the guide, and sooner the more the model agrees with it.

        Each pass checks a whole draft, and keeps the model's choices up to the first that differs.
        """
        written: list[str] = []
        draft, device = _draft(guide, written), self.network.device
        ids = torch.tensor([encode(prompt_tokens(maze)) + draft], device=device)
        output = self._edited_pass(ids, change[None], len(draft) + 1)
        while True:
            chosen = output.logits[0].argmax(-1).tolist()
            agreed = next((at for at, token in enumerate(draft) if token != chosen[at]), len(draft))
            written += [VOCABULARY[token] for token in chosen[: agreed + 1]]
            if written[-1] not in CELL_OF or len(written) > LONGEST_PATH:
                return Decoded(tuple(written))
            output.past_key_values.crop(agreed - len(draft))
            draft = _draft(guide, written)
            ids = ids.new_tensor([[chosen[agreed], *draft]])
            output = self.network(ids, past_key_values=output.past_key_values)

    def count_solved(self, mazes: Sequence[Maze]) -> int:
        return sum(path.solves(maze) for path, maze in zip(self.decode(mazes), mazes, strict=True))
