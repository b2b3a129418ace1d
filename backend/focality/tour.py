"""The focality page's guided tour."""

from dataclasses import replace

from ..explorers import Stop
from ..models.catalogue import model_spec
from .examples import EXAMPLE

_WEAK = replace(EXAMPLE, prompt="How much is 2 plus 4? Answer:", model=model_spec("gpt2").name)
"""With no last space, since GPT-2 joins it to the number."""

TOUR = (
    Stop(
        "We hide the words of this sum in every possible combination, and measure what each group of words does to the model that its parts alone do not: an interaction.",
        EXAMPLE,
    ),
    Stop(
        "Layers run left to right, and orange is strong: the background words fade to blue with depth, and groups with “plus” in them take over.",
        EXAMPLE,
    ),
    Stop(
        "Behind each cell are actual groups of words, and any one of them can be followed through the layers.",
        EXAMPLE,
        look="tab",
    ),
    Stop(
        "GPT-2, on the left, gets the sum wrong, and leans on the background words instead.",
        EXAMPLE,
        {"pinned": _WEAK},
    ),
    Stop(
        "But large groups look strong even in pure noise, so trust only the colour that is left on the right, where group size is cancelled out.",
        EXAMPLE,
        {"tab": "Baseline"},
        "tab",
    ),
)
