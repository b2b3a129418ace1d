"""`cutaway focality`: its options, and an analysis as a person reads it in a terminal."""

from typing import Any, get_args

import numpy as np

from ..cli.analyses import MODEL_HELP, Command, add_analysis
from . import Analysis, FocalityRequest, analyse
from .interactions import TYPES, Sign
from .measurement import METRICS
from .study.command import add_commands as add_studies

__all__ = ["add_commands", "add_studies", "summary"]


def summary(analysis: Analysis) -> str:
    """The prompt as it was read, and a table of focality by layer and type."""
    prompt = analysis.prompt
    lines = [
        f"Prompt     {prompt.text!r}" + (f" (with the cue {prompt.cue!r})" if prompt.cue else ""),
        "Variables  " + ", ".join(f"{word.text} ({word.role})" for word in prompt.variables),
        f"Mask       {analysis.mask.text}",
        f"Answer     {analysis.measurement.answer}",
        "",
        "layer" + "".join(f"{name:>18}" for name in TYPES) + "   strongest order",
    ]
    for layer, (types, orders) in enumerate(zip(analysis.by_type, analysis.by_order, strict=True)):
        cells = "".join(
            f"{'-' if np.isnan(value) else format(value, '.3f'):>18}" for value in types
        )
        lines.append(f"{layer:>5}{cells}{'-' if np.isnan(orders[0]) else orders.argmax() + 1:>18}")
    return "\n".join(lines)


def add_commands(commands: Any) -> None:
    command = Command(FocalityRequest, analyse, summary)
    option = add_analysis(
        commands, "focality", "measure the interactions between a prompt's words", command
    )
    option("prompt", nargs="?", metavar="PROMPT")
    option("--model", help=MODEL_HELP)
    option("--metric", choices=METRICS)
    repeated = {"action": "append", "metavar": "WORD:ROLE"}
    option("--role", "--roles", dest="roles", help="such as 0:frozen", **repeated)
    option("--sign", choices=get_args(Sign), help="which interactions focality averages")
    option("--adapter", help="a LoRA adapter for the model: a hub name or a folder")
    option("--mask", metavar="TOKEN", help="the token that replaces absent words")
