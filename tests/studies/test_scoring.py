from fractions import Fraction

import pytest

from backend.studies.scoring import is_right, stated_answer


@pytest.mark.parametrize(
    ("reply", "stated"),
    [
        ("4.", 4),
        ("-3", -3),
        ("1 + 3 = 4", 4),
        ("9 ÷ 1 = 9.", 9),
        ("6/6 = 1.", 1),
        ("(3 + 1) / 4 = 4 / 4 = 1", 1),
        ("9 minus 5 equals 4, so", 4),
        ("The sum of 9 and 8 is 17.", 17),
        ("The square root of 16 is 4", 4),
        ("\\frac{6}{3} = 2", 2),
        ("2 * 3 = **6**", 6),
        ("12 = 3 × 4", 12),
        ("0.25 = 25%", Fraction(1, 4)),
        ("3/4", Fraction(3, 4)),
        ("25. What is (5 * 6) +", 25),
        ("573\n12 + 3 = 15", 573),
        ("573 and 12 + 3 = 15", 573),
        ("9 is the sum of 9 and 8.", 9),
        ("4 times 1 is the number of times", None),
        ("8/4", None),
        ("I cannot say", None),
    ],
)
def test_a_reply_that_shows_its_working_is_read_to_the_result(reply, stated):
    assert stated_answer(reply) == stated


def test_prose_is_marked_by_its_last_number():
    reply = "She has 3 bags. With 4 in each, that makes 12."
    assert (is_right(reply, 12, last=True), is_right(reply, 12)) == (True, False)
