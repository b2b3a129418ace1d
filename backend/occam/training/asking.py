"""Loose ways of asking for one operation, from `assets/templates/asking.toml`."""

from .templates import table

_TEMPLATES = table("asking")
ACTIONS = _TEMPLATES["actions"]
ORDER_FRAMES = _TEMPLATES["order_frames"]
STATEMENT_FRAMES = _TEMPLATES["statement_frames"]
QUESTIONS = _TEMPLATES["questions"]
CODE = _TEMPLATES["code"]
