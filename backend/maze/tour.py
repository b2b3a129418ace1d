"""The maze page's guided tour."""

from dataclasses import replace

from ..explorers import Stop
from .examples import EDITED, EXAMPLE

TOUR = (
    Stop(
        "This small transformer reads a maze as a list of passages, and writes the orange path from S to E.",
        EXAMPLE,
        {"tab": "Edits"},
    ),
    Stop(
        "We open the pink wall inside the model's activations, with its input unchanged, and its path takes the new shortcut.",
        EDITED,
        {"tab": "Edits"},
    ),
    Stop(
        "That works because the model keeps a map: a sparse autoencoder finds features, like this one, that stand for single passages.",
        EDITED,
        {"tab": "Features"},
    ),
    Stop(
        "A random change of the same size opens nothing, so it is those very features that carry the map.",
        replace(EDITED, method="random"),
        {"tab": "Edits"},
    ),
    Stop(
        "At the fork, compare the model's choice of next cell before and after the edit; then click any wall yourself.",
        EDITED,
    ),
)
