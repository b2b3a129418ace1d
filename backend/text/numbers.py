"""Reading the numbers in a text, exactly. Operators are not read: only signs are told apart."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from . import number_words

MOST_DIGITS = 1000
PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494")

_ASCII = str.maketrans("．－−–‑％／：’\u00a0\u202f\u2009", ".----%/:'   ")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_FRACTIONS = "¼-¾⅐-⅞"
_NUMBER = re.compile(
    rf"""(?P<mixed>(?<!\d)(?:\d{{1,15}}[ ]?)?[{_FRACTIONS}])
    |(?P<digits>[1-9]\d{{0,2}}(?:[ '_]\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+)
        (?:e(?P<exponent>[+-]?\d+))?(?:[ ](?P<scale>hundred|{"|".join(number_words.SCALES)})\b)?
    |(?P<superscript>(?<=[\d)eπ])⁻?[⁰¹²³⁴-⁹]+)
    |(?P<pi>π|(?<![a-z])pi\b)
    |(?P<words>(?a-x:{number_words.PATTERN}))""",
    re.VERBOSE | re.IGNORECASE,
)
_SIGN = re.compile(r"(?:-[$€£¥₹]?|\bnegative )\Z", re.IGNORECASE)
_OPERAND_END = re.compile(rf"(?:[\d)\]}}%°!π⁰¹²³⁴-⁹{_FRACTIONS}][ \t]*|[A-Za-zÀ-ÖØ-öø-ž])\Z")
_DATE_OR_TIME = re.compile(r"\b(?:\d{1,2}([/.-])\d{1,2}\1\d{4}|\d{4}-\d\d-\d\d|\d{1,2}:\d\d)\b")
_NOTES_BY_WHAT_FOLLOWS = {
    r" ?(?:%|per ?cent\b)": "A percentage, read as written and not divided by 100.",
    r" ?(?:°|deg)": "Read as written: degrees are not converted.",
    r" \d+/\d": "Read apart from the fraction after it, not as one mixed number.",
}


@dataclass(frozen=True)
class Number:
    text: str
    start: int
    end: int
    value: Fraction | None
    """None if the number is past the limit on digits."""
    note: str | None = None
    """Says which reading was chosen, where there is more than one."""


def json_number(value: Fraction | None) -> int | float | None:
    """Integers stay exact."""
    if value is None:
        return None
    return round(value) if value.denominator == 1 or abs(value) > 2**53 else float(value)


def _plain_digits(digits: str) -> tuple[str, str | None] | None:
    """`digits` as Python writes them, and a note. None if they are no single number."""
    digits = re.sub("[ '_]", "", digits)
    note: str | None
    if re.fullmatch(r"\d*\.?\d+", digits):
        return digits, None
    if re.fullmatch(r"(?!0)(\d{1,3}(,\d{3})+|\d\d?(,\d\d)+,\d{3})(\.\d+)?", digits):
        could_be_list = re.fullmatch(r"\d{3}(,\d{3}){2,}", digits)
        note = "Read as one number with thousands separators, not as a list."
        return digits.replace(",", ""), note if could_be_list else None
    if re.fullmatch(r"\d+,\d+", digits):
        return digits.replace(",", "."), "The comma is read as a decimal point, not as a list."
    if re.fullmatch(r"\d{1,3}(\.\d{3})+(,\d+)?", digits):
        note = None if "," in digits else "The points are read as thousands separators."
        return digits.replace(".", "").replace(",", "."), note
    return None


def _from_digits(match: re.Match[str]) -> Iterator[Number]:
    reading = _plain_digits(match["digits"])
    if reading is None:
        parts = r"\d+\.\d+(?=,|$)|\d+" if "," in match["digits"] else r"\d+"
        for part in re.compile(parts).finditer(match.string, *match.span("digits")):
            value = Fraction(part[0]) if len(part[0]) <= MOST_DIGITS else None
            yield Number(part[0], *part.span(), value, "Read as one of a list of numbers.")
        return
    digits, note = reading
    exponent = int((match["exponent"] or "0")[:12])
    if len(digits) + abs(exponent) > MOST_DIGITS + 1:
        yield Number(match[0], *match.span(), None, f"Has more than {MOST_DIGITS:,} digits.")
        return
    scale = number_words.SCALES.get(match["scale"].casefold(), 100) if match["scale"] else 1
    yield Number(match[0], *match.span(), Fraction(digits) * Fraction(10) ** exponent * scale, note)


def _unsigned(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        if match["digits"]:
            yield from _from_digits(match)
            continue
        if match["mixed"]:
            part = Fraction(unicodedata.numeric(match[0][-1])).limit_denominator(10)
            value = int(match[0][:-1] or 0) + part
        elif match["superscript"]:
            value = Fraction(match[0].translate(_SUPERSCRIPTS))
        else:
            value = PI if match["pi"] else number_words.value_of(match[0])
        yield Number(match[0], *match.span(), value)


def _signed(text: str, number: Number) -> Number:
    """A minus is a sign when it touches the number and follows no operand."""
    sign = _SIGN.search(text, max(number.start - 9, 0), number.start)
    if not sign or number.value is None:
        return number
    if sign[0][0] == "-" and _OPERAND_END.search(text, max(sign.start() - 8, 0), sign.start()):
        return number
    raised = re.compile(r" ?(?:\^|\*\* ?\d|[²³])").match(text, number.end)
    note = "The minus is read as part of the base, not applied after the power."
    return replace(
        number, start=sign.start(), value=-number.value, note=note if raised else number.note
    )


def _note(text: str, number: Number, dates: list[tuple[int, int]]) -> str | None:
    if any(start <= number.start < end for start, end in dates):
        return "May be part of a date or a time; read as a separate number."
    for pattern, note in _NOTES_BY_WHAT_FOLLOWS.items():
        if re.compile(pattern).match(text, number.end):
            return note
    return number.note


def read_numbers(text: str) -> list[Number]:
    plain = text.translate(_ASCII)
    dates = [match.span() for match in _DATE_OR_TIME.finditer(plain)]
    signed = [_signed(plain, number) for number in _unsigned(plain)]
    return [replace(n, text=text[n.start : n.end], note=_note(plain, n, dates)) for n in signed]


@dataclass(frozen=True)
class Reading:
    numbers: tuple[Number, ...]

    def to_json(self) -> dict[str, object]:
        found = [
            {"text": n.text, "value": json_number(n.value), "note": n.note} for n in self.numbers
        ]
        return {"numbers": found}
