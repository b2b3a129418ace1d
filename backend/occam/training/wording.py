"""The wording of sums and questions, from `assets/templates/wording.toml`, and how it is varied."""

import random
import re
from collections.abc import Sequence

from .templates import table


def varied(rng: random.Random, template: str) -> str:
    """`template` with each of its choices made."""
    while choice := re.search(r"<([^<>]*;[^<>]*)>", template):
        chosen = rng.choice(choice[1].split(";"))
        template = template[: choice.start()] + chosen + template[choice.end() :]
    return template


def pick(rng: random.Random, templates: Sequence[str]) -> str:
    """One of `templates`, varied. Those with more choices are drawn more often."""
    weights = [1 + template.count(";") ** 0.5 for template in templates]
    return varied(rng, rng.choices(templates, weights)[0])


def lines(block: str) -> tuple[str, ...]:
    return tuple(part.strip() for line in block.strip().splitlines() for part in line.split(" | "))


_TEMPLATES = table("wording")
NOTATION = _TEMPLATES["notation"]
PHRASES = _TEMPLATES["phrases"]
IDIOMS = _TEMPLATES["idioms"]
EQUATIONS = _TEMPLATES["equations"]
QUESTIONS = _TEMPLATES["questions"]
UNFINISHED_QUESTIONS = _TEMPLATES["unfinished_questions"]
ANSWERS = _TEMPLATES["answers"]
FOLLOW_UPS = _TEMPLATES["follow_ups"]
NO_CALL = _TEMPLATES["no_call"]
OUT_OF_REACH = _TEMPLATES["out_of_reach"]
TOPICS = _TEMPLATES["topics"]
SMALL_TALK = _TEMPLATES["small_talk"]
NEXT_TURNS = _TEMPLATES["next_turns"]
CUES = _TEMPLATES["cues"]
UNITS = _TEMPLATES["units"]
