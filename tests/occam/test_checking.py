import pytest

from backend.text.checking import equations
from backend.text.expression import shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So 5 apples + 3 apples = 8 apples.", [("5 + 3", True)]),
        ("- 3 * 4 = 13", [("3 × 4", False)]),
        ("10 + (6 * 3) = 10 + 18 = 28", [("10 + 18", True)]),
        (r"\[ \frac{12}{5} \times 3 = 7.2 \]", [("(12 ÷ 5) × 3", True)]),
        ("1/3 = 0.33 but 2/3 = 0.66", [("1 ÷ 3", True), ("2 ÷ 3", False)]),
        ("20% of 50 is 10", [("(20 ÷ 100) × 50", True)]),
        ("Total = $5 + $3 = $8", [("5 + 3", True)]),
        ("**12 x 3 = 36**", [("12 × 3", True)]),
        ("7² = 49 and 4/0 = 1", [("7 ^ 2", True), ("4 ÷ 0", False)]),
        ("x + 3 + 4 = 9, 2x + 3 = 9, and he is 5", []),
    ],
)
def test_equations_are_found_and_marked(text, expected):
    assert [(shown(e.expression), e.right) for e in equations(text) if e.complete] == expected
