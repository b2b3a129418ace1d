"""What is asked of OccamLLM, and what comes back. Loads without torch."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..models.catalogue import DEFAULT_MODEL, ModelSpec, model_spec, offered_models
from ..runtime.errors import InputError
from ..runtime.paths import ASSETS
from ..text.numbers import Number, json_number
from ..text.prompts import clean_prompt
from .network import LAYERS, Call, Weights, likeliest_calls

LONGEST_REPLY = 512
THRESHOLD = 0.5
SURE_ENOUGH = 0.5
"""OccamNet abstains when its likeliest function has less probability than this."""
RANKED = 4
"""How many functions are shown, and can be picked."""
BLOCK = 0


def heads_folder(spec: ModelSpec) -> Path:
    return ASSETS / "occam" / spec.label


def models_with_heads() -> list[str]:
    """Of those on offer. The default is listed regardless, so that missing heads are explained."""
    offered = offered_models()
    return [m for m in offered if m == DEFAULT_MODEL or heads_folder(model_spec(m)).exists()]


@dataclass(frozen=True)
class OccamRequest:
    prompt: str
    model: str = DEFAULT_MODEL
    chat: bool = False
    """Put the prompt in the model's chat template, instead of continuing it."""
    plain: bool = False
    """Never hand over to OccamNet."""
    max_tokens: int = 48
    """The reply stops at this many tokens, though never inside a computed number."""
    threshold: float = THRESHOLD
    layers: int = LAYERS
    """Use only this many of OccamNet's layers."""
    overrides: tuple[str, ...] = ()
    """Each as `STEP:RANK`. Rank 0 blocks the switch; 1 forces the likeliest function, 2 the next."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "prompt", clean_prompt(self.prompt))
        limits = {"max_tokens": (1, LONGEST_REPLY), "threshold": (0, 1), "layers": (1, LAYERS)}
        for name, (least, most) in limits.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(
                    f"{name} is {getattr(self, name)}; it must be between {least} and {most}."
                )
        for override in self.overrides:
            if not re.fullmatch(rf"\d{{1,3}}:[0-{RANKED}]", override):
                raise InputError(
                    f"{override[:40]!r} is not an override. Write STEP:RANK, where rank 0 blocks "
                    f"the switch and 1 to {RANKED} force a function."
                )

    @property
    def forced(self) -> dict[int, int]:
        return {int(step): int(rank) for step, rank in (o.split(":") for o in self.overrides)}

    def overriding(self, step: int, rank: int | None) -> "OccamRequest":
        """Set or clear the override at `step`. Later ones go, since the reply changes from here."""
        kept = {at: chosen for at, chosen in self.forced.items() if at < step}
        kept |= {} if rank is None else {step: rank}
        return replace(self, overrides=tuple(f"{at}:{chosen}" for at, chosen in kept.items()))

    def without_switch(self) -> "OccamRequest":
        return OccamRequest(self.prompt, self.model, self.chat, True, self.max_tokens)


@dataclass(frozen=True)
class Step:
    text: str
    """What this step added to the reply: one token, or a whole computed number."""
    own_token: str
    """What the model alone would have written."""
    switch: float | None = None
    """None for a model that has no heads."""
    weights: Weights | None = None
    numbers: tuple[Number, ...] = ()
    """The numbers in reach, latest first."""
    call: Call | None = None
    """Set if the switch fired. If it has no value, the model took the step."""

    @property
    def computed(self) -> bool:
        return self.call is not None and self.call.value is not None

    def calls(self, layers: int) -> list[Call]:
        """The likeliest functions at this step, whether or not the switch fired."""
        return likeliest_calls(self.weights, self.numbers, layers)[:RANKED] if self.weights else []


@dataclass(frozen=True)
class Generation:
    request: OccamRequest
    steps: tuple[Step, ...]
    device: str

    @property
    def reply(self) -> str:
        return "".join(step.text for step in self.steps)

    @property
    def lead(self) -> str:
        """The text before the reply. A number's offsets count from its start."""
        return self.request.prompt + "\n" * self.request.chat

    @property
    def first_call(self) -> int:
        """The index of the first step at which the switch fired, or 0."""
        return next((index for index, step in enumerate(self.steps) if step.call), 0)

    def to_json(self) -> dict[str, Any]:
        steps = [
            {"text": step.text, "switch": step.switch, "call": step.call and _call_json(step.call)}
            for step in self.steps
        ]
        return {"reply": self.reply, "steps": steps}


def _call_json(call: Call) -> dict[str, Any]:
    return {
        "expression": call.expression,
        "operands": [json_number(operand) for operand in call.operands],
        "value": json_number(call.value),
        "probability": call.probability,
        "undefined": call.text if call.value is None else None,
    }
