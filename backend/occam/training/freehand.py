"""Questions and stories with no schema, from `assets/templates/freehand.toml`."""

from .templates import table

_TEMPLATES = table("freehand")
QUESTIONS = _TEMPLATES["questions"]
OPENERS = _TEMPLATES["openers"]
CLOSERS = _TEMPLATES["closers"]
STORIES = _TEMPLATES["stories"]
DISTRACTIONS = _TEMPLATES["distractions"]
