"""Test sets in wording that training never sees. All of it is model-written."""

import random
from collections.abc import Callable
from contextlib import suppress

from ...text.expression import evaluate
from ...text.primitives import UndefinedError
from ..training import problems
from ..training.problems import Problem, filled
from ..training.templates import rows, table
from . import blind
from .scores import Question

_TEMPLATES = table("tests/held-out")
_WORDING, _STORIES, _DISTRACTIONS = (_TEMPLATES[k] for k in ("wording", "stories", "distractions"))


def _equation(rng: random.Random) -> Problem:
    problem = problems.compound(rng, rng.choice((2, 3)))
    return Problem(f"{problem.text} =", problem.expression)


_MAKERS: dict[str, Callable[[random.Random], Problem]] = {
    "unseen wording": lambda rng: problems.one_operation(rng, _WORDING),
    "two and three steps": _equation,
    "distracting numbers": lambda rng: problems.story(
        rng, _STORIES, rng.sample(_DISTRACTIONS, rng.choice((1, 2)))
    ),
    "blind wording": lambda rng: problems.one_operation(rng, blind.WORDING),
    "blind distracting numbers": lambda rng: problems.story(
        rng, blind.STORIES, rng.sample(blind.DISTRACTIONS, rng.choice((1, 2)))
    ),
}
_WRITTEN_OUT = ("wording", "distracting numbers", "new operations", "outside the grammar")
"""Sets of whole questions, by a model run that saw no training text."""
SMALL_TALK = "held-out/small talk"


def held_out_sets(count: int) -> dict[str, list[Question]]:
    """`count` questions a set, to be continued as raw text; and chat prompts with no arithmetic."""
    sets: dict[str, list[Question]] = {}
    for name, make in _MAKERS.items():
        rng = random.Random(f"held out {name}")
        questions = sets.setdefault(f"held-out/{name}", [])
        while len(questions) < count:
            problem = make(rng)
            with suppress(UndefinedError, OverflowError):
                assert problem.expression is not None
                questions.append(
                    Question(problem.text, float(evaluate(problem.expression)), chat=False)
                )
    for name in _WRITTEN_OUT:
        cases = (
            line.rsplit(" :: ", 1) for line in rows(f"tests/{name.replace(' ', '-')}.txt")[:count]
        )
        sets[f"blind/{name}"] = [
            Question(prompt, float(evaluate(filled(answer, {}))), chat=False)
            for prompt, answer in cases
        ]
    talk, topics = _TEMPLATES["small_talk"], _TEMPLATES["topics"]
    prompts = [template.format(topic=topic) for template in talk for topic in topics]
    return sets | {SMALL_TALK: [Question(prompt, None, chat=True) for prompt in prompts[:count]]}
