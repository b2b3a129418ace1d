"""What is asked of OccamLLM, and what comes back. Loads without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..runtime.catalogue import DEFAULT_MODEL, ModelSpec
from ..runtime.errors import InputError
from ..runtime.numbers import Number, json_number
from ..runtime.settings import ASSETS
from ..runtime.text import clean_prompt
from .network import Call

LONGEST_REPLY = 512
THRESHOLD = 0.5


def heads_folder(spec: ModelSpec) -> Path:
    return ASSETS / "occam" / spec.label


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "prompt", clean_prompt(self.prompt))
        if not 1 <= self.max_tokens <= LONGEST_REPLY:
            raise InputError(
                f"max_tokens is {self.max_tokens}; it must be between 1 and {LONGEST_REPLY}."
            )


@dataclass(frozen=True)
class Step:
    text: str
    """What this step added to the reply: one token, or a whole computed number."""
    own_token: str
    """What the model alone would have written."""
    switch: float | None
    """None for a model that has no heads."""
    weights: tuple[float, ...]
    """OccamNet's weights, as the decoder set them."""
    numbers: tuple[Number, ...]
    """The numbers in reach."""
    call: Call | None
    """Set if the switch fired. If its value is undefined, the model took the step."""

    @property
    def computed(self) -> bool:
        return self.call is not None and self.call.value is not None


@dataclass(frozen=True)
class Generation:
    request: OccamRequest
    steps: tuple[Step, ...]
    device: str

    @property
    def reply(self) -> str:
        return "".join(step.text for step in self.steps)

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
