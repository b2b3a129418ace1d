"""The two heads that read the frozen model's hidden states: the switch, and OccamNet's decoder."""

from dataclasses import dataclass
from pathlib import Path

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ..runtime.catalogue import ModelSpec
from ..runtime.errors import ModelError
from ..runtime.records import read_record, write_record
from ..runtime.weights import load_weights, save_weights
from .network import ARGUMENTS, INCIDENCE, INPUTS, OUTPUT_OFFSETS, SOURCES
from .request import heads_folder


@dataclass(frozen=True)
class HeadsConfig:
    model: str
    revision: str | None
    layers: int
    """Hidden states that the model gives: its embedding, and one for each block."""
    width: int
    units: int = 64


class Readout(nn.Module):
    """A learned mix of the layers, into a small MLP."""

    def __init__(self, config: HeadsConfig, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(config.layers))
        self.dropout = nn.Dropout(0.2)
        self.hidden = nn.Linear(config.width, config.units)
        self.out = nn.Linear(config.units, outputs)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def forward(self, states: Float[Tensor, "step layer width"]) -> Float[Tensor, "step output"]:
        mixed = (self.mix.softmax(0) @ states) * len(self.mix) ** 0.25
        return self.out(nn.functional.gelu(self.hidden(self.dropout(mixed))))


class Heads(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, config: HeadsConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(config.layers, config.width))
        self.register_buffer("scale", torch.ones(config.layers, config.width))
        self.switch = Readout(config, 1)
        self.arguments = Readout(config, ARGUMENTS * INPUTS)
        self.output = Readout(config, SOURCES)

    def standardise(self, states: Float[Tensor, "step layer width"]) -> Tensor:
        return (states - self.mean) / self.scale

    def log_weights(
        self, standard: Float[Tensor, "step layer width"]
    ) -> Float[Tensor, "step weight"]:
        """The log of OccamNet's weights."""
        arguments = self.arguments(standard).unflatten(1, (ARGUMENTS, INPUTS)).log_softmax(-1)
        output = (self.output(standard) + standard.new_tensor(OUTPUT_OFFSETS)).log_softmax(-1)
        return torch.cat([arguments.flatten(1), output], dim=1)

    def log_routes(
        self, standard: Float[Tensor, "step layer width"]
    ) -> Float[Tensor, "step route"]:
        return self.log_weights(standard) @ standard.new_tensor(INCIDENCE).T

    def save(self, folder: Path) -> None:
        write_record(self.config, folder / "config.json")
        save_weights(self, folder / "heads.safetensors")


def load_heads(spec: ModelSpec) -> Heads:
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
    return heads
