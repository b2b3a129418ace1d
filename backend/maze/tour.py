"""The maze page's guided tour."""

from dataclasses import replace

from ..explorers import Stop
from .examples import EDITED, EXAMPLE, SWAPPED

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
        "Copying in a raw activation, with no sparse autoencoder, opens it too: this shows where the map is kept, not what it is made of.",
        replace(EDITED, method="patch"),
        {"tab": "Edits"},
    ),
    Stop(
        "The autoencoder adds the parts: a passage is a pair of features, one for each cell. Swap just one for another, and the passage moves.",
        SWAPPED,
        {"tab": "Features", "position": SWAPPED.latent_values[0].position},
    ),
    Stop(
        "At the fork, this is the head whose attention the new passage changed most. Now click any wall yourself.",
        EDITED,
    ),
)
