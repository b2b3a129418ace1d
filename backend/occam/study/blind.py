"""Test wording by a separate model run, from `assets/templates/tests/blind.toml`."""

from ..training.templates import table

_TEMPLATES = table("tests/blind")
WORDING = _TEMPLATES["wording"]
STORIES = _TEMPLATES["stories"]
DISTRACTIONS = _TEMPLATES["distractions"]
