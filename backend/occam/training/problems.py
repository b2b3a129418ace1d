"""Random arithmetic problems, each with the expression that answers it."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...text.checking import parse
from ...text.expression import Apply, Expression, apply
from ...text.primitives import PRIMITIVES, written
from . import asking, freehand, scenes, stories, wording
from .wording import pick, varied

_SHARES = {"+": 6, "−": 8, "×": 6, "÷": 6, "^": 5, "log": 2, "tan": 1}
_SHARES |= dict.fromkeys(("sin", "cos", "√", "exp", "ln"), 2)
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_PRECEDENCE = {"+": 1, "−": 1, "×": 2, "÷": 2, "^": 3}
_SPELLINGS = (
    *[("+", "-", "*", "/", "^"), ("+", "-", "*", "/", "**")] * 2,
    ("+", "-", "×", "÷", "^"),
    ("+", "−", "×", "/", "^"),
    ("+", "-", "x", "/", "^"),
    (" plus ", " minus ", " times ", " divided by ", " to the power of "),
)


@dataclass(frozen=True)
class Problem:
    text: str
    """An expression, a phrase, or a whole question."""
    expression: Apply | None
    """None where the network cannot reach the answer."""
    asks: bool = False
    """Whether `text` is a whole question."""
    bare: bool = False
    """Whether `text` is in symbols alone."""
    stated: bool = False
    """Whether `text` is a sentence that stops where the value is due."""


def number(rng: random.Random, digits: int, signed: bool = False) -> str:
    text = str(rng.randrange(1, 10 ** rng.randint(1, digits)))
    if rng.random() < 0.22:
        whole = "0" if rng.random() < 0.2 else text
        places = rng.choice((1, 2, 2, 3, 4, digits))
        text = f"{whole}.{rng.randrange(1, 10**places):0{rng.randint(1, places)}}"
    return "-" + text if signed and rng.random() < 0.45 else text


def slots(rng: random.Random) -> dict[str, str]:
    digits = rng.choice((1, 2, 2, 3, 4))
    drawn = {name: number(rng, digits) for name in "abcdxyz"}
    drawn |= dict(zip(("who", "other"), rng.sample(stories.NAMES, 2), strict=True))
    drawn |= dict(zip(("things", "others"), rng.sample(stories.THINGS, 2), strict=True))
    drawn |= {name: str(rng.randint(2, 12)) for name in "nm"}
    year = rng.randint(1800, 2025)
    angle = rng.choice((15 * rng.randint(-24, 24), rng.randint(1, 360)))
    return drawn | {"year": str(year), "later": str(year + rng.randint(1, 9)), "g": str(angle)}


def sentence_case(text: str) -> str:
    return re.sub(r"(?:^|(?<=[.?] ))[a-z]", lambda letter: letter[0].upper(), text)


def _styled(rng: random.Random, text: str, style: float) -> str:
    if style < 0.08 and text.isdigit() and int(text) < len(_WORDS):
        return _WORDS[int(text)]
    if style < 0.14 and "." not in text:
        return f"{int(text):,}"
    return f"({text})" if text[0] == "-" and rng.random() < 0.2 else text


def _operands(rng: random.Random, symbol: str) -> list[str]:
    signed, digits = rng.random() < 0.5, rng.choice((1, 2, 4, 7, 8, 9, 12))
    if symbol == "^":
        exponent = number(rng, 1, signed) if rng.random() < 0.8 else str(rng.randint(-40, 40))
        return [number(rng, min(digits, 4), signed), exponent]
    if symbol == "log":
        return [number(rng, 4), rng.choice(("2", "10", str(rng.randint(2, 16))))]
    signed &= symbol not in ("√", "ln")
    return [
        number(rng, 2 if symbol == "exp" else digits, signed)
        for _ in range(PRIMITIVES[symbol].arity)
    ]


def one_operation(
    rng: random.Random,
    templates: Mapping[str, Sequence[str]],
    asks: bool = False,
    bare: bool = False,
) -> Problem:
    (symbol,) = rng.choices(list(templates), [_SHARES[symbol] for symbol in templates])
    operands, style = _operands(rng, symbol), rng.random()
    if len(operands) == 2 and rng.random() < 0.015:
        operands[1] = "0"
    styled = dict(zip("ab", (_styled(rng, operand, style) for operand in operands), strict=False))
    text = pick(rng, templates[symbol]).format(**styled)
    return Problem(text, apply(symbol, *map(Fraction, operands)), asks, bare)


def idiom(rng: random.Random) -> Problem:
    text, formula = rng.choice(wording.IDIOMS).format(**slots(rng)).split(" :: ")
    return Problem(text, parse(formula))


def story(rng: random.Random, templates: Sequence[str], distractions: Sequence[str]) -> Problem:
    """With each of `distractions` put in somewhere before the question."""
    filled = slots(rng)
    if rng.random() < 0.7:  # As a rule, what is taken away or shared by is the smaller number.
        filled["a"], filled["b"] = sorted((filled["a"], filled["b"]), key=Fraction, reverse=True)
    text, formula = rng.choice(templates).format(**filled).split(" :: ")
    sentences = re.split(r"(?<=\.)(?<!Mr\.) ", text)
    for distraction in distractions:
        fresh = {name: value for name, value in slots(rng).items() if name in ("x", "n", "year")}
        sentences.insert(rng.randrange(len(sentences)), distraction.format(**filled | fresh))
    return Problem(sentence_case(" ".join(sentences)), parse(formula), asks=True)


def action(rng: random.Random) -> Problem:
    problem, stated = one_operation(rng, asking.ACTIONS), rng.random() < 0.4
    verbs, rest = problem.text.split(" ", 1)
    do, doing = (f"{verb} {rest}" for verb in verbs.split("/"))
    frame = pick(rng, asking.STATEMENT_FRAMES if stated else asking.ORDER_FRAMES)
    text = frame.format(do=do, doing=doing).replace(" :", ":")
    text = sentence_case(text) if rng.random() < 0.75 else text.lower()
    return Problem(text, problem.expression, asks=not stated, stated=stated)


def _scene(rng: random.Random) -> str:
    """A story's template, in one of its genre's settings."""
    (genre,) = rng.choices(list(scenes.GENRES), list(scenes.GENRES.values()))
    parts = dict(zip(genre.slots, rng.choice(genre.scenes).split(", "), strict=True))
    schema = pick(rng, genre.schemas)
    return varied(rng, re.sub(r"\{(\w+)\}", lambda slot: parts.get(slot[1], slot[0]), schema))


def _tree(rng: random.Random, steps: int, digits: int, signed: bool) -> Expression:
    if not steps:
        return Fraction(number(rng, digits, signed and rng.random() < 0.5))
    kind = rng.random()
    if kind < 0.06:
        return apply(
            rng.choice(("√", "√", "ln", "sin", "cos")), _tree(rng, steps - 1, digits, False)
        )
    if kind < 0.13:
        return apply("^", _tree(rng, steps - 1, min(digits, 2), False), Fraction(rng.randint(2, 5)))
    left = rng.choice((steps - 1, rng.randrange(steps), rng.randrange(steps)))
    parts = (_tree(rng, count, digits, signed) for count in (left, steps - 1 - left))
    return apply(rng.choice("+−×÷"), *parts)


def notation(rng: random.Random, expression: Expression) -> str:
    """`expression` in one of the ways people write it, with the brackets that it needs."""
    spelled = dict(zip(_PRECEDENCE, rng.choice(_SPELLINGS), strict=True))
    gap, spare_brackets = rng.choice(("", " ")), rng.choice((0, 0, 0, 0.7))

    def write(part: Expression, needs: float) -> str:
        if isinstance(part, Fraction):
            text = written(part)
            return f"({text})" if part < 0 and (needs > 3 or rng.random() < 0.5) else text
        if part.symbol not in _PRECEDENCE:
            return PRIMITIVES[part.symbol].notation.format(*(write(a, 0) for a in part.arguments))
        level, (left, right) = _PRECEDENCE[part.symbol], part.arguments
        sign = f"{gap}{spelled[part.symbol]}{gap}".replace("  ", " ")
        text = write(left, level + (part.symbol == "^")) + sign + write(right, level + 0.5)
        return f"({text})" if level < needs or (needs and rng.random() < spare_brackets) else text

    return write(expression, 0)


def compound(rng: random.Random, steps: int) -> Problem:
    expression = _tree(rng, steps, rng.choice((1, 2, 2, 3, 4, 5)), signed=rng.random() < 0.2)
    assert isinstance(expression, Apply)
    return Problem(notation(rng, expression), expression, bare=True)


def _tower(rng: random.Random) -> Problem:
    """Powers group from the right unless bracketed, and soon grow past any limit."""
    a, b, c = (Fraction(rng.choice((2, 3, 9, rng.randint(2, 12)))) for _ in range(3))
    if rng.random() < 0.3:
        expression = apply("^", apply("^", a, b), c)
        return Problem(notation(rng, expression), expression, bare=True)
    sign = rng.choice(("^", "^", " ^ ", "**", " ** "))
    text = rng.choice(("{}{s}{}{s}{}",) * 3 + ("{}{s}({}{s}{})",)).format(a, b, c, s=sign)
    return Problem(text, apply("^", a, apply("^", b, c)), bare=True)


def _out_of_domain(rng: random.Random) -> Problem:
    symbol = rng.choice(("√", "ln", "÷"))
    operands = [number(rng, 4), "0"] if symbol == "÷" else ["-" + number(rng, 3)]
    template = rng.choice(wording.NOTATION[symbol] + wording.PHRASES[symbol])
    text = template.format(**dict(zip("ab", operands, strict=False)))
    return Problem(text, apply(symbol, *map(Fraction, operands)))


def symbolic_problem(rng: random.Random) -> Problem:
    makers = {
        lambda: one_operation(rng, wording.NOTATION, bare=True): 28,
        lambda: one_operation(rng, wording.PHRASES): 8,
        lambda: compound(rng, rng.choice((2, 2, 2, 3, 3, 3, 3, 4, 5))): 40,
        lambda: idiom(rng): 16,
        lambda: _tower(rng): 3,
        lambda: _out_of_domain(rng): 2,
        lambda: Problem(rng.choice(wording.OUT_OF_REACH).format(**slots(rng)), None): 5,
    }
    return rng.choices(list(makers), list(makers.values()))[0]()


def worded_problem(rng: random.Random) -> Problem:
    makers = {
        lambda: action(rng): 50,
        lambda: one_operation(rng, asking.QUESTIONS, asks=True): 22,
        lambda: one_operation(rng, asking.CODE): 16,
        lambda: one_operation(rng, wording.PHRASES): 12,
    }
    return rng.choices(list(makers), list(makers.values()))[0]()


def story_problem(rng: random.Random) -> Problem:
    (template,) = rng.choices(
        (_scene(rng), rng.choice(stories.ONE_STEP), rng.choice(stories.TWO_STEPS)), (78, 17, 5)
    )
    asides = [pick(rng, stories.DISTRACTIONS) for _ in range(rng.choice((0, 1, 1, 1, 2, 2)))]
    return story(rng, [template], asides)


def hard_story(rng: random.Random) -> Problem:
    """A story, often with long decimals, for the model to work through in its own words."""
    template = rng.choice(stories.TWO_STEPS) if rng.random() < 0.7 else _scene(rng)
    for name in "abcd" if rng.random() < 0.5 else "":
        decimal = f"{rng.uniform(1, 10 ** rng.randint(1, 4)):.{rng.randint(1, 3)}f}"
        template = template.replace(f"{{{name}}}", decimal)
    return story(rng, [template], ())


def _freehand_question(rng: random.Random) -> Problem:
    problem = one_operation(rng, freehand.QUESTIONS)
    text = problem.text.replace(" ,", ",")
    text += rng.choice(("?", "?", "??", " ?", " =", ".")) * (text[-1].isdigit() or text[-1] == ")")
    asks = text[-1] in ".?!"
    if rng.random() < 0.25:
        text = f"{rng.choice(freehand.OPENERS)} {text}"
    if asks and rng.random() < 0.2:
        text = f"{text} {rng.choice(freehand.CLOSERS)}"
    (text,) = rng.choices((text, sentence_case(text), text.lower(), text.upper()), (9, 6, 4, 1))
    return Problem(text, problem.expression, asks, stated=not asks)


def freehand_problem(rng: random.Random) -> Problem:
    if rng.random() < 0.55:
        return _freehand_question(rng)
    pools = rng.choices(
        (freehand.DISTRACTIONS, stories.DISTRACTIONS), (3, 1), k=rng.choice((0, 1, 1, 2, 2))
    )
    return story(rng, freehand.STORIES, [pick(rng, pool) for pool in pools])
