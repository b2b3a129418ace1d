"""Reading a batch of requests from JSON Lines, a JSON array or CSV, one a row."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..runtime.errors import InputError
from ..text.answers import may_use_decimal_commas, read_answer
from ..text.files import LARGEST_FILE, read_text

T = TypeVar("T")

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_TITLE_ROWS = 20
_MOST_OPEN_QUOTES = 30
_OPEN_QUOTE = 'A quote opens here and is never closed. Close it, or write it as "" inside quotes.'
_NO_OBJECT = 'This line is not a JSON object, such as {"prompt": "1 + 2 ="}.'
_ARRAY = re.compile(r"\s*\[\s*[{\]]")
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)
"""A file copied whole from a chat or a README, with Markdown's code fence round it."""
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_SUMMARY = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|sum|average|mean|median|count|overall|gesamt|summe)"
    r"(?: (?:score|correct|answers|questions|rows))?(?: \(\d+[a-z ]*\))? ?:?",
    re.IGNORECASE,
)

csv.field_size_limit(LARGEST_FILE)


@dataclass(frozen=True)
class Row:
    """One request of a batch: its cells by column name, and the line on which it starts."""

    line: int
    fields: dict[str, Any]
    fault: str | None = None
    """Why the row could not be read, if it could not."""
    decimal_commas: bool = False
    """Whether the file may write 2.5 as 2,5."""


def _column_name(column: str) -> str:
    return "_".join(column.lower().replace("-", " ").split())


def _finite_or_text(number: str) -> float | str:
    return float(number) if math.isfinite(float(number)) else number


_JSON = json.JSONDecoder(parse_constant=str, parse_float=_finite_or_text)
"""Keeps `NaN` and `Infinity` as text, since JSON output could not hold them as numbers."""


def _object_row(line: int, fields: Any) -> Row:
    if not isinstance(fields, dict):
        return Row(line, {}, _NO_OBJECT)
    return Row(
        line, {_column_name(name): value for name, value in fields.items() if value is not None}
    )


def _json_row(line: int, text: str) -> Row:
    try:
        return _object_row(line, _JSON.decode(text))
    except (ValueError, RecursionError) as error:
        return Row(line, {}, f"This line is not JSON: {getattr(error, 'msg', 'it is too large')}.")


def _array_rows(text: str, name: str) -> Iterator[Row]:
    """Each item of a JSON array, with the line on which it starts."""
    try:
        count = len(_JSON.decode(text))
    except (ValueError, RecursionError) as error:
        place, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it is too large")
        raise InputError(f"{name}, line {place}: this is not JSON: {cause}.") from error
    line, start, end = 1, 0, text.index("[") + 1
    for _ in range(count):
        gap = _BETWEEN_ITEMS.match(text, end)
        previous, start = start, gap.end() if gap else end
        line += text.count("\n", previous, start)
        item, end = _JSON.raw_decode(text, start)
        yield _object_row(line, item)


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line and its cells, or None for a line whose quote is never closed.

    Reading goes on at the next line, so that such a quote cannot swallow the rows after it.
    """
    lines, done, open_quotes = io.StringIO(text, newline="").readlines(), 0, 0
    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    while done < len(lines):
        first, strict = done, reader(map(lines.__getitem__, range(done, len(lines))), strict=True)
        try:
            for cells in strict:
                yield done + 1, cells
                done = first + strict.line_num
        except csv.Error:
            lenient = reader([lines[done], ""])  # Only an open quote reads on into the second.
            cells, done = next(lenient), done + 1
            open_quotes += lenient.line_num > 1
            if open_quotes > _MOST_OPEN_QUOTES:
                raise InputError(f"Line {done}, like many before it: {_OPEN_QUOTE}") from None
            yield done, cells if lenient.line_num == 1 else None


def _header(text: str, column: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the first row that names `column`."""
    for delimiter in _NO_DELIMITER + _DELIMITERS:  # With one column, a comma is part of the text.
        for line, cells in islice(_records(text, delimiter), _TITLE_ROWS):
            if column in (names := list(map(_column_name, cells or ()))):
                if repeated := [name for name, n in Counter(names).items() if name and n > 1]:
                    raise InputError(
                        f"Line {line} names the column {repeated[0][:40]!r} twice. Rename one."
                    )
                return delimiter, line, names
    raise InputError(
        f"The batch has no {column!r} column. Give CSV with a header row that names it, "
        "or JSON Lines with one object a line, or a JSON array of objects."
    )


