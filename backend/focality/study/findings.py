"""What a study found, as it is stored. Loads without torch."""

from dataclasses import dataclass
from pathlib import Path

from ...runtime.paths import ASSETS
from ...runtime.records import Array, read_record
from ...studies.intervals import Mean, Proportion
from ..interactions import TYPES

FOLDER = ASSETS / "focality"
NOISE = "pure noise"
"""A stand-in model: the same prompts, with every value drawn independently."""
GROUPS = (*TYPES, "low_orders", "high_orders")
"""The low orders are those up to half the number of variables."""
STRONG = 0.5
"""A model is strong if it answers this share of the one-operator prompts."""


@dataclass(frozen=True)
class Shuffle:
    """Order-matched focality in the late layers, against the same with the roles shuffled."""

    observed: Mean
    p: float


@dataclass(frozen=True)
class Sweep:
    """One model on one kind of prompt. Profiles are [3, layer, group]: mean, low and high."""

    model: str
    kind: str
    prompts: int
    accuracy: Proportion
    focality: Array
    order_matched: Array
    shuffles: dict[str, Shuffle]
    """By type."""
    claims: dict[str, Mean]
    """By claim. Above zero is as claimed."""


@dataclass(frozen=True)
class Findings:
    sweeps: tuple[Sweep, ...]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    steps: int
    """Of training so far, over both stages."""
    accuracy: dict[str, Proportion]
    """By kind, on prompts that training never saw."""
    late: dict[str, dict[str, Mean]]
    """Focality in the late layers, by kind and then by type."""


@dataclass(frozen=True)
class LoraFindings:
    model: str
    checkpoints: tuple[Checkpoint, ...]
    """The model as it was, five of one-operator training, and five of two-operator training."""
    claims: dict[str, Mean]


def load_findings(folder: Path = FOLDER) -> Findings:
    return read_record(Findings, folder / "findings.json", "study focality --out assets/focality")


def load_lora(folder: Path = FOLDER) -> LoraFindings:
    return read_record(
        LoraFindings, folder / "lora.json", "study focality --lora --out assets/focality"
    )
