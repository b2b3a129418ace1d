from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.text.numbers import json_number, read_numbers


def values(text):
    return [json_number(number.value) for number in read_numbers(text)]


def test_cases_as_people_type_them(number_case):
    notes = [number.note for number in read_numbers(number_case["text"])]
    assert any(notes) == number_case.get("needs_note", False)
    if "values" in number_case:
        assert values(number_case["text"]) == number_case["values"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10--4", [10, -4]),
        ("10 -4", [10, 4]),
        ("5kg-3kg", [5, 3]),
        ("COVID-19", [19]),
        ("3 + 4 = 7\n-5 + 2", [3, 4, 7, -5, 2]),
        ("等于-5", [-5]),
        ("10⁻³", [10, -3]),
        ("2½", [2.5]),
        ("1,00,000", [100000]),
        ("1'234.5", [1234.5]),
        ("80\u202f000", [80000]),
        ("1.5,2.5", [1.5, 2.5]),
        ("2.5 million", [2500000]),
        ("Two thousand and forty-two", [2042]),
        ("three point one four", [3.14]),
        ("negative five times a hundred", [-5, 100]),
        ("three point five million", [3500000]),
        ("half a million and a quarter of a billion", [500000, 250000000]),
        ("two and a half thousand", [2500]),
        ("minus seven times six", [-7, 6]),
        ("ten minus seven", [10, 7]),
        ("2 1/2 cups", [2.5]),
        ("two hundred and three hundred", [200, 300]),
        ("一百零五加两万三千", [105, 23000]),
        ("gcd(84,360)", [84, 360]),
        ("someone often spins", []),
        ("٤٢", [42]),
        ("1e999999999", [None]),
    ],
)
def test_other_inputs_of_the_same_kinds(text, expected):
    assert values(text) == expected


@given(st.integers(-(10**30), 10**30), st.integers(0, 999999), st.booleans())
def test_a_written_decimal_is_read_back_exactly(whole, decimals, grouped):
    digits = f"{whole:,}" if grouped else str(whole)
    (number,) = read_numbers(f"It is {digits}.{decimals}, they say.")
    assert number.value == Fraction(f"{whole}.{decimals}")


@given(st.text("0123456789.,-−e½²π$ x()１ſ") | st.text())
def test_numbers_are_ordered_spans_of_any_text(text):
    end = 0
    for number in read_numbers(text):
        assert end <= number.start < number.end
        assert text[number.start : number.end] == number.text
        end = number.end