def _csv_rows(
    text: str, column: str, delimiter: str, header: int, names: list[str]
) -> Iterator[Row]:
    """The rows below line `header`. Spaces round a cell are kept only in `column`, the prompt."""
    for line, cells in _records(text, delimiter):
        if line <= header or (cells is not None and not "".join(cells).strip()):
            continue
        if cells is None:
            yield Row(line, {}, _OPEN_QUOTE)
        elif any(cell.strip() for cell in cells[len(names) :]):
            fault = f"{len(cells)} cells under {len(names)} columns. Put quotes round text with {delimiter!r}."
            yield Row(line, {}, fault)
        else:
            pairs = (
                (n, c if n == column else c.strip()) for n, c in zip(names, cells, strict=False)
            )
            fields = {name: cell for name, cell in pairs if name == column or (name and cell)}
            yield Row(line, fields)


def _bare_rows(text: str, column: str, marker: str) -> list[Row]:
    """Each line from the first that holds `marker`, unless JSON or a header comes before that."""
    before, found, _ = text.upper().partition(marker.upper())
    cells = re.split(rf"[{_DELIMITERS}\n]", before.replace('"', ""))
    if not found or "{" in before or column in map(_column_name, cells):
        return []
    lines = islice(enumerate(text.split("\n"), 1), before.count("\n"), None)
    return [Row(number, {column: line}) for number, line in lines if line.strip("[], \t")]


def read_batch(path: Path, column: str, bare_lines: str = "") -> list[Row]:
    """The file's rows, good and bad. `column` is the one that every request needs.

    A file whose lines hold `bare_lines` may give that column alone, one a line, with no header.
    """
    return rows_in(read_text(path), path.name, column, bare_lines)


def rows_in(text: str, name: str, column: str, bare_lines: str = "") -> list[Row]:
    """What `read_batch` gives for a file called `name` that holds `text`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    if bare_lines and (bare := _bare_rows(text, column, bare_lines)):
        return bare
    by_lines, delimiter = name.lower().endswith((".jsonl", ".ndjson")), ""
    if _ARRAY.match(text) and not (by_lines and _json_row(1, text).fault != _NO_OBJECT):
        rows = list(_array_rows(text, name))
    elif by_lines or text.lstrip().startswith("{"):
        rows = [_json_row(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    else:
        delimiter, header, names = _header(text, column)
        rows = list(_csv_rows(text, column, delimiter, header, names))
    if not rows:
        raise InputError(f"{name} has no requests in it. Add one a row.")
    answers = (cell for row in rows if isinstance(cell := row.fields.get("answer"), str))
    commas = may_use_decimal_commas(answers, semicolons=delimiter == ";")
    return [replace(row, decimal_commas=commas) for row in rows]


def _summary_label(row: Row, column: str) -> str | None:
    """The word that marks a spreadsheet's row of totals: in `column`, or beside a count there."""
    cell = str(row.fields.get(column, "")).strip()
    labels = map(str, row.fields.values()) if cell.isdecimal() or not cell else [cell]
    return next(filter(_SUMMARY.fullmatch, labels), None)


def read_rows(path: Path, column: str, read: Callable[[Row], T]) -> list[T]:
    """Pass every row of a study file through `read`. The first bad row is refused, with its line."""
    found = []
    for row in read_batch(path, column):
        try:
            if row.fault:
                raise InputError(row.fault)
            if label := _summary_label(row, column):
                raise InputError(
                    f"{label!r} sums up other rows, and is no {column}. Delete the row."
                )
            found.append(read(row))
        except InputError as error:
            raise InputError(f"{path.name}, line {row.line}: {error}") from error
    return found


def answer_in(row: Row) -> float:
    """The number in the row's `answer` column."""
    if (answer := row.fields.get("answer")) is None:
        raise InputError("The answer is missing. It must be one number, in a column called answer.")
    return read_answer(str(answer), row.decimal_commas and isinstance(answer, str))
