"""Every explorer's guided tour, in the order in which a talk visits them."""

from .explorers import EXPLORERS

TOURS = {name: explorer.tour for name, explorer in EXPLORERS.items()}
