"""Marking the equations in a text right or wrong, by reading their operators.

This is the independent check on replies, and it labels training text. Generation never uses it.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from .expression import Apply, Expression, apply, evaluate
from .numbers import Number, read_numbers
from .primitives import E, UndefinedError

_FIRST_MARK = 0xE000
"""While parsing, each number is one private-use character."""
_N = "[\ue000-\uf8ff]"
_LONGEST = 120
_SPELLINGS = {
    r"\\left|\\right|\\?\$|[€£]|\brad(?:ians)?\b|\\(?=sin|cos|tan|ln|log|exp|sqrt)": "",
    r"\\frac\{([^{}]*)\}\{([^{}]*)\}": r"((\1)/(\2))",
    rf"\\times|\\cdot|[×·]|\btimes\b|\bmultiplied by\b|(?<=[)\ue000-\uf8ff]) ?x ?(?=\(|{_N})": "*",
    r"\\div|÷|\bdivided by\b": "/",
    r"[−–]|\bminus\b": "-",
    r"\bplus\b": "+",
    r"\^|\bto the power of\b": "**",
    r"[{\[]": "(",
    r"[}\]]": ")",
    rf"({_N}) ?% of\b": r"percent(\1)*",
    rf"({_N})%(?! ?{_N})": r"percent(\1)",
    r"\bmod\b": "%",
    rf"({_N})°": r"rad(\1)",
    rf"√({_N})": r"sqrt(\1)",
    "√": "sqrt",
    # A unit after a number, as in "5 apples + 3 apples".
    rf"(?<={_N})(?: ?[a-z]{{2,}}(?:/[a-z]+)?){{1,3}} ?(?=[-+*/)]|$)": "",
}
_INFIX = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "÷", ast.Pow: "^", ast.Mod: "mod"}
_FUNCTIONS = {"sqrt": "√", "log": "ln"} | {f: f for f in ("sin", "cos", "tan", "exp", "ln", "rad")}
_EQUALS = re.compile(
    rf"(?:(?<![<>!=])=|≈|\b(?:equals|is(?: equal to)?))[ ]?(?:\\?\$|\*\*)?(?={_N})"
)
_GOES_ON = re.compile(rf"(?: ?[a-z]{{2,}})? ?(?:[-+*/×÷^x]|\\times|\\div) ?\$?[({_N[1:]}|[a-z]\b|%")


@dataclass(frozen=True)
class Equation:
    expression: Apply
    stated: Number
    complete: bool
    """False where the right side goes on, as in 10 + (6 * 3) = 10 + 18."""

    @property
    def value(self) -> Fraction | None:
        try:
            return evaluate(self.expression)
        except UndefinedError:
            return None

    @property
    def right(self) -> bool:
        """Exact, or rightly rounded to as many digits as were written."""
        value, stated = self.value, self.stated.value
        if value is None or stated is None:
            return False
        written = re.search(r"(?:\.(\d+))?(?:e([-+]?\d+))?$", self.stated.text)
        assert written is not None
        last_place = Fraction(10) ** (int(written[2] or 0) - len(written[1] or ""))
        return abs(value - stated) <= (last_place / 2 if written[0] else Fraction(1, 10**30))


def _built(node: ast.expr, values: Sequence[Fraction | None]) -> Expression:
    match node:
        case ast.Name(id="e"):
            return E
        case ast.Name(id=name) if name[0] == "_" and (value := values[int(name[1:])]) is not None:
            return value
        case ast.BinOp(left=ast.Name(id="e"), op=ast.Pow(), right=exponent):
            return apply("exp", _built(exponent, values))
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _INFIX:
            return apply(_INFIX[type(operator)], _built(left, values), _built(right, values))
        case ast.UnaryOp(op=ast.USub(), operand=operand) if not isinstance(operand, ast.Name):
            return apply("neg", _built(operand, values))
        case ast.Call(func=ast.Name(id="percent"), args=[argument]):
            return apply("÷", _built(argument, values), Fraction(100))
        case ast.Call(func=ast.Name(id=name), args=[argument]) if name in _FUNCTIONS:
            return apply(_FUNCTIONS[name], _built(argument, values))
    raise ValueError("This is not arithmetic.")


def _marked(text: str, numbers: Sequence[Number]) -> str:
    text = re.sub(_N, "?", text)
    for index, number in reversed(list(enumerate(numbers))):
        raised = "^" if number.text[-1] in "⁰¹²³⁴⁵⁶⁷⁸⁹" else ""
        text = text[: number.start] + raised + chr(_FIRST_MARK + index) + text[number.end :]
    return text.lower()


def _ending(marked: str, numbers: Sequence[Number]) -> Apply | None:
    """The arithmetic that `marked` ends on, unless it is the tail of something else."""
    line = re.split(r"[\n=:]", marked[-_LONGEST:].replace("_", "?"))[-1].rstrip()
    for spelling, plain in _SPELLINGS.items():
        line = re.sub(spelling, plain, line)
    for start in re.finditer(rf"{_N}|\(|-\(|\b(?:{'|'.join(_FUNCTIONS)}|percent|e)\b", line):
        source = re.sub(_N, lambda mark: f" _{ord(mark[0]) - _FIRST_MARK} ", line[start.start() :])
        try:
            found = _built(ast.parse(source.strip(), mode="eval").body, [n.value for n in numbers])
        except (SyntaxError, ValueError):
            continue
        before = re.sub(r"^\s*(?:[-*]\s|\*\*|\\\()", "", line[: start.start()])
        tail = re.search(rf"(?:[-+*/%)]|{_N}|\bof) ?$|[a-z]$", before)
        return found if isinstance(found, Apply) and not tail else None
    return None


def parse(text: str) -> Apply | None:
    """The arithmetic that `text` ends on."""
    numbers = read_numbers(text)
    return _ending(_marked(text, numbers), numbers)


def equations(text: str) -> list[Equation]:
    numbers = read_numbers(text)
    marked, found = _marked(text, numbers), []
    for equals in _EQUALS.finditer(marked):
        if expression := _ending(marked[: equals.start()], numbers):
            stated = numbers[ord(marked[equals.end()]) - _FIRST_MARK]
            found.append(Equation(expression, stated, not _GOES_ON.match(marked, equals.end() + 1)))
    return found
