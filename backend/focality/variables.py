"""Splitting a prompt into variables, each with a role. Punctuation is no variable."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

from ..runtime.errors import InputError
from ..text.numbers import read_numbers

MOST_VARIABLES = 16
MOST_VARIABLES_ON_CPU = 12
"""The app's limit on a host with no GPU."""

Role = Literal["operand", "operator", "entity", "background", "frozen", "joined"]
"""A frozen word is always present. A joined word forms one variable with the word before it."""
ROLES: tuple[Role, ...] = get_args(Role)

_OPERATOR_WORDS = r"""
    (?:divided|multiplied|increased|decreased)\s+by | (?:raised\s+)?to\s+the\s+power(?:\s+of)?
    | (?:square|cube)\s+root | added\s+to | subtracted\s+from | take\s+away | plus | minus | times
    | over | sum | difference | product | quotient | ratio | remainder | mod(?:ulo)? | add(?:ed|ing)?
    | subtract(?:ed|ing)? | multipl(?:y|ied|ying) | divid(?:e|ed|ing) | squared | cubed | sqrt
    | sin | cos | tan | exp | ln | log | twice | half | double
    | (?:the\s+)?total(?:\s+(?:number|amount|cost)\s+of)? | in\s+(?:all|total) | altogether | each
    | more | fewer | left | share[sd]?
    | (?: (?:gives|gave)(?:\s+away)? | receive[sd] | gets | got | buys | bought | finds | found | loses
        | lost | eats | ate | spends | spent | sells | sold ) (?=\s\$?\0)
"""
_FUNCTION_WORDS = """
    a all an and answer are as at be but by calculate can compute could do does equal equals find for
    from had has have he her his how i if in into is it its makes now of on or please q she so tell than
    that the their them then there they this to was we were what what's when which who will with you
"""
_FLIPS = {"plus": "times", "minus": "divided by", "+": "*", "-": "/", "sum": "product", "加": "乘"}
_FLIPS |= {"receives": "loses", "gets": "spends", "buys": "sells", "add": "multiply", "减": "除"}
_FLIPS |= {other: word for word, other in _FLIPS.items()}
_FLIPS |= {
    "×": "+",
    "x": "+",
    "·": "+",
    "÷": "-",
    "−": "/",
    "over": "minus",
    "multiplied by": "plus",
}
_FLIPS |= {"difference": "ratio", "ratio": "difference", "^": "+", "**": "+", "got": "lost"}
_LETTER = r"[^\W\d_]"
_WORD = re.compile(
    rf"""(?P<markup>(?<!\S)\*\*(?=\0[\0]*\*\*)|(?<=\0)\*\*(?![ ]?[\0(]))
    |(?P<operator>(?<!{_LETTER})(?:{_OPERATOR_WORDS})(?!{_LETTER})
        | \\(?:times|cdot|div|frac|sqrt) | \*\* | [+*/^×÷·√%＋－＊／−–加减乘除]
        | (?<!{_LETTER})- | -(?!{_LETTER}) | (?:(?<=[\0)])|(?<=[\0)][ ]))x(?=[ ]?[\0(]))
    |(?P<operand>\0)
    |(?P<background>(?:(?![加减乘除]){_LETTER})+(?:['’-]{_LETTER}+)*)""",
    re.VERBOSE | re.IGNORECASE,
)


class TooLargeError(InputError):
    """Freezing or joining words would let the prompt run."""


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    role: Role


@dataclass(frozen=True)
class Prompt:
    text: str
    """With the cue."""
    cue: str
    """Appended when the prompt ends on a word, since the last token is never masked."""
    variables: tuple[Word, ...]

    @property
    def roles(self) -> list[Role]:
        return [word.role for word in self.variables]

    @property
    def spans(self) -> list[tuple[int, int]]:
        return [(word.start, word.end) for word in self.variables]


def _with_entities(prompt: str, words: list[Word]) -> list[Word]:
    """Entities are what a number counts, and names, wherever in the prompt they come again."""

    def stem(word: Word) -> str:
        return re.sub(r"(?:['’]s|e?s|e)$", "", word.text.lower())

    common, named = _FUNCTION_WORDS.split(), set()
    for before, word in zip([None, *words], words, strict=False):
        if word.role == "background" and word.text.lower() not in common and len(word.text) > 1:
            adjacent = before is not None and prompt[before.end : word.start] == " "
            counted = adjacent and before is not None and before.role == "operand"
            acts = re.match(r" (?:has|had|owns)\b", prompt[word.end :])
            if counted or (word.text.istitle() and (adjacent or acts)):
                named.add(stem(word))
    return [
        replace(word, role="entity") if word.role == "background" and stem(word) in named else word
        for word in words
    ]


