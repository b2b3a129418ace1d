"""Synthetic examples: text in pieces, some of which end just where a computed number is due."""

import random
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from ...text.checking import equations
from ...text.expression import Apply, Expression, apply, depth, evaluate
from ...text.primitives import UndefinedError, written
from ..network import LAYERS
from . import stories, wording
from .problems import Problem, hard_story, notation, number, sentence_case, slots, symbolic_problem
from .wording import pick


@dataclass(frozen=True)
class Piece:
    text: str
    due: Apply | None = None
    """What to compute straight after this piece."""


@dataclass(frozen=True)
class Example:
    pieces: tuple[Piece, ...]
    user_turn: str | None = None
    """If set, the pieces are the assistant's reply to this."""
    bare: bool = False


def _due(problem: Problem) -> Apply | None:
    return (
        problem.expression if problem.expression and depth(problem.expression) <= LAYERS else None
    )


def _stated(
    rng: random.Random, template: str, problem: Problem, expression: str = ""
) -> list[Piece]:
    before, after = template.replace("{e}", expression).split("{r}")
    try:
        shown = written(evaluate(problem.expression))[:14] if problem.expression else number(rng, 4)
    except UndefinedError:
        shown = "0"
    return [
        Piece(sentence_case(before) if rng.random() < 0.3 else before, _due(problem)),
        Piece(shown + after),
    ]


def _equation(rng: random.Random, problem: Problem, restate: bool = False) -> list[Piece]:
    template = wording.EQUATIONS[0] if rng.random() < 0.35 else pick(rng, wording.EQUATIONS)
    restate = restate or problem.asks
    text = notation(rng, problem.expression) if restate and problem.expression else problem.text
    return _stated(rng, template, problem, text)


def _reply(rng: random.Random, problem: Problem) -> list[Piece]:
    if rng.random() < (0.75 if problem.asks else 0.55):
        return _stated(rng, rng.choice(wording.ANSWERS), problem)
    return _equation(
        rng, problem, restate=rng.random() < 0.3 and not re.search("π|e\\b|°", problem.text)
    )


def question(rng: random.Random, problem: Problem) -> str:
    return problem.text if problem.asks else pick(rng, wording.QUESTIONS).format(e=problem.text)


def _raw(rng: random.Random, problem: Problem) -> list[Piece]:
    if not problem.asks and rng.random() < 0.72:
        return _equation(rng, problem)
    *equation, last = re.split(r"(?<==)(?= \?$)", question(rng, problem))  # Due at "=" and at "?".
    asked = [Piece(text, _due(problem)) for text in equation]
    if rng.random() < 0.4:
        return asked + _stated(rng, "{e} {r}", problem, last)
    return [*asked, Piece(last, _due(problem)), Piece(rng.choice(" \n")), *_reply(rng, problem)]


def _prose(rng: random.Random) -> Piece:
    def fresh(slot: re.Match[str]) -> str:
        return slots(rng)[slot[1]]

    return Piece(re.sub(r"\{(\w+)\}", fresh, rng.choice(wording.NO_CALL)))


def random_example(rng: random.Random, draw: Callable[[random.Random], Problem]) -> Example:
    form = rng.random()
    if form < 0.03:
        return Example((_prose(rng),))
    problem, user_turn = draw(rng), None
    if problem.stated:
        pieces = _stated(rng, "{e} {r}", problem, problem.text)
    elif form < 0.19:
        user_turn, pieces = question(rng, problem), _reply(rng, problem)
        if not problem.asks and rng.random() < 0.35:
            user_turn = rng.choice(wording.UNFINISHED_QUESTIONS).format(e=problem.text)
    else:
        pieces = _raw(rng, problem)
    if form > 0.86 and not problem.asks:
        earlier = _equation(rng, symbolic_problem(rng)) if form < 0.96 else [_prose(rng)]
        breaks = ("\n", "\n\n", " " if earlier[-1].text.endswith(".") else ". ")
        pieces = [*earlier, Piece(rng.choice(breaks)), *pieces]
    if rng.random() < 0.1:
        follow_up = rng.choice(wording.FOLLOW_UPS).format(
            same=pieces[-1].text.strip("$*\\] "), **slots(rng)
        )
        pieces.append(Piece(follow_up))
    elif rng.random() < 0.92:
        pieces.pop()  # Most examples end where the value is due: its digits would teach little.
    return Example(tuple(pieces), user_turn, problem.bare)


def _steps(expression: Expression) -> list[Apply]:
    """Each operation on the values of its arguments, in the order of working."""
    if not isinstance(expression, Apply):
        return []
    earlier = [step for argument in expression.arguments for step in _steps(argument)]
    values = (Fraction(written(evaluate(argument))) for argument in expression.arguments)
    return [*earlier, apply(expression.symbol, *values)]


def worked_example(rng: random.Random) -> Example:
    """A story and a solution with many equations. Some are beside the point, as a model's are."""
    problem, names, pieces = hard_story(rng), slots(rng), []
    assert problem.expression is not None
    with suppress(UndefinedError):
        steps = _steps(problem.expression)
        for _ in range(rng.randint(1, 3)):
            known = [value for step in steps for value in step.arguments]
            operands = Fraction(written(evaluate(steps[-1]))), rng.choice(known)
            steps.append(apply(rng.choice("+−×÷"), *rng.sample(operands, 2)))
        for step in [*steps, problem.expression]:
            text, sign = notation(rng, step), rng.choice(("", "", "", "$"))
            unit = "" if sign else rng.choice(("", "", " " + names["things"], " dollars", " hours"))
            text = re.sub(r"\d+(?:\.\d+)?", rf"{sign}\g<0>{unit * (' ' in text)}", text)
            lead_in = pick(rng, stories.LEAD_INS).format(**names) + rng.choice("  \n")
            pieces += [
                Piece(f"{lead_in}{text} = {sign}", step),
                Piece(written(evaluate(step)) + unit + rng.choice((".\n", "\n\n", ". "))),
            ]
    return Example(tuple(pieces), problem.text)


def own_example(prompt: str, reply: str, chat: bool) -> Example:
    """A reply that the model wrote itself. A value is due wherever it completes an equation."""
    text, pieces, done = reply if chat else prompt + reply, [], 0
    for equation in equations(text):
        pieces.append(Piece(text[done : equation.stated.start], equation.expression))
        done = equation.stated.start
    return Example((*pieces, Piece(text[done:])), prompt if chat else None)
