"""Training a maze transformer, resumably: a step's data depends only on the seed and the step."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...models.weights import written_whole
from ...runtime.errors import ModelError
from ...runtime.paths import check_writable
from ...runtime.renamed import formerly
from .batches import Batch, fresh_batch
from .muon import Muon
from .network import Network, Shape, take

CHECKPOINT_FORMAT = 1


@formerly(matrix_rate="muon_lr", other_rate="adamw_lr")
@dataclass(frozen=True)
class Recipe:
    """Everything that fixes a maze transformer's training."""

    shape: Shape
    steps: int
    seed: int = 0
    polish_steps: int = 0
    """A second run after `steps`, from half the rate down to zero, on longer paths in larger mazes."""
    mazes: int = 32
    """Fresh mazes in a step."""
    plain_mazes: int = 2
    """How many of them take the plain pass, until the plain finish."""
    plain_finish: float = 0.03
    """The last share of each run, in which every maze takes the plain pass."""
    curriculum: tuple[int, int, int] = (200, 500, 900)
    """The steps at which 4×4, 5×5 and 6×6 mazes begin."""
    muon_lr: float = 0.01
    """The peak learning rate of the blocks' matrices."""
    adamw_lr: float = 5e-3
    """The peak learning rate of the embeddings, norms and biases."""
    weight_decay: float = 0.02
    to_come_weight: float = 8.0
    """Weight of the loss on the cells still ahead on the path."""
    connected_weight: float = 4.0
    """Weight of the loss on the cells that a semicolon's edge is connected to so far."""
    leak_weight: float = 0.3
    """Weight of the penalty on attention that goes where the training masks would forbid it."""

    @property
    def total_steps(self) -> int:
        return self.steps + self.polish_steps

    def size(self, step: int, rng: random.Random) -> int:
        largest = 3 + sum(step >= start for start in self.curriculum)
        shares = (2, 4, 22, 72) if step < self.steps else (1, 1, 6, 92)
        return largest if largest < 6 else rng.choices((3, 4, 5, 6), shares)[0]

    def lr_multiplier(self, step: int) -> float:
        """A short warm-up, then linear decay: over the last half, and again over the polish."""
        if step < self.steps:
            return min((step + 1) / 30, 1.0, 2 * (1 - step / self.steps))
        return min((step - self.steps + 1) / 60, (self.total_steps - step) / self.polish_steps) / 2

    rate_share = lr_multiplier  # Its released name.

    def finishing(self, step: int) -> bool:
        if step < self.steps:
            return step >= (1 - self.plain_finish) * self.steps
        return step >= self.total_steps - self.plain_finish * self.polish_steps


@dataclass(frozen=True)
class StepReport:
    step: int
    size: int
    loss: float
    """Cross-entropy of the next token."""
    wrong: float
    """The share of predictions that leave every shortest path."""
    leak: float


def _read_checkpoint(path: Path) -> dict[str, Tensor]:
    remedy = "Move it away to train from the start, or choose another --checkpoints folder."
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The checkpoint {path} cannot be read ({error}). {remedy}") from error
    found = int(tensors["format"]) if "format" in tensors else "unknown"
    if found != CHECKPOINT_FORMAT:
        raise ModelError(
            f"The checkpoint {path} is in format {found}, and this version of Cutaway reads format "
            f"{CHECKPOINT_FORMAT}. {remedy}"
        )
    return tensors


class Trainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.device, self.step = recipe, device, 0
        self.network = Network(recipe.shape).to(device)
        matrices = [p for p in self.network.blocks.parameters() if p.ndim == 2]
        others = [p for p in self.network.parameters() if all(p is not m for m in matrices)]
        self.optimisers = (
            Muon(matrices, recipe.muon_lr, recipe.weight_decay),
            torch.optim.AdamW(others, recipe.adamw_lr, (0.9, 0.98), weight_decay=0, fused=True),
        )

    def _batch(self, rng: random.Random, size: int, count: int) -> Batch:
        batch = fresh_batch(rng, size, count, draws=1 if self.step < self.recipe.steps else 2)
        return Batch(*(getattr(batch, field.name).to(self.device) for field in fields(batch)))

    def _backward(
        self, batch: Batch, states: Tensor, penalty: Tensor | float
    ) -> tuple[float, float]:
        right = take(batch.next_token, batch.kept)
        cells = take(batch.cell_set, batch.kept)
        on_path = right.any(-1)
        at_semicolon = cells.any(-1) & ~on_path
        logits, right = self.network.unembed(states[on_path]), right[on_path]
        loss = F.cross_entropy(logits, right)
        cell_loss = F.binary_cross_entropy_with_logits(
            self.network.cell_set(states), cells, reduction="none"
        )
        auxiliary = (
            self.recipe.to_come_weight * cell_loss[on_path].mean()
            + self.recipe.connected_weight * cell_loss[at_semicolon].mean()
        )
        share = len(batch.tokens) / self.recipe.mazes
        (share * (loss + auxiliary) + penalty).backward()
        wrong = right.gather(1, logits.argmax(1, keepdim=True)) == 0
        return loss.item(), wrong.float().mean().item()

    def take_step(self) -> StepReport:
        recipe = self.recipe
        rng = random.Random(f"train {recipe.seed} {self.step}")
        size = recipe.size(self.step, rng)
        finishing = recipe.finishing(self.step)
        batch = self._batch(rng, size, recipe.mazes if finishing else recipe.plain_mazes)
        states, leak = self.network.plain(batch)
        loss, wrong = self._backward(batch, states, recipe.leak_weight * leak)
        if not finishing:
            batch = self._batch(rng, size, recipe.mazes - recipe.plain_mazes)
            loss, wrong = self._backward(batch, self.network.aided(batch), 0.0)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * recipe.lr_multiplier(self.step)
            optimiser.step()
            optimiser.zero_grad()
        self.step += 1
        return StepReport(self.step, size, loss, wrong, leak.item())

    def save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{k}": v for k, v in state.items()}
        tensors |= {"step": torch.tensor(self.step), "format": torch.tensor(CHECKPOINT_FORMAT)}
        with written_whole(path) as unfinished:
            save_file(tensors, unfinished)

    def load(self, path: Path) -> None:
        """Go on from a checkpoint that `save` wrote."""
        tensors = _read_checkpoint(path)

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.step = int(tensors["step"])
        self.network.load_state_dict(under("network/"))
        for number, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            indices = (index for group in saved["param_groups"] for index in group["params"])
            saved["state"] = {index: under(f"optimiser{number}/{index}/") for index in indices}
            optimiser.load_state_dict(saved)

    def run(self, checkpoint: Path, save_every: int = 100) -> Iterator[StepReport]:
        """Train to the recipe's last step, going on from `checkpoint` if it exists."""
        check_writable(checkpoint.parent)
        if checkpoint.exists():
            self.load(checkpoint)
        while self.step < self.recipe.total_steps:
            report = self.take_step()
            if self.step % save_every == 0 or self.step == self.recipe.total_steps:
                self.save(checkpoint)
            yield report
