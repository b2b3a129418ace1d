"""Numbers written in Chinese numerals, such as 三百零五, 两万, 三点一四 or 四分之三."""

import re
from fractions import Fraction

_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")}
_DIGITS |= {"〇": 0, "两": 2, "兩": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}
MYRIADS = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}

_DIGIT, _MYRIAD = f"[{''.join(_DIGITS)}]", f"[{''.join(MYRIADS)}]"
# 千克 and 千米 are kilograms and kilometres, and 一共 ("in all") and its like count nothing.
_NUMERAL = rf"(?:{_DIGIT}|[十百]|千(?![克米瓦])|{_MYRIAD})"
_WHOLE = rf"(?!一[共起样樣些直定般切下]|十分(?![之钟鐘])|零[食件钱錢花])(?={_DIGIT}|十){_NUMERAL}{{1,40}}"
PATTERN = rf"{_WHOLE}(?:分之{_WHOLE}|[点點]{_DIGIT}{{1,40}}{_MYRIAD}?)?"


def _whole_value(numerals: str) -> int:
    if not numerals.strip("".join(_DIGITS)):  # Digit by digit, as a year is written.
        return int("0" + "".join(str(_DIGITS[digit]) for digit in numerals))
    units = _PLACES | MYRIADS
    unit = max(
        (numeral for numeral in reversed(numerals) if numeral in units), key=units.__getitem__
    )
    before, _, after = numerals.rpartition(unit)
    # One digit straight after a unit fills the next place down: 一万二 is 12,000.
    place = units[unit] // 10 if after in _DIGITS else 1
    return (_whole_value(before) or 1) * units[unit] + _whole_value(after) * place


def value_of(numerals: str) -> Fraction | None:
    """The value of text that matches `PATTERN`. None for a fraction over zero."""
    denominator, over, numerator = numerals.partition("分之")
    if over:
        parts = _whole_value(denominator)
        return Fraction(_whole_value(numerator), parts) if parts else None
    whole, *pointed = re.split("[点點]", numerals)
    if not pointed:
        return Fraction(_whole_value(whole))
    decimals = "".join(str(_DIGITS[digit]) for digit in pointed[0] if digit in _DIGITS)
    return (_whole_value(whole) + Fraction(f"0.{decimals}")) * MYRIADS.get(numerals[-1], 1)
