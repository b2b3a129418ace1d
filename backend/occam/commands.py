"""`cutaway occam` and `train occam`: their options, and a reply as it reads in a terminal."""

import argparse
from typing import Any

from ..cli.analyses import MODEL_HELP, Command, add_analysis
from ..cli.console import tell, with_progress
from ..cli.options import add_checkpoints, add_command, add_out, checkpoints, positive
from ..cli.study_occam import add_commands as add_studies
from ..models.catalogue import DEFAULT_MODEL, model_spec
from . import Generation, OccamRequest, generate
from .request import heads_folder

__all__ = ["add_commands", "add_studies", "add_training", "summary"]


def summary(generation: Generation) -> str:
    """The reply, and a line for each call of OccamNet."""
    calls = (
        f"  {step.call.expression} {'=' if step.computed else 'has no value:'} {step.call.text}"
        f"  (switch {step.switch or 0:.1%}, function {step.call.probability:.1%})"
        for step in generation.steps
        if step.call
    )
    return f"{generation.reply}\n\nOccamNet calls:\n" + ("\n".join(calls) or "  none")


def add_commands(commands: Any) -> None:
    command = Command(OccamRequest, generate, summary)
    option = add_analysis(
        commands, "occam", "generate a reply, with OccamNet doing the arithmetic", command
    )
    option("prompt", nargs="?", metavar="PROMPT")
    option("--model", help=MODEL_HELP)
    option("--chat", action="store_true", help="use the model's chat template")
    option("--plain", action="store_true", help="turn the switch off")
    option("--max-tokens", type=int, metavar="N")
    option("--threshold", type=float, help="of the switch (default: 0.5)")
    option("--layers", type=int, help="how many of OccamNet's three layers to use")
    repeated = {"action": "append", "metavar": "STEP:RANK"}
    option("--override", dest="overrides", help="rank 0 blocks the switch", **repeated)


def _train(arguments: argparse.Namespace) -> int:
    from ..models.store import language_models
    from .training.run import OccamRecipe, train_occam
    from .training.shards import Corpus

    recipe = OccamRecipe(Corpus(arguments.shards or Corpus.shards))
    out = arguments.out or heads_folder(model_spec(arguments.model))
    folder = checkpoints(arguments)
    work = language_models.run(arguments.model, lambda m: train_occam(m, recipe, out, folder))
    tell(f"Wrote {with_progress(work)}")
    return 0


def add_training(train: Any) -> None:
    option = add_command(train, "occam", "train the switch and the decoder", _train)
    option("--model", default=DEFAULT_MODEL)
    option("--shards", type=positive, help="of 500 examples each")
    add_out(option)
    add_checkpoints(option)
