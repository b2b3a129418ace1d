"""Splitting a prompt into variables, each with a role. Punctuation is no variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

from ..runtime.errors import InputError
from ..runtime.numbers import read_numbers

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
"""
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


class TooManyVariablesError(InputError):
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


def _detected(prompt: str) -> list[Word]:
    numbers = read_numbers(prompt)
    words = [Word(number.text, number.start, number.end, "operand") for number in numbers]
    blanked = list(prompt)
    for number in numbers:
        blanked[number.start : number.end] = "\0" * len(number.text)
    for match in _WORD.finditer("".join(blanked)):
        if match.lastgroup in ("operator", "background"):
            words.append(Word(match[0], *match.span(), cast(Role, match.lastgroup)))
    return sorted(words, key=lambda word: word.start)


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
        raise TooManyVariablesError(
            f"This prompt has {len(variables)} variables; the limit is {most}. "
            "Freeze some words, or group words into phrases."
        )
    cue = ""
    if words[-1].end == len(prompt):
        cue = " " if _detected(prompt)[-1].role == "background" else " = "
    return Prompt(prompt + cue, cue, variables)


def roles_that_fit(prompt: str, most: int) -> tuple[str, ...]:
    """Freeze words until `most` are left: first the background farthest from any arithmetic."""
    words = _detected(prompt)
    arithmetic = [index for index, word in enumerate(words) if word.role != "background"]

    def remoteness(index: int) -> tuple[int, int]:
        return min((abs(index - other) for other in arithmetic), default=0), -index

    frozen = sorted(range(len(words)), key=remoteness)[most:]
    return tuple(f"{index}:frozen" for index in sorted(frozen))
