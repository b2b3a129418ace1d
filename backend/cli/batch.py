"""Reading a batch of requests from JSON Lines or CSV, one a row."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..runtime.errors import InputError
from ..text.files import LARGEST_FILE, read_text
from ..text.numbers import read_numbers

T = TypeVar("T")

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_TITLE_ROWS = 20

csv.field_size_limit(LARGEST_FILE)


@dataclass(frozen=True)
class Row:
    line: int
    fields: dict[str, Any]
    fault: str | None = None


def _name(column: str) -> str:
    return "_".join(column.lower().replace("-", " ").split())


def _json_row(line: int, text: str) -> Row:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        return Row(line, {}, f"This line is not JSON: {getattr(error, 'msg', 'it is too large')}.")
    if not isinstance(fields, dict):
        return Row(line, {}, 'This line is not a JSON object, such as {"prompt": "1 + 2 ="}.')
    return Row(line, {_name(name): value for name, value in fields.items() if value is not None})


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    start = 1
    for cells in reader:
        yield start, cells
        start = reader.line_num + 1


def _header(text: str, column: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the first row that names `column`."""
    for delimiter in _NO_DELIMITER + _DELIMITERS:  # With one column, a comma is part of the text.
        for line, cells in islice(_records(text, delimiter), _TITLE_ROWS):
            if column in (names := list(map(_name, cells))):
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(
                        f"Line {line} names the column {repeated[0]!r} twice. Rename one."
                    )
                return delimiter, line, names
    raise InputError(
        f"The batch has no {column!r} column. Give CSV with a header row that names it, "
        "or JSON Lines with one object a line."
    )


def _csv_rows(text: str, column: str) -> Iterator[Row]:
    delimiter, header, names = _header(text, column)
    for line, cells in _records(text, delimiter):
        if line <= header or not "".join(cells).strip():
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            fault = f"{len(cells)} cells under {len(names)} columns. Put quotes round text with {delimiter!r}."
            yield Row(line, {}, fault)
        else:
            pairs = (
                (n, c if n == column else c.strip()) for n, c in zip(names, cells, strict=False)
            )
            yield Row(
                line, {name: cell for name, cell in pairs if name == column or (name and cell)}
            )


def read_batch(path: Path, column: str) -> list[Row]:
    """`column` is the one that every request needs."""
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if path.suffix.lower() in (".jsonl", ".ndjson") or text.lstrip().startswith("{"):
        rows = [_json_row(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    else:
        rows = list(_csv_rows(text, column))
    if not rows:
        raise InputError(f"{path.name} has no requests in it. Add one a row.")
    return rows


def read_rows(path: Path, column: str, read: Callable[[Row], T]) -> list[T]:
    """Every row through `read`. The first bad one stops it, and is named."""
    found = []
    for row in read_batch(path, column):
        try:
            if row.fault:
                raise InputError(row.fault)
            found.append(read(row))
        except InputError as error:
            raise InputError(f"{path.name}, line {row.line}: {error}") from error
    return found


def answer_in(row: Row) -> float:
    answer = str(row.fields.get("answer"))
    numbers = read_numbers(answer)
    if len(numbers) != 1 or numbers[0].value is None or not abs(numbers[0].value) < 1e300:
        raise InputError(f"The answer is {answer[:40]!r}. It must be one number.")
    return float(numbers[0].value)
