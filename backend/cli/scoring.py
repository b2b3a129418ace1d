"""`study occam`: score files of questions and answers, or the built-in held-out sets."""

import argparse
import math
from pathlib import Path
from typing import Any

from ..occam.study.scores import SYSTEMS, Question, Study, load_study
from ..runtime.catalogue import DEFAULT_MODEL
from ..runtime.errors import InputError
from ..runtime.numbers import read_numbers
from ..runtime.records import write_record
from ..runtime.text import clean_prompt
from .batch import Row, read_batch
from .console import tell, with_progress
from .options import add_checkpoints, checkpoints, positive

_HELD_OUT = 200


def _question(row: Row, chat: bool | None) -> Question:
    if row.fault:
        raise InputError(row.fault)
    text, answer = clean_prompt(str(row.fields.get("question", ""))), row.fields.get("answer")
    numbers = read_numbers(str(answer))
    if len(numbers) != 1 or numbers[0].value is None or not abs(numbers[0].value) < 1e300:
        raise InputError(f"The answer is {str(answer)[:40]!r}. It must be one number.")
    return Question(
        text, float(numbers[0].value), not text.rstrip().endswith("=") if chat is None else chat
    )


def _questions(path: Path, arguments: argparse.Namespace) -> list[Question]:
    rows, questions = read_batch(path, "question"), []
    count = min(arguments.sample or len(rows), len(rows))
    for row in (rows[index * len(rows) // count] for index in range(count)):
        try:
            questions.append(_question(row, arguments.chat))
        except InputError as error:
            raise InputError(f"{path.name}, line {row.line}: {error}") from error
    return questions


def _study(arguments: argparse.Namespace) -> int:
    sets = {
        f"{p.resolve().parent.name}/{p.stem}": _questions(p, arguments) for p in arguments.files
    }
    from ..occam.study.held_out import held_out_sets
    from ..occam.study.run import Method, study_occam
    from ..runtime.models import language_models

    if not 0 <= arguments.tolerance < math.inf:
        raise InputError(f"The tolerance is {arguments.tolerance}; it must be 0 or more.")
    sets = sets or held_out_sets(arguments.sample or _HELD_OUT)
    method = Method(
        [arguments.only] if arguments.only else SYSTEMS, arguments.max_tokens, arguments.tolerance
    )
    folder = checkpoints(arguments)
    scores = with_progress(
        language_models.run(arguments.model, lambda m: study_occam(m, sets, method, folder))
    )
    for s in scores:
        error = "none" if s.median_relative_error is None else f"{s.median_relative_error:.2g}"
        print(f"{s.name}, {s.system}: {s.right if s.right.cases else 'no answers to mark'}")
        print(
            f"    median relative error {error}; {s.steps / s.replies:.1f} steps a reply; {s.calls} calls "
            f"in {s.steps} steps; {s.equations.successes} of {s.equations.cases} equations right"
        )
    if arguments.out:
        earlier = load_study(arguments.out) if arguments.out.exists() else Study(())
        write_record(earlier.updated(scores), arguments.out)
        tell(f"Wrote {arguments.out}")
    return 0


def add_command(studies: Any) -> None:
    purpose = "score the plain model and OccamLLM on questions with known answers"
    parser = studies.add_parser("occam", help=purpose, description=purpose)
    parser.set_defaults(command=_study)
    option = parser.add_argument
    option(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="columns question and answer (default: held-out sets)",
    )
    option("--model", default=DEFAULT_MODEL)
    option("--sample", type=positive, metavar="N", help="score N evenly spaced rows of each file")
    option(
        "--chat",
        action=argparse.BooleanOptionalAction,
        help="default: chat unless a question ends with =",
    )
    option("--only", choices=SYSTEMS)
    option("--max-tokens", type=positive, default=160, help="of a chat reply")
    option("--tolerance", type=float, default=1e-5, help="times max(1, |answer|)")
    option("--out", type=Path, help="a JSON file to add the scores to")
    add_checkpoints(option)
