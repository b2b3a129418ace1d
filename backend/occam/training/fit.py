"""Fitting the heads to cached hidden states."""

from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from sklearn.linear_model import RidgeClassifier
from torch import Tensor, nn

from ...runtime.work import Progress, Work
from ..heads import LAYERS_READ, Heads, HeadsConfig
from ..request import THRESHOLD

Data = Mapping[str, Tensor]
"""As `features` gives it, with `states` standardised."""

_BATCH = 64


def _descend(name: str, module: nn.Module, loss: Callable[[], Tensor], steps: int) -> Work[None]:
    mixes = [p for key, p in module.named_parameters() if key.endswith("mix")]
    others = [p for key, p in module.named_parameters() if not key.endswith("mix")]
    groups = [{"params": others, "weight_decay": 0.1}, {"params": mixes, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [2e-3, 1e-2], total_steps=steps, pct_start=0.1
    )
    module.train()
    for step in range(steps):
        loss().backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 100 == 0:
            yield Progress(f"Fitting the {name}", step / steps)
    module.eval()


def _drawn(rows: Tensor, count: int) -> Tensor:
    return rows[torch.randint(len(rows), (count,))]


def _log_chance(heads: Heads, data: Data, rows: Tensor) -> Tensor:
    """For each of `rows` of `due`, the log-probability of the paths that spell its expression."""
    anchors = data["anchors"][rows]
    present = anchors[:, :, 0] >= 0
    found = heads.decoder(
        data["states"][data["due"][rows]].float(), data["states"][anchors[present]].float(), present
    )
    total = torch.zeros(len(rows))
    for logs, right in zip(found, (data["choices"][rows], data["sources"][rows]), strict=True):
        total = total + (logs.masked_fill(~right, -1e4).logsumexp(-1) * right.any(-1)).sum(1)
    return total


def new_heads(config: HeadsConfig, states: Tensor) -> Heads:
    """Untrained heads that standardise like `states`, which are then standardised in place."""
    torch.manual_seed(0)
    heads = Heads(config)
    sample = states[torch.randperm(len(states))[:8000]].float()
    heads.mean, heads.scale = sample.mean(0), sample.std(0) + 1e-3
    for rows in states.split(4096):
        rows.copy_(heads.standardise(rows))
    return heads


def fit_switch(heads: Heads, data: Data, due: Tensor, off: Tensor, steps: int) -> Work[None]:
    labels = (torch.arange(3 * _BATCH) < _BATCH // 2).float()

    def loss() -> Tensor:
        rows = torch.cat(
            [data["due"][_drawn(due, _BATCH // 2), 0], data["off"][_drawn(off, 5 * _BATCH // 2)]]
        )
        return F.binary_cross_entropy_with_logits(
            heads.switch(data["states"][rows].float())[:, 0], labels
        )

    return _descend("switch", heads.switch, loss, steps)


def fit_decoder(heads: Heads, data: Data, due: Tensor, steps: int) -> Work[None]:
    return _descend(
        "decoder",
        heads.decoder,
        lambda: -_log_chance(heads, data, _drawn(due, _BATCH)).mean(),
        steps,
    )


@torch.inference_mode()
def decoder_accuracy(heads: Heads, data: Data, due: Tensor) -> float:
    """The share of `due` at which over half the probability is on the right paths."""
    chances = torch.cat([_log_chance(heads, data, rows).exp() for rows in due.split(256)])
    return (chances > 0.5).float().mean().item()


@torch.inference_mode()
def firing_rate(heads: Heads, data: Data, rows: Tensor) -> float:
    return (heads.switch(data["states"][rows].float()).sigmoid() >= THRESHOLD).float().mean().item()


def decodability(data: Data, fit: Tensor, test: Tensor) -> list[float]:
    """For each layer read, how often a linear probe of the last token names the outermost operation."""
    rows, operation = data["due"][:, 0], data["choices"][:, 0].int().argmax(1)
    accuracies = []
    for layer in range(LAYERS_READ):
        states = data["states"][:, layer]
        probe = RidgeClassifier(100).fit(states[rows[fit]].float(), operation[fit])
        accuracies.append(round(float(probe.score(states[rows[test]].float(), operation[test])), 4))
    return accuracies
