"""The guided tours. Each stop is a live view, with one sentence on what to notice."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import examples
from .models.catalogue import model_spec


@dataclass(frozen=True)
class Stop:
    sentence: str
    request: Any
    selection: Mapping[str, Any] = field(default_factory=dict)
    look: str = "top"
    """The key of the element to scroll to."""


_SUM, _REPLY = examples.FOCALITY, examples.OCCAM
_WEAK = replace(_SUM, prompt="How much is 2 plus 4? Answer:", model=model_spec("gpt2").name)
"""With no last space, since GPT-2 joins it to the number."""
_STORY = replace(
    _REPLY,
    prompt="In 1932, 100 planets were discovered and in 1933, another 200 were found. How many is that?",
    max_tokens=8,
)

TOURS = {
    "focality": (
        Stop(
            "We hide the words of this sum in every possible combination, and measure what each group of words does to the model that its parts alone do not: an interaction.",
            _SUM,
        ),
        Stop(
            "Layers run left to right, and orange is strong: the background words fade to blue with depth, and groups with “plus” in them take over.",
            _SUM,
        ),
        Stop(
            "Behind each cell are actual groups of words, and any one of them can be followed through the layers.",
            _SUM,
            look="tab",
        ),
        Stop(
            "GPT-2, on the left, gets the sum wrong, and leans on the background words instead.",
            _SUM,
            {"pinned": _WEAK},
        ),
        Stop(
            "But large groups look strong even in pure noise, so trust only the colour that is left on the right, where group size is cancelled out.",
            _SUM,
            {"tab": "Baseline"},
            "tab",
        ),
    ),
    "occam": (
        Stop(
            "A language model guesses at long arithmetic, as on the right; on the left, the same model hands the sum to a calculator called OccamNet.",
            _REPLY,
        ),
        Stop(
            "Nothing reads the + or the ×: a small network looks at the model's hidden state and picks the orange path, skipping the year.",
            _REPLY,
            look="tab",
        ),
        Stop(
            "A learned switch decides at every token whether a number is due, and here, one step later, it stays off.",
            _REPLY,
            {"step": 1},
        ),
        Stop(
            "Block the switch, and the model is back to guessing.",
            _REPLY.overriding(0, 0).overriding(1, 0),
            {"step": 0},
        ),
        Stop(
            "It works with no symbols at all: from a story with four numbers, it picks the two to add.",
            _STORY,
        ),
    ),
    "maze": (
        Stop(
            "This small transformer reads a maze as a list of passages, and writes the orange path from S to E.",
            examples.MAZE,
            {"tab": "Edits"},
        ),
        Stop(
            "We open the pink wall inside the model's activations, with its input unchanged, and its path takes the new shortcut.",
            examples.EDITED_MAZE,
            {"tab": "Edits"},
        ),
        Stop(
            "That works because the model keeps a map: a sparse autoencoder finds features, like this one, that stand for single passages.",
            examples.EDITED_MAZE,
            {"tab": "Features"},
        ),
        Stop(
            "A random change of the same size opens nothing, so it is those very features that carry the map.",
            replace(examples.EDITED_MAZE, method="random"),
            {"tab": "Edits"},
        ),
        Stop(
            "At the fork, compare the model's choice of next cell before and after the edit; then click any wall yourself.",
            examples.EDITED_MAZE,
        ),
    ),
}
