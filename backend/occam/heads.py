"""The two heads that read the frozen model's hidden states: the switch, and OccamNet's decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..models.catalogue import ModelSpec
from ..models.weights import load_weights, save_weights
from ..runtime.errors import ModelError
from ..runtime.records import read_record, write_record
from .network import CHOICES, CONSTANTS, NODES, REACH
from .request import heads_folder
from .transcript import VIEWS

LAYERS_READ = 11
"""The heads read this many of the model's layers, evenly spaced."""
BARE_DECODER = "bare-decoder.safetensors"


def layer_numbers(hidden_states: int) -> list[int]:
    return np.linspace(0, hidden_states - 1, LAYERS_READ).round().astype(int).tolist()


def read_layers(hidden: Sequence[Tensor]) -> Float[Tensor, "text token layer width"]:
    """In half precision, as they are cached for training."""
    stacked = torch.stack([hidden[layer] for layer in layer_numbers(len(hidden))], dim=2)
    return stacked.clamp(-6e4, 6e4).half().cpu()


def viewed(
    states: Sequence[Float[Tensor, "layer width"]], views: Sequence[Sequence[int]]
) -> Float[Tensor, "view layer width"]:
    means = (torch.stack([states[at] for at in view]).float().mean(0) for view in views)
    return torch.stack(list(means)).half()


@dataclass(frozen=True)
class HeadsConfig:
    model: str
    revision: str | None
    width: int
    units: int = 96


class Mix(nn.Module):
    """A learned mix of the standardised layers, projected down."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(LAYERS_READ))
        self.dropout = nn.Dropout(0.15)
        self.project = nn.Linear(width, units)

    def forward(self, standard: Float[Tensor, "row layer width"]) -> Float[Tensor, "row unit"]:
        return self.project(self.dropout(self.mix.softmax(0) @ standard))


def _summed(readers: nn.ModuleList, views: Float[Tensor, "row view layer width"]) -> Tensor:
    return torch.stack([read(views[:, view]) for view, read in enumerate(readers)]).sum(0)


class Decoder(nn.Module):
    """Sets OccamNet's weights from the views of the step, and of each number in reach.

    The numbers and OccamNet's nodes attend to each other. Each node then picks a primitive, and
    points at an input.
    """

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.step_views = nn.ModuleList(Mix(width, 2 * units) for _ in range(VIEWS))
        self.number_views = nn.ModuleList(Mix(width, units) for _ in range(VIEWS))
        self.spread = nn.Linear(2 * units, units)
        self.nodes = nn.Parameter(0.3 * torch.randn(NODES, units))
        self.recency = nn.Parameter(0.3 * torch.randn(REACH, units))
        self.constants = nn.Parameter(0.1 * torch.randn(len(CONSTANTS), units))
        layer = nn.TransformerEncoderLayer(
            units, 4, 2 * units, 0.0, batch_first=True, norm_first=True
        )
        self.exchange = nn.TransformerEncoder(
            layer, 2, nn.LayerNorm(units), enable_nested_tensor=False
        )
        self.choice = nn.Linear(units, len(CHOICES))
        self.direct = nn.Linear(2 * units, NODES * len(CHOICES))
        self.query, self.key = nn.Linear(units, units), nn.Linear(units, units)

    def forward(
        self,
        last: Float[Tensor, "step view layer width"],
        anchors: Float[Tensor, "present view layer width"],
        present: Bool[Tensor, "step number"],
    ) -> tuple[Float[Tensor, "step node choice"], Float[Tensor, "step node input"]]:
        """Log-probabilities. `anchors` has a row for each true entry of `present`."""
        summary = nn.functional.gelu(_summed(self.step_views, last))
        numbers = self.recency.repeat(len(last), 1, 1)
        numbers[present] += _summed(self.number_views, anchors)
        tokens = torch.cat([self.nodes + self.spread(summary)[:, None], numbers], dim=1)
        absent = nn.functional.pad(~present, (NODES, len(CONSTANTS)))
        tokens = self.exchange(tokens, src_key_padding_mask=absent[:, : NODES + REACH])
        nodes, numbers = tokens.split([NODES, REACH], dim=1)
        inputs = torch.cat([self.key(numbers), self.constants.expand(len(last), -1, -1)], dim=1)
        pointing = self.query(nodes) @ inputs.mT / nodes.shape[-1] ** 0.5
        choices = self.choice(nodes) + self.direct(summary).unflatten(1, (NODES, -1))
        sources = pointing.masked_fill(absent[:, None, NODES:], -1e4)
        return choices.log_softmax(-1), sources.log_softmax(-1)


class Heads(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, config: HeadsConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(LAYERS_READ, config.width))
        self.register_buffer("scale", torch.ones(LAYERS_READ, config.width))
        self.switch = nn.Sequential(
            Mix(config.width, config.units), nn.GELU(), nn.Linear(config.units, 1)
        )
        self.decoder = Decoder(config.width, config.units)

    def standardise(self, states: Float[Tensor, "*row layer width"]) -> Tensor:
        return (states - self.mean) / self.scale

    def save(self, folder: Path) -> None:
        write_record(self.config, folder / "config.json")
        save_weights(self, folder / "heads.safetensors")


def load_heads(spec: ModelSpec, bare: bool = False) -> Heads:
    """With `bare`, the decoder is the one that was trained on bare expressions alone."""
    folder, rebuild = heads_folder(spec), f"train occam --model {spec.name}"
    if not folder.exists():
        raise ModelError(
            f"There are no OccamLLM heads for {spec.label}. Train them with: cutaway {rebuild}"
        )
    config = read_record(HeadsConfig, folder / "config.json", rebuild)
    if (config.model, config.revision) != (spec.name, spec.revision):
        raise ModelError(
            f"These heads were trained for {config.model} at revision {config.revision}, and "
            f"would misread {spec.name}. Train new ones with: cutaway {rebuild}"
        )
    heads = Heads(config)
    load_weights(heads, folder / "heads.safetensors", rebuild)
    if bare:
        load_weights(heads.decoder, folder / BARE_DECODER, rebuild)
    return heads
