"""`train` and `study`: the commands that rebuild everything in `assets/`."""

import argparse
from typing import Any

from .. import examples
from ..explorers import EXPLORERS
from ..runtime.paths import EXAMPLES
from .console import tell, with_progress
from .options import add_command, add_out, add_study_options, runner


def _study_examples(arguments: argparse.Namespace) -> int:
    work = examples.rebuild(runner(arguments), arguments.out, arguments.only)
    tell(f"Wrote {with_progress(work)}")
    return 0


def add_commands(commands: Any) -> None:
    """Declare `train` and `study`, with the subcommands that the explorers give them."""
    train = commands.add_parser("train", help="rebuild weights").add_subparsers(required=True)
    study = commands.add_parser("study", help="rebuild stored results").add_subparsers(
        required=True
    )
    for explorer in EXPLORERS.values():
        for name, group in (("add_training", train), ("add_studies", study)):
            if add := getattr(explorer.commands, name, None):
                add(group)

    purpose = "rerun the examples that the pages open on"
    option = add_command(study, "examples", purpose, _study_examples)
    option("--only", choices=EXPLORERS, help="one explorer's examples (default: all)")
    add_out(option, EXAMPLES)
    add_study_options(option)
