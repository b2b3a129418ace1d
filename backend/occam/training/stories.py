"""Word problems with open names and things, from `assets/templates/stories.toml`."""

from .templates import table

_TEMPLATES = table("stories")
ONE_STEP = _TEMPLATES["one_step"]
TWO_STEPS = _TEMPLATES["two_steps"]
DISTRACTIONS = _TEMPLATES["distractions"]
LEAD_INS = _TEMPLATES["lead_ins"]
NAMES = _TEMPLATES["names"]
THINGS = _TEMPLATES["things"]
