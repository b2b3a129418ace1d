"""`train` and `study`: the commands that rebuild everything in `assets/`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import examples
from ..maze.request import MODELS, model_folder
from ..maze.study.scores import STUDY_FILE
from ..models.catalogue import DEFAULT_MODEL, model_spec
from ..models.device import best_device
from ..occam.request import heads_folder
from ..runtime.paths import EXAMPLES
from ..runtime.records import write_record
from . import study_focality, study_occam
from .console import tell, with_progress
from .options import (
    Option,
    add_checkpoints,
    add_command,
    add_study_options,
    checkpoints,
    positive,
    runner,
)


def _train_maze(arguments: argparse.Namespace) -> int:
    from ..maze.training.run import RECIPES, SaeRecipe, train_maze

    for name in [arguments.model] if arguments.model else MODELS:
        recipe = RECIPES[name]
        if arguments.steps:
            recipe = replace(recipe, steps=arguments.steps, polish_steps=0)
        out = arguments.out / name if arguments.out else model_folder(name)
        work = train_maze(name, recipe, SaeRecipe(), out, checkpoints(arguments), best_device())
        tell(f"Wrote {with_progress(work)}")
    return 0


def _train_occam(arguments: argparse.Namespace) -> int:
    from ..models.store import language_models
    from ..occam.training.run import OccamRecipe, train_occam
    from ..occam.training.shards import Corpus

    recipe = OccamRecipe(Corpus(arguments.shards or Corpus.shards))
    out = arguments.out or heads_folder(model_spec(arguments.model))
    folder = checkpoints(arguments)
    work = language_models.run(arguments.model, lambda m: train_occam(m, recipe, out, folder))
    tell(f"Wrote {with_progress(work)}")
    return 0


def _study_maze(arguments: argparse.Namespace) -> int:
    from ..maze.study.run import study_mazes

    models = arguments.model or MODELS
    study = with_progress(study_mazes(models, arguments.cases, arguments.seed, runner(arguments)))
    write_record(study, arguments.out)
    for s in study.scores:
        print(f"{s.experiment:14} {s.model:6} {s.condition:18} {s.method:11} {s}")
    tell(f"Wrote {arguments.out}")
    return 0


def _study_examples(arguments: argparse.Namespace) -> int:
    tell(f"Wrote {with_progress(examples.rebuild(runner(arguments), arguments.out))}")
    return 0


def _add_out(option: Option, default: Path | None = None) -> None:
    option("--out", type=Path, default=default, help="write here, not over the shipped files")


def _add_training(train: Any) -> None:
    purpose = "train a maze transformer, its SAE and its edge features"
    option = add_command(train, "maze", purpose, _train_maze)
    option("--model", choices=MODELS, help="default: both")
    option("--steps", type=positive)
    _add_out(option)
    add_checkpoints(option)

    option = add_command(train, "occam", "train the switch and the decoder", _train_occam)
    option("--model", default=DEFAULT_MODEL)
    option("--shards", type=positive, help="of 500 examples each")
    _add_out(option)
    add_checkpoints(option)


def _add_studies(study: Any) -> None:
    study_focality.add_commands(study)
    study_occam.add_commands(study)

    purpose = "measure the maze edits against their baselines"
    option = add_command(study, "maze", purpose, _study_maze)
    option("--model", action="append", help="stan, terry or a folder (default: stan and terry)")
    option("--cases", type=positive, default=500, help="for each condition (default: 500)")
    option("--seed", type=int, default=0)
    _add_out(option, STUDY_FILE)
    add_study_options(option)

    purpose = "rerun the examples that the pages open on"
    option = add_command(study, "examples", purpose, _study_examples)
    _add_out(option, EXAMPLES)
    add_study_options(option)


def add_commands(commands: Any) -> None:
    train = commands.add_parser("train", help="rebuild weights")
    _add_training(train.add_subparsers(required=True))
    study = commands.add_parser("study", help="rebuild stored results")
    _add_studies(study.add_subparsers(required=True))
