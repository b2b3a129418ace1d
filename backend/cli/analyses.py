"""The four analysis commands: one request from the arguments, or one from each row of a batch."""

import argparse
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from .. import focality, maze, occam
from ..focality.interactions import Sign
from ..focality.measurement import METRICS
from ..maze.request import METHODS
from ..runtime.errors import CutawayError, InputError
from ..runtime.records import field_names, from_fields, to_fields
from ..runtime.work import Work, at_once
from ..text.files import read_text
from ..text.numbers import Reading, read_numbers
from ..text.prompts import clean_prompt
from . import summaries
from .batch import Row, read_batch
from .console import tell, with_progress
from .options import Option, add_command

OUTPUT_FORMAT = 1
BAD_INPUT = 2
_MODEL_HELP = "a hub name or a folder (default: SmolLM2-135M-Instruct)"


@dataclass(frozen=True)
class NumbersRequest:
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text.strip() and clean_prompt(self.text))


def _read(request: NumbersRequest) -> Work[Reading]:
    return at_once(Reading(tuple(read_numbers(request.text))))


@dataclass(frozen=True)
class Command:
    kind: type
    """The request. Its first field is the command's one positional argument."""
    run: Callable[[Any], Work[Any]]
    summary: Callable[[Any], str]

    def _fields(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: given[name] for name in field_names(self.kind) if given.get(name) is not None}

    def _answer(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        request: object = from_fields(self.kind, fields)
        return {"request": to_fields(request), **with_progress(self.run(request)).to_json()}

    def _row(self, row: Row, defaults: Mapping[str, Any]) -> dict[str, Any]:
        try:
            if row.fault:
                raise InputError(row.fault)
            answer = self._answer({**defaults, **self._fields(row.fields)})
        except CutawayError as error:
            answer = {"error": f"Line {row.line}: {error}", "request": self._fields(row.fields)}
        return answer | ({"id": row.fields["id"]} if "id" in row.fields else {})

    def _batch(self, path: Path, defaults: Mapping[str, Any]) -> int:
        names = field_names(self.kind)
        rows, status = read_batch(path, names[0]), 0
        if unused := {name for row in rows for name in row.fields} - {*names, "id"}:
            tell(
                f"Ignoring the columns {', '.join(sorted(unused))}. Known ones: {', '.join(names)}."
            )
        for number, row in enumerate(rows, 1):
            answer = self._row(row, defaults)
            emit(answer)
            status = BAD_INPUT if "error" in answer else status
            if number % 20 == 0:
                tell(f"{number} of {len(rows)} rows done")
        return status

    def __call__(self, arguments: argparse.Namespace) -> int:
        fields, first = self._fields(vars(arguments)), field_names(self.kind)[0]
        if (first in fields) == bool(arguments.batch):
            raise InputError(f"Give either the {first} or --batch FILE.")
        if arguments.batch:
            return self._batch(arguments.batch, fields)
        if isinstance(fields[first], Path):
            fields[first] = read_text(fields[first])
        if arguments.json:
            emit(self._answer(fields))
        else:
            print(self.summary(with_progress(self.run(from_fields(self.kind, fields)))))
        return 0


def emit(answer: Mapping[str, Any]) -> None:
    print(json.dumps({"format": OUTPUT_FORMAT, **answer}), flush=True)


def _add(commands: Any, name: str, purpose: str, command: Command) -> Option:
    option = add_command(commands, name, purpose, command)
    option("--json", action="store_true", help="print one JSON object a line")
    rows = "JSON Lines or CSV, one request a row; implies --json"
    option("--batch", type=Path, metavar="FILE", help=rows)
    return option


def _add_focality(commands: Any) -> None:
    command = Command(focality.FocalityRequest, focality.analyse, summaries.focality)
    option = _add(
        commands, "focality", "measure the interactions between a prompt's words", command
    )
    option("prompt", nargs="?", metavar="PROMPT")
    option("--model", help=_MODEL_HELP)
    option("--metric", choices=METRICS)
    repeated = {"action": "append", "metavar": "WORD:ROLE"}
    option("--role", "--roles", dest="roles", help="such as 0:frozen", **repeated)
    option("--sign", choices=get_args(Sign), help="which interactions focality averages")
    option("--adapter", help="a LoRA adapter for the model: a hub name or a folder")
    option("--mask", metavar="TOKEN", help="the token that replaces absent words")


def _add_occam(commands: Any) -> None:
    command = Command(occam.OccamRequest, occam.generate, summaries.occam)
    option = _add(
        commands, "occam", "generate a reply, with OccamNet doing the arithmetic", command
    )
    option("prompt", nargs="?", metavar="PROMPT")
    option("--model", help=_MODEL_HELP)
    option("--chat", action="store_true", help="use the model's chat template")
    option("--plain", action="store_true", help="turn the switch off")
    option("--max-tokens", type=int, metavar="N")
    option("--threshold", type=float, help="of the switch (default: 0.5)")
    option("--layers", type=int, help="how many of OccamNet's three layers to use")
    repeated = {"action": "append", "metavar": "STEP:RANK"}
    option("--override", dest="overrides", help="rank 0 blocks the switch", **repeated)


def _add_numbers(commands: Any) -> None:
    command = Command(NumbersRequest, _read, summaries.numbers)
    option = _add(commands, "numbers", "show how the numbers in a text are read", command)
    option("text", nargs="?", metavar="TEXT")


def _add_maze(commands: Any) -> None:
    command = Command(maze.MazeRequest, maze.solve, summaries.maze)
    option = _add(commands, "maze", "solve a maze, with edges toggled inside the model", command)
    option("maze", nargs="?", type=Path, metavar="FILE", help="a maze in token or ASCII form")
    option("--model", help="stan, terry (default) or a folder")
    option("--add", action="append", metavar="EDGE", help="open a wall, such as 0,1:0,2")
    option("--remove", action="append", metavar="EDGE", help="close a passage")
    option("--method", choices=METHODS)
    option("--strength", type=float)


def add_commands(commands: Any) -> None:
    for add in (_add_focality, _add_occam, _add_numbers, _add_maze):
        add(commands)
