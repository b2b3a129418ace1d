"""Problems that people wrote, read from the files that `train occam` is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...runtime.errors import InputError
from ...text.parser import formula
from ...text.prompts import clean_prompt
from .endings import as_story
from .solutions import Solved


@dataclass(frozen=True)
class Asked:
    """A short problem that a person wrote, and the formula that answers it."""

    question: str
    equation: str

    @property
    def story(self) -> str:
        return as_story(self.question, self.equation)


def problem_in(fields: Mapping[str, Any]) -> Solved | Asked:
    """A row with a question, and either an equation as in MAWPS or a worked answer as in GSM8K."""
    question = clean_prompt(str(fields.get("question", ""))).strip()
    if "equation" in fields:
        try:
            formula(str(fields["equation"]))
        except ValueError as error:
            raise InputError(f"The equation {error}. Write it as in (8 - 3) * 2.") from error
        return Asked(question, str(fields["equation"]))
    if "answer" not in fields:
        raise InputError("It has neither an equation nor a worked answer.")
    return Solved(question, clean_prompt(str(fields["answer"])))
