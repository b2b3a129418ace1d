import math
from fractions import Fraction

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from backend.occam.heads import Heads, HeadsConfig
from backend.occam.network import INCIDENCE, ROUTES, likeliest_calls, routes_giving
from backend.occam.primitives import PRIMITIVES, UndefinedError, written
from backend.runtime.numbers import read_numbers

BY_SYMBOL = {primitive.symbol: primitive for primitive in PRIMITIVES}


def computed(symbol, *arguments):
    return written(BY_SYMBOL[symbol](*map(Fraction, arguments)))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("+", "9007199254740993", "2"), "9007199254740995"),
        (("+", "0.1", "0.2"), "0.3"),
        (("×", "1000", "1000"), "1000000"),
        (("÷", "1", "3"), "0.3333333333"),
        (("÷", "10000000000000", "3"), "3333333333333.33"),
        (("^", "-2", "2"), "4"),
        (("^", "2", "100"), "1267650600228229401496703205376"),
        (("^", "8", "-1"), "0.125"),
        (("^", "-1", "1000000000001"), "-1"),
        (("√", "152415787532388367501905199875019052100"), "12345678901234567890"),
        (("exp", "200"), "7.225973768e+86"),
        (("ln", "1"), "0"),
    ],
)
def test_results_are_exact_or_rounded_to_ten_digits(call, expected):
    assert computed(*call) == expected


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("÷", "1", "0"), "division by zero"),
        (("√", "-4"), "no real square root"),
        (("ln", "0"), "positive"),
        (("^", "-8", "0.5"), "fractional power"),
        (("^", "9", "387420489"), "1,000 digits"),
        (("exp", "1e400"), "1,000 digits"),
    ],
)
def test_undefined_results_say_why(call, cause):
    with pytest.raises(UndefinedError, match=cause):
        computed(*call)


@given(st.fractions(Fraction(1, 100), 100, max_denominator=1000))
def test_real_functions_agree_with_the_math_module(x):
    known = {"sin": math.sin, "cos": math.cos, "√": math.sqrt, "exp": math.exp, "ln": math.log}
    for symbol, function in known.items():
        assert float(computed(symbol, x)) == pytest.approx(function(x), rel=1e-9, abs=1e-12)


def test_an_untrained_decoder_makes_all_34_paths_equally_likely():
    chances = Heads(HeadsConfig("", None, 3, 8)).log_routes(torch.randn(1, 3, 8)).exp()
    assert INCIDENCE.shape == (34, 45)
    assert chances[0].tolist() == pytest.approx([1 / 34] * 34)


def test_paths_that_compute_the_same_function_add_up():
    weights = Heads(HeadsConfig("", None, 3, 8)).log_weights(torch.zeros(1, 3, 8)).exp()[0].tolist()
    calls = likeliest_calls(weights, read_numbers("7 and 3"), 34)
    chance = {call.text: call.probability for call in calls}
    assert (chance["10"], chance["4"]) == pytest.approx((2 / 34, 1 / 34))
    assert sum(call.probability for call in calls) == pytest.approx(1)


def test_every_route_that_gives_the_value_counts_as_right():
    right = routes_giving(Fraction(6), read_numbers("9, then 2 and 3"))
    found = [
        (r.primitive.symbol, r.inputs) for r, gives in zip(ROUTES, right, strict=True) if gives
    ]
    assert found == [("+", (1, 1)), ("×", (0, 1)), ("×", (1, 0))]
