"""Synthetic examples: text in pieces, some of which end just where a computed number is due."""

import random
import re
from dataclasses import dataclass
from fractions import Fraction

from ..primitives import PRIMITIVES, UndefinedError, written
from . import wording

_BY_SYMBOL = {primitive.symbol: primitive for primitive in PRIMITIVES}
_SHARES = {"+": 3, "−": 4, "×": 3, "÷": 3, "^": 2, "sin": 1, "cos": 1, "√": 1, "exp": 1, "ln": 1}
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


@dataclass(frozen=True)
class Piece:
    text: str
    due: Fraction | None = None
    """The value to compute straight after this piece."""


@dataclass(frozen=True)
class Example:
    family: str
    """The wording of its operation. Validation holds out whole families."""
    pieces: tuple[Piece, ...]
    user_turn: str | None = None
    """If set, the pieces are the assistant's reply to this."""


def _number(rng: random.Random, digits: int, signed: bool) -> str:
    text = str(rng.randrange(1, 10 ** rng.randint(1, digits)))
    if rng.random() < 0.25:
        whole = "0" if rng.random() < 0.2 else text
        text = (
            f"{whole}.{rng.randrange(1, 10 ** rng.choice((1, 2, 2, 3, 4, 7))):0{rng.randint(1, 2)}}"
        )
    return "-" + text if signed and rng.random() < 0.45 else text


def _operands(rng: random.Random, symbol: str, story: bool) -> list[str]:
    signed = not story and rng.random() < 0.5
    digits = rng.choice((2, 3, 4) if story else (1, 2, 4, 7, 8, 9))
    if symbol == "^":
        exponent = _number(rng, 1, signed) if rng.random() < 0.8 else str(rng.randint(-40, 40))
        return [_number(rng, min(digits, 4), signed), exponent]
    if symbol == "exp":
        return [_number(rng, 2, signed)]
    signed &= symbol not in ("√", "ln")
    return [_number(rng, digits, signed) for _ in range(_BY_SYMBOL[symbol].arity)]


def _styled(rng: random.Random, number: str, style: float) -> str:
    if style < 0.08 and number.isdigit() and int(number) < len(_WORDS):
        return _WORDS[int(number)]
    if style < 0.14 and "." not in number:
        return f"{int(number):,}"
    return f"({number})" if number[0] == "-" and rng.random() < 0.2 else number


def _fill(rng: random.Random, template: str) -> str:
    """Fill the slots that nothing computes, each afresh."""
    digits = rng.choice((1, 2, 3, 6))
    draw = {
        "n": lambda: str(rng.randint(2, 12)),
        "year": lambda: str(rng.randint(1700, 2030)),
        "who": lambda: rng.choice(wording.NAMES),
        "things": lambda: rng.choice(wording.THINGS),
    } | dict.fromkeys("xyz", lambda: _number(rng, digits, signed=rng.random() < 0.1))
    return re.sub(r"\{(\w+)\}", lambda slot: draw.get(slot[1], lambda: slot[0])(), template)


@dataclass(frozen=True)
class _Problem:
    family: str
    spoken: str
    """The operation as an expression or a phrase."""
    notation: str
    question: str
    slots: dict[str, str]
    value: Fraction | None
    """None where the network cannot reach the answer."""


