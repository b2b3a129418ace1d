"""What is asked of patching, and what patching and ablation give back. Loads without torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ...models.catalogue import DEFAULT_MODEL, model_spec
from ...runtime.errors import check_choice
from ...runtime.records import Array
from ...sharing.frames import tidy
from ...text.prompts import clean_prompt, shortened
from ..readout import Readout, clean_target
from ..request import FocalityRequest
from ..variables import Token

if TYPE_CHECKING:
    import pandas as pd

Site = Literal["resid", "attention", "mlp", "head"]
SITES: dict[Site, str] = {
    "resid": "Residual stream",
    "attention": "Attention",
    "mlp": "MLPs",
    "head": "Single heads",
}


@dataclass(frozen=True)
class PatchRequest:
    """Run the corrupt prompt again and again, each time with one activation from the clean one."""

    clean: str
    corrupt: str = ""
    """Empty means the clean prompt with another operand or operator, and the same token count."""
    model: str = DEFAULT_MODEL
    site: Site = "resid"
    adapter: str = ""
    """A LoRA adapter for the model, by hub name or folder."""
    chat: bool = False
    """Whether each prompt is a user's turn in the model's chat template."""
    target: str | int | float = ""
    """The clean prompt's answer. Empty means the right one if it is known, and else the model's own."""
    corrupt_target: str | int | float = ""
    """The same for the corrupt prompt."""

    def __post_init__(self) -> None:
        check_choice("site", self.site, SITES)
        object.__setattr__(self, "clean", clean_prompt(self.clean))
        object.__setattr__(self, "corrupt", self.corrupt and clean_prompt(self.corrupt))
        for name in ("target", "corrupt_target"):
            object.__setattr__(self, name, clean_target(getattr(self, name)))

    @property
    def model_label(self) -> str:
        return model_spec(self.model, self.adapter).label


def patch_request(request: FocalityRequest, selection: Mapping[str, Any]) -> PatchRequest:
    """The patching that the page shows, for its request and its selection."""
    shared = {name: getattr(request, name) for name in ("model", "adapter", "chat", "target")}
    chosen = {name: selection[name] for name in ("corrupt", "site") if name in selection}
    return PatchRequest(request.prompt, **shared, **chosen)


@dataclass(frozen=True)
class Side:
    """One of the two prompts."""

    prompt: str
    """With any cue that was appended."""
    answer: str
    tokens: tuple[Token, ...]
    """As they were run: the tokens that both answers start with come last."""
    answer_token: Token
    """The first token in which its answer differs from the other's."""
    margin: float
    """On this prompt, the logit of the clean answer's token minus that of the corrupt answer's."""


@dataclass(frozen=True)
class Patching:
    """How much of the clean answer each activation restores: 0 is none of it, and 1 is all."""

    request: PatchRequest
    clean: Side
    corrupt: Side
    effect: Array
    """[layer, token], or [layer, head]. Row 0 is the embedding for `resid`, and otherwise layer 1."""

    @property
    def layers(self) -> range:
        """The layer that each row of `effect` writes."""
        first = int(self.request.site != "resid")
        return range(first, first + len(self.effect))

    @property
    def warnings(self) -> list[str]:
        clean, corrupt = self.clean, self.corrupt
        if clean.margin > 0 > corrupt.margin:
            return []
        side, other = (corrupt, clean) if clean.margin > 0 else (clean, corrupt)
        return [
            f"After {side.prompt!r} the model prefers {other.answer_token.text!r} to "
            f"{side.answer_token.text!r}, so the map shows what moves that preference, and not how "
            "it gets both sums right."
        ]

    def to_frame(self) -> "pd.DataFrame":
        """A tidy table, with a row for each layer and each token or head."""
        columns = range(self.effect.shape[1])
        if self.request.site == "head":
            return tidy({"layer": self.layers, "head": columns}, effect=self.effect)
        sides = {"clean": self.clean, "corrupt": self.corrupt}
        texts = {name: [token.text for token in side.tokens] for name, side in sides.items()}
        return tidy({"layer": self.layers, "position": columns}, **texts, effect=self.effect)

    def to_json(self) -> dict[str, Any]:
        def described(side: Side) -> dict[str, Any]:
            token = {"token": side.answer_token.text, "id": side.answer_token.id}
            return {"prompt": side.prompt, "answer": side.answer, **token, "margin": side.margin}

        return {
            "tokens": [
                {"id": a.id, "text": a.text, "corrupt_id": b.id, "corrupt_text": b.text}
                for a, b in zip(self.clean.tokens, self.corrupt.tokens, strict=True)
            ],
            "clean": described(self.clean),
            "corrupt": described(self.corrupt),
            "layers": list(self.layers),
            "effect": self.effect.tolist(),
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        clean, corrupt = (shortened(side.prompt, 40) for side in (self.clean, self.corrupt))
        return f"<Patching of {self.request.site} from {clean!r} into {corrupt!r} on {self.request.model_label}>"


@dataclass(frozen=True)
class Ablations:
    """What ablating each head and each MLP, one at a time, does to the target's log-probability."""

    request: FocalityRequest
    readout: Readout
    """The answer with nothing ablated."""
    change: Array
    """[layer − 1, component]: each head in order, and then the MLP."""

    @property
    def by_head(self) -> np.ndarray:
        return self.change[:, :-1]

    @property
    def names(self) -> list[str]:
        """Of the columns of `change`, as `--ablate` spells them after the layer."""
        return [*map(str, range(self.by_head.shape[1])), "mlp"]

    def to_frame(self) -> "pd.DataFrame":
        """A tidy table, with a row for each layer and each head or MLP."""
        axes = {"layer": range(1, len(self.change) + 1), "component": self.names}
        return tidy(axes, log_probability_change=self.change)

    def to_json(self) -> dict[str, Any]:
        return {
            "answer": self.readout.reply.text,
            "target": self.readout.target.to_json(),
            "log_probability": self.readout.log_probability,
            "head": self.by_head.tolist(),
            "mlp": self.change[:, -1].tolist(),
        }

    def __repr__(self) -> str:
        return (
            f"<Ablations for {shortened(self.request.prompt, 60)!r} on {self.request.model_label}>"
        )
