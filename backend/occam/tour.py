"""The OccamLLM page's guided tour."""

from dataclasses import replace

from ..explorers import Stop
from .examples import EXAMPLE

_STORY = replace(
    EXAMPLE,
    prompt="In 1932, 100 planets were discovered and in 1933, another 200 were found. How many is that?",
    max_tokens=8,
)

TOUR = (
    Stop(
        "A language model guesses at long arithmetic, as on the right; on the left, the same model hands the sum to a calculator called OccamNet.",
        EXAMPLE,
    ),
    Stop(
        "Nothing reads the + or the ×: a small network looks at the model's hidden state and picks the orange path, skipping the year.",
        EXAMPLE,
        look="tab",
    ),
    Stop(
        "A learned switch decides at every token whether a number is due, and here, one step later, it stays off.",
        EXAMPLE,
        {"step": 1},
    ),
    Stop(
        "Block the switch, and the model is back to guessing.",
        EXAMPLE.overriding(0, 0),
        {"step": 0},
    ),
    Stop(
        "It works with no symbols at all: from a story with four numbers, it picks the two to add.",
        _STORY,
    ),
)