def _detected(prompt: str) -> list[Word]:
    numbers = read_numbers(prompt)
    words = [Word(number.text, number.start, number.end, "operand") for number in numbers]
    blanked = list(prompt)
    for number in numbers:
        blanked[number.start : number.end] = "\0" * len(number.text)
    for match in _WORD.finditer("".join(blanked)):
        if match.lastgroup in ("operator", "background"):
            words.append(Word(match[0], *match.span(), cast(Role, match.lastgroup)))
    return _with_entities(prompt, sorted(words, key=lambda word: word.start))


def read_words(prompt: str, roles: Sequence[str] = ()) -> list[Word]:
    """Every word with its role. `roles` overrides some, each as `3:frozen`, counting from 0."""
    words = _detected(prompt)
    for override in roles:
        match = re.fullmatch(rf"(\d{{1,4}}):({'|'.join(ROLES)})", override.strip().lower())
        if not match:
            raise InputError(
                f"{override[:40]!r} is not a role. Write a word's index and one of "
                f"{', '.join(ROLES)}, as in 0:frozen."
            )
        index = int(match[1])
        if index >= len(words):
            raise InputError(
                f"There is no word {index}: the prompt has {len(words)}, counted from 0."
            )
        words[index] = replace(words[index], role=cast(Role, match[2]))
    return words


def read_prompt(prompt: str, roles: Sequence[str] = (), most: int = MOST_VARIABLES) -> Prompt:
    words, grouped = read_words(prompt, roles), list[Word]()
    for word in words:
        if word.role != "joined":
            grouped.append(word)
        elif grouped:
            grouped[-1] = replace(
                grouped[-1], text=prompt[grouped[-1].start : word.end], end=word.end
            )
        else:
            raise InputError(f"{word.text!r} is the first word, so there is none to join it to.")
    variables = tuple(word for word in grouped if word.role != "frozen")
    if not variables:
        raise InputError("This prompt has no word or number to mask. Type one such as: 12 + 30 =")
    if len(variables) > most:
        raise TooLargeError(
            f"This prompt has {len(variables)} variables; the limit is {most}. "
            "Freeze some words, or group words into phrases."
        )
    cue = ""
    if words[-1].end == len(prompt):
        cue = " " if _detected(prompt)[-1].role in ("background", "entity") else " = "
    return Prompt(prompt + cue, cue, variables)


def recast(roles: Sequence[str], changes: Mapping[int, str]) -> tuple[str, ...]:
    """`roles` with some words given another."""
    chosen = {int(index): role for index, role in (item.split(":") for item in roles)} | {**changes}
    return tuple(f"{index}:{role.strip().lower()}" for index, role in sorted(chosen.items()))


def roles_that_fit(prompt: str, most: int, roles: Sequence[str] = ()) -> tuple[str, ...]:
    """`roles`, with words frozen until `most` are left.

    The background goes first, farthest from the arithmetic first, and then entities. A word problem
    loses all of its background, as in the paper.
    """
    words = read_words(prompt, roles)
    free = [index for index, word in enumerate(words) if word.role not in ("frozen", "joined")]
    arithmetic = [index for index in free if words[index].role in ("operand", "operator")]
    if any(word.role == "entity" for word in words):
        most = min(most, sum(words[index].role != "background" for index in free))

    def remoteness(index: int) -> tuple[int, int, int]:
        rank = {"background": 2, "entity": 1}.get(words[index].role, 0)
        return rank, min((abs(index - other) for other in arithmetic), default=0), -index

    return recast(roles, dict.fromkeys(sorted(free, key=remoteness)[most:], "frozen"))


def flipped(prompt: str, roles: Sequence[str] = ()) -> str | None:
    """`prompt` with its first operator swapped for another, if it has one that can be."""
    for word in read_words(prompt, roles):
        if word.role == "operator" and (other := _FLIPS.get(word.text.lower())):
            return prompt[: word.start] + other + prompt[word.end :]
    return None
