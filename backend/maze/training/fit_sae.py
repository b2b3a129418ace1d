"""Fitting the sparse autoencoder, on reconstruction alone: it never sees a label."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ...runtime.work import Progress, Work
from ..sae import Sae, SaeConfig

_BATCH = 512
_DEAD_AFTER = 40
"""Steps without firing, after which a latent is trained to explain the error instead."""


@dataclass(frozen=True)
class SaeRecipe:
    latents: int = 384
    sparsities: tuple[int, ...] = (4, 6, 8)
    """The values of k to try, smallest first."""
    enough_variance: float = 0.995
    """The first k that explains this much of the variance at semicolons is kept."""
    steps: int = 3000
    mazes: int = 1000


def _sparse_decode(values: Tensor, latents: Tensor, decoder: Tensor) -> Tensor:
    return F.embedding_bag(latents, decoder, per_sample_weights=values, mode="sum")


def fit_sae(
    config: SaeConfig, resid: Float[Tensor, "row width"], steps: int, device: torch.device
) -> Work[Sae]:
    torch.manual_seed(0)
    centre = resid.mean(0)
    scale = (resid - centre).pow(2).sum(1).mean().sqrt() / 4
    rows = ((resid - centre) / scale).to(device)
    sae = Sae(config).to(device)
    optimiser = torch.optim.Adam(sae.parameters(), 4e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda s: min(1, 2 * (1 - s / steps)))
    idle = torch.zeros(config.latents, device=device)
    for step in range(steps):
        batch = rows[torch.randint(len(rows), (_BATCH,))]
        pre_activations = sae.pre_activations(batch)
        values, latents = pre_activations.topk(config.k, sorted=False)
        error = batch - sae.centre - _sparse_decode(values, latents, sae.decoder)
        loss = error.pow(2).mean()
        idle += 1
        idle[latents.flatten()] = 0
        if len(dead := (idle > _DEAD_AFTER).nonzero()[:, 0]):
            values, among = pre_activations[:, dead].topk(
                min(2 * config.k, len(dead)), sorted=False
            )
            loss = (
                loss
                + F.mse_loss(_sparse_decode(values, dead[among], sae.decoder), error.detach()) / 32
            )
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        sae.decoder.data = F.normalize(sae.decoder.data)
        if step % 100 == 0:
            yield Progress("Fitting the sparse autoencoder", step / steps)
    sae.cpu().requires_grad_(False)
    # Undo the normalisation. The decoder's rows keep unit length, so latents are in the model's units.
    sae.centre.mul_(scale).add_(centre)
    sae.encoder.bias.mul_(scale)
    return sae
