"""A user's own prompts, pasted or in a file, as requests. Loads without torch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...cli.batch import Row, answer_in, rows_in
from ...runtime.errors import InputError
from ...text.prompts import LINE_BREAK
from ..request import FocalityRequest
from ..variables import MOST_VARIABLES, read_prompt

MOST_PROMPTS = 2000
_ANSWER = " => "
_TABLE = re.compile(
    r"\s*(?:```|\{\s*\"|\[\s*\{)|^(?:.*[,;\t|])? *\"?prompt\"? *(?:[,;\t|]|$)", re.I | re.M
)
"""JSON, or a line that is a header."""


def _line(row: Row) -> str:
    if row.fault:
        raise InputError(row.fault)
    prompt = str(row.fields.get("prompt", "")).replace("\n", LINE_BREAK)
    return f"{prompt}{_ANSWER}{answer_in(row):.15g}" if "answer" in row.fields else prompt


def _numbered(text: str, name: str) -> Iterator[tuple[int, Row | str]]:
    lines = re.split(r"\r\n?|\n", text)
    if any(map(_TABLE.match, ["\n".join(lines[:3]), *lines[:20]])):
        return ((row.line, row) for row in rows_in(text, name, "prompt"))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def prompt_lines(text: str, name: str = "The set") -> list[str]:
    """A set's prompts, one a line. `text` is such lines, or CSV or JSON with a `prompt` column."""
    lines = []
    for number, row in _numbered(text, name):
        try:
            lines.append(row if isinstance(row, str) else _line(row))
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}") from error
    return lines


def requests_for(
    lines: Sequence[str],
    like: FocalityRequest,
    name: str,
    most_prompts: int = MOST_PROMPTS,
    most_variables: int = MOST_VARIABLES,
) -> list[FocalityRequest]:
    """A request for each line, with the model and the choices of `like`.

    A line may end on its right answer, as in `Half of 8 is  => 4`. `↵` is a line break.
    """
    if len(lines) > most_prompts:
        raise InputError(f"{name} has {len(lines):,} prompts; the limit is {most_prompts:,}.")
    requests = []
    for number, line in enumerate(lines, 1):
        prompt, _, answer = line.replace(LINE_BREAK, "\n").partition(_ANSWER)
        try:
            request = replace(like, prompt=prompt, target=answer, roles=(), target_token=0)
            read_prompt(request.prompt, most=most_variables)
        except InputError as error:
            raise InputError(f"{name}, prompt {number}: {error}") from error
        requests.append(request)
    return requests
