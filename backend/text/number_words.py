"""Numbers written in English words, such as "three hundred and twenty-one"."""

import re
from fractions import Fraction

_UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
_TEENS += ["eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: value for value, word in enumerate(_UNITS + _TEENS)}
_VALUES |= {word: 20 + 10 * index for index, word in enumerate(_TENS)}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}


def _any(words: list[str]) -> str:
    return rf"(?:{'|'.join(words)})\b"


_BELOW_100 = rf"(?:{_any(_TENS)}(?:[- ]{_any(_UNITS[1:])})?|{_any(_TEENS + _UNITS)})"
_GROUP = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_SCALE = _any(list(SCALES))
PATTERN = (
    rf"\b(?:{_GROUP}|a(?= {_SCALE}))(?: {_SCALE}(?: (?:and )?{_GROUP})?)*"
    rf"(?: point(?: {_any(_UNITS)})+)?"
)


def value_of(phrase: str) -> Fraction:
    """The value of a phrase that matches `PATTERN`."""
    whole, _, decimals = phrase.casefold().partition(" point ")
    total = group = 0
    for word in re.split("[- ]", whole):
        if word in SCALES:
            total, group = total + group * SCALES[word], 0
        elif word == "hundred":
            group *= 100
        else:
            group += 1 if word == "a" else _VALUES.get(word, 0)
    digits = "".join(str(_VALUES[word]) for word in decimals.split())
    return total + group + Fraction(f"0.{digits}0")
