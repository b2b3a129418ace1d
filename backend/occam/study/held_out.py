"""Test sets in wording that training never sees. All of it is model-written."""

import random
from collections.abc import Callable
from contextlib import suppress

from ...text.expression import evaluate
from ...text.primitives import UndefinedError
from ..training import problems
from ..training.problems import Problem
from ..training.wording import lines
from . import blind
from .scores import Question

_WORDING = {
    "+": lines(
        """
        Tot up {a} and {b}. | If you put {a} and {b} together, what do you get? | {a} ➕ {b} =
        Summing {a} with {b} yields | add({a}, {b}) = | Starting at {a} and going up by {b}, you reach
        """
    ),
    "−": lines(
        """
        Deduct {b} from {a}. | What remains of {a} after removing {b}? | {a} — {b} = | sub({a}, {b}) =
        Lowering {a} by {b} yields | By how much does {a} exceed {b}?
        """
    ),
    "×": lines(
        """
        Scale {a} by a factor of {b}. | What do {a} copies of {b} come to? | {a} ∗ {b} = | mul({a}, {b}) =
        Multiplying {a} with {b} yields | hey, {a} times {b} is how much?
        """
    ),
    "÷": lines(
        r"""
        What is one share when {a} is cut into {b} shares? | {a} ∕ {b} = | \dfrac{{{a}}}{{{b}}} =
        Dividing {a} by {b} yields | div({a}, {b}) = | Tell me the ratio between {a} and {b}.
        """
    ),
    "^": lines(
        "With base {a} and exponent {b}, the power is | power({a}, {b}) = | Raising {a} to {b} yields"
    ),
    "√": lines("Extract the square root from {a}. | np.sqrt({a}) = | Square-rooting {a} yields"),
    "ln": lines("Give the Napierian (natural) logarithm of {a}. | np.log({a}) ="),
    "sin": lines("For an angle of {a} radians, the sine is | np.sin({a}) ="),
    "cos": lines("For an angle of {a} radians, the cosine is | np.cos({a}) ="),
    "exp": lines("Exponentiating {a} yields | np.exp({a}) ="),
}
_STORIES = lines(
    """
    An observatory logged {a} planets in {year}. In {later} another {b} were found. How many planets is that? :: {a}+{b}
    The east wing houses {a} patients. The west wing houses {b}. How many patients does the hospital have? :: {a}+{b}
    {who} saved {a} euros. An aunt added {b} euros. What are the savings now? :: {a}+{b}
    A ferry left with {a} passengers. {b} disembarked at the island. How many stayed aboard? :: {a}-{b}
    A novel runs to {a} pages. {who} has finished {b}. How many pages are still unread? :: {a}-{b}
    One tower is {a} m high. Its neighbour is {b} m high. How much taller is the first? :: {a}-{b}
    An orchard has {a} trees. A tree bears {b} pears. How big is the harvest? :: {a}*{b}
    A printer produces {a} sheets a minute. It is left on for {b} minutes. How many sheets come out? :: {a}*{b}
    A prize of {a} pounds goes to {b} winners, in equal parts. What does one winner receive? :: {a}/{b}
    A vat contains {a} litres of juice. One jug takes {b} litres. How many jugs does it fill? :: {a}/{b}
    """
)
_DISTRACTIONS = lines(
    """
    The report is {x} words long. | It was day {n} of the month. | A clock on the wall shows {n}:45.
    The law dates from {year}. | {other} wears shirt number {x}. | Outside, {x} leaves have fallen.
    """
)
_SMALL_TALK = lines(
    """
    Describe {topic} to a child. | When did {topic} begin, and how large is it? | Give a timeline of {topic}.
    Write a short story set in {topic}.
    """
)
_TOPICS = lines(
    "Paris | the Sahara | Wimbledon | the Ming dynasty | NASA | Canada | the Louvre | Apollo 13"
)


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
    prompts = [template.format(topic=topic) for template in _SMALL_TALK for topic in _TOPICS]
    return sets | {SMALL_TALK: [Question(prompt, None, chat=True) for prompt in prompts[:count]]}