def _problem(rng: random.Random) -> _Problem:
    if rng.random() < 0.16:
        family = rng.choice(wording.OUT_OF_REACH)
        spoken = _fill(rng, family)
        question = rng.choice(wording.QUESTIONS).format(e=spoken)
        return _Problem(family, spoken, spoken, question, {}, None)
    (symbol,) = rng.choices(list(_SHARES), list(_SHARES.values()))
    kinds = (wording.NOTATION, wording.PHRASES, wording.ORDERS, wording.STORIES)
    (kind,) = rng.choices(
        kinds, [w * (symbol in k) for w, k in zip((10, 6, 1, 3), kinds, strict=True)]
    )
    operands = _operands(rng, symbol, story=kind is wording.STORIES)
    try:
        value = _BY_SYMBOL[symbol](*map(Fraction, operands))
    except UndefinedError:
        return _problem(rng)
    style = rng.random()
    slots = dict(zip("ab", (_styled(rng, operand, style) for operand in operands), strict=False))
    family = rng.choice(kind[symbol])
    cast = {"who": rng.choice(wording.NAMES), "things": rng.choice(wording.THINGS)}
    text = family.format(**slots, **cast)
    notation = rng.choice(wording.NOTATION[symbol][:3]).format(**slots)
    if kind is wording.ORDERS or kind is wording.STORIES:
        return _Problem(family, notation, notation, text[0].upper() + text[1:], slots, value)
    return _Problem(
        family, text, notation, rng.choice(wording.QUESTIONS).format(e=text), slots, value
    )


def _stated(rng: random.Random, template: str, problem: _Problem, expression: str) -> list[Piece]:
    before, after = template.replace("{e}", expression).split("{r}")
    shown = _number(rng, 4, False) if problem.value is None else written(problem.value)[:18]
    if rng.random() < 0.3:
        before = before[0].upper() + before[1:]
    return [Piece(before, problem.value), Piece(shown + after)]


def _equation(rng: random.Random, problem: _Problem) -> list[Piece]:
    template = wording.EQUATIONS[0] if rng.random() < 0.3 else rng.choice(wording.EQUATIONS)
    return _stated(rng, template, problem, problem.spoken)


def _reply(rng: random.Random, problem: _Problem) -> list[Piece]:
    if rng.random() < 0.45:
        return _stated(rng, rng.choice(wording.ANSWERS), problem, "")
    expression = rng.choice((problem.spoken, problem.notation))
    pieces = _stated(rng, rng.choice(wording.EQUATIONS), problem, expression)
    if len(problem.slots) == 2 and rng.random() < 0.25:
        lead_in = rng.choice(wording.LEAD_INS).format(**problem.slots)
        pieces.insert(0, Piece(lead_in + rng.choice((" ", "\n", "\n\n"))))
    return pieces


def _raw(rng: random.Random, problem: _Problem) -> list[Piece]:
    if problem.spoken in problem.question and rng.random() < 0.65:
        return _equation(rng, problem)
    *equation, question = re.split(r"(?<==)(?= \?$)", problem.question)  # Due at "=" and at "?".
    asked = [Piece(text, problem.value) for text in equation]
    if rng.random() < 0.4:
        return asked + _stated(rng, "{e} {r}", problem, question)
    return [*asked, Piece(question, problem.value), Piece(rng.choice(" \n")), *_reply(rng, problem)]


def random_example(rng: random.Random) -> Example:
    form = rng.random()
    if form < 0.05:
        family = rng.choice(wording.NO_CALL)
        return Example(family, (Piece(_fill(rng, family)),))
    problem, user_turn = _problem(rng), None
    if form < 0.25:
        user_turn, pieces = problem.question, _reply(rng, problem)
        if problem.spoken in user_turn and rng.random() < 0.35:
            user_turn = rng.choice(wording.UNFINISHED_QUESTIONS).format(e=problem.spoken)
    else:
        pieces = _raw(rng, problem)
    if form > 0.85:
        earlier = _equation(rng, _problem(rng))
        if form > 0.95:
            earlier = [Piece(_fill(rng, rng.choice(wording.NO_CALL)))]
        breaks = ("\n", "\n\n", " " if earlier[-1].text.endswith(".") else ". ")
        pieces = [*earlier, Piece(rng.choice(breaks)), *pieces]
    if rng.random() < 0.2:
        follow_up = _fill(rng, rng.choice(wording.FOLLOW_UPS))
        pieces.append(Piece(follow_up.replace("{same}", pieces[-1].text.strip("$*\\] "))))
    elif rng.random() < 0.85:
        pieces.pop()  # Most examples end where the value is due: its digits would teach little.
    return Example(problem.family, tuple(pieces), user_turn)
