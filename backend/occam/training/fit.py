"""Fitting the heads to cached hidden states. Only the value that is due supervises the decoder."""

from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ...runtime.work import Progress, Work
from ..heads import Heads, HeadsConfig
from ..request import THRESHOLD

States = Float[Tensor, "position layer width"]
Routes = Bool[Tensor, "position route"]

_BATCH = 128


def _descend(
    module: nn.Module, rows: Tensor, loss: Callable[[Tensor], Tensor], steps: int
) -> Iterator[float]:
    mixes = [p for name, p in module.named_parameters() if name.endswith("mix")]
    others = [p for name, p in module.named_parameters() if not name.endswith("mix")]
    optimiser = torch.optim.AdamW(
        [{"params": others, "weight_decay": 0.1}, {"params": mixes, "weight_decay": 0.0}]
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [3e-3, 1e-2], total_steps=steps)
    for step in range(steps):
        loss(rows[torch.randint(len(rows), (_BATCH,))]).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 100 == 0:
            yield step / steps


def fit_heads(
    config: HeadsConfig, states: States, routes: Routes, rows: Tensor, steps: int
) -> Work[Heads]:
    """Train on the positions in `rows`."""
    torch.manual_seed(0)
    heads = Heads(config)
    sample = states[rows[torch.randperm(len(rows))[:4000]]].float()
    heads.mean, heads.scale = sample.mean(0), sample.std(0) + 1e-3
    due = routes.any(1)

    def switch_loss(batch: Tensor) -> Tensor:
        logits = heads.switch(heads.standardise(states[batch]))[:, 0]
        return F.binary_cross_entropy_with_logits(logits, due[batch].float())

    def decoder_loss(batch: Tensor) -> Tensor:
        log_routes = heads.log_routes(heads.standardise(states[batch]))
        return -log_routes.masked_fill(~routes[batch], -torch.inf).logsumexp(1).mean()

    for fraction in _descend(heads.switch, rows, switch_loss, steps):
        yield Progress("Fitting the switch", fraction)
    decoder = nn.ModuleList([heads.arguments, heads.output])
    for fraction in _descend(decoder, rows[due[rows]], decoder_loss, steps):
        yield Progress("Fitting the decoder", fraction)
    return heads.eval()


@torch.inference_mode()
def score_heads(heads: Heads, states: States, routes: Routes, rows: Tensor) -> dict[str, float]:
    fired, right = [], []
    for batch in rows.split(1024):
        standard = heads.standardise(states[batch])
        fired.append(heads.switch(standard)[:, 0].sigmoid() >= THRESHOLD)
        right.append((heads.log_routes(standard).exp() * routes[batch]).sum(1) > 0.5)
    due = routes[rows].any(1)
    return {
        "The switch fires where a value is due": torch.cat(fired)[due].float().mean().item(),
        "The switch stays off elsewhere": 1 - torch.cat(fired)[~due].float().mean().item(),
        "The decoder puts over half its weight on the right value": (
            torch.cat(right)[due].float().mean().item()
        ),
    }
