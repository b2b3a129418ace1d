"""Numbers written in English words, such as "three hundred and twenty-one" or "half a million"."""

import re
from fractions import Fraction

_UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
_TEENS += ["eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: value for value, word in enumerate(_UNITS + _TEENS)}
_VALUES |= {word: 20 + 10 * index for index, word in enumerate(_TENS)}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ORDINALS = ["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_DENOMINATORS = {"half": 2, "quarter": 4} | {word: 3 + at for at, word in enumerate(_ORDINALS)}


def _any(words: list[str]) -> str:
    return rf"(?:{'|'.join(words)})\b"


def _whole_number(group: str, scales: list[str]) -> str:
    """The pattern of a whole number whose scales fall, so that a repeated one starts another."""
    if not scales:
        return group
    smaller = _whole_number(group, scales[:-1])
    rest = rf"(?:,? (?:and )?(?>{smaller})(?! {MULTIPLIER}))?"
    return rf"(?:(?:{group}|a) {scales[-1]}\b{rest}|{smaller})"


MULTIPLIER = _any(["hundred", *SCALES])
_BELOW_100 = rf"(?>{_any(_TENS)}(?:[- ]{_any(_UNITS[1:])})?|{_any(_TEENS + _UNITS)})"
_GROUP = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100}(?! hundred))?|{_BELOW_100})"
_PART = _any(list(_DENOMINATORS))
_PARTS = _any([f"{word}s" for word in _ORDINALS])
_PLURAL = _any(_UNITS[2:])
# Quarters are coins too, and "a third" may count people, so those need "of" or a whole number.
_FRACTION = (
    rf"(?:one[- ](?!quarter){_PART}|{_PLURAL}[- ]{_PARTS}|(?:one|{_PLURAL})-quarters?\b"
    rf"|(?:one|{_PLURAL}) quarters?(?= of\b))"
)
AND_A_FRACTION = rf" and (?:a (?:half|quarter|third)\b|three quarters\b|{_FRACTION})"
_DECIMALS = rf"point(?: (?:{_any(_UNITS)}|oh\b))+"
PATTERN = (
    rf"\b(?:(?:half|(?:a )?quarter|a third|{_FRACTION})(?: of)? an? {MULTIPLIER}"
    rf"|{_FRACTION}"
    rf"|{_whole_number(_GROUP, list(SCALES))}"
    rf"(?:(?: {_DECIMALS}|{AND_A_FRACTION})(?: {MULTIPLIER})?)?)"
)


def multiplier_of(word: str) -> int:
    """The value of a word that matches `MULTIPLIER`."""
    return SCALES.get(word.casefold(), 100)


def _whole_value(phrase: str) -> int:
    total = group = 0
    for word in re.split("[-, ]+", phrase):
        if word in SCALES:
            total, group = total + group * SCALES[word], 0
        elif word == "hundred":
            group *= 100
        else:
            group += 1 if word == "a" else _VALUES.get(word, 0)
    return total + group


def value_of(phrase: str) -> Fraction:
    """The value of a phrase that matches `PATTERN` or `AND_A_FRACTION`."""
    phrase = phrase.casefold()
    scaled = rf"(?:(?: of)?(?: an?)? (?P<scale>{MULTIPLIER}))?"
    part = rf"(?:(?P<count>\w+)[- ])?(?P<part>{'|'.join(_DENOMINATORS)})s?"
    if found := re.fullmatch(rf"(?:(?P<whole>.*) and )?{part}{scaled}", phrase):
        rest = Fraction(_whole_value(found["count"] or "a"), _DENOMINATORS[found["part"]])
    elif found := re.fullmatch(rf"(?P<whole>.*) point (?P<digits>.*?){scaled}", phrase):
        rest = Fraction("0." + "".join(str(_VALUES.get(w, 0)) for w in found["digits"].split()))
    else:
        return Fraction(_whole_value(phrase))
    scale = multiplier_of(found["scale"]) if found["scale"] else 1
    return (_whole_value(found["whole"] or "") + rest) * scale
