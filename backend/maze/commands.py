"""`cutaway maze`, `train maze` and `study maze`: their options, and what they print."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..cli.analyses import Command, add_analysis
from ..cli.console import tell, with_progress
from ..cli.options import (
    add_checkpoints,
    add_command,
    add_out,
    add_study_options,
    checkpoints,
    positive,
    runner,
)
from ..models.device import best_device
from ..runtime.records import write_record
from . import MazeRequest, Solution, solve
from .exchange import as_ascii, edge_name
from .request import METHODS, MODELS, model_folder
from .study.scores import STUDY_FILE
from .tokens import LIST_START, cell_token

_SHIPPED = ", ".join(MODELS)


def summary(solution: Solution) -> str:
    """The edited maze with the model's path, the edits, and whether the path is right."""
    edited, path = solution.edited, solution.after.path
    lines = [as_ascii(edited, () if edited.illegal_steps(path) else path), ""]
    for edit in solution.edits:
        latents = ", ".join(str(change.latent) for change in edit.latents) or "none"
        lines.append(
            f"{'Added' if edit.added else 'Removed'} {edge_name(edit.edge)}; latents changed: {latents}"
        )
    lines += [
        f"Set latent {edit.latent} at token {edit.position}: {edit.before:.2f} to {edit.after:.2f}"
        for edit in solution.latent_edits
    ]
    lines += map(str, solution.moves)
    lines += [f"Silenced head {name}" for name in solution.request.ablate]
    lines.append("Model's path   " + " ".join(map(cell_token, path)))
    lines.append(
        "Shortest path  " + (" ".join(map(cell_token, edited.shortest_path() or ())) or "none")
    )
    if (ties := edited.shortest_path_count()) > 1:
        lines.append(f"{ties} paths tie for shortest, and any of them counts.")
    faults = solution.after.faults(edited)
    return "\n".join(
        [*lines, "Wrong. " + " ".join(faults) if faults else "Right: a shortest path."]
    )


def add_commands(commands: Any) -> None:
    command = Command(MazeRequest, solve, summary, bare_lines=LIST_START)
    option = add_analysis(
        commands, "maze", "solve a maze, with edges toggled inside the model", command
    )
    option("maze", nargs="?", type=Path, metavar="FILE", help="a maze in token or ASCII form")
    option("--model", help=f"{_SHIPPED} or a folder (default: {MODELS[0]})")
    option("--add", action="append", metavar="EDGE", help="open a wall, such as 0,1:0,2")
    option("--remove", action="append", metavar="EDGE", help="close a passage")
    option("--method", choices=METHODS)
    option("--strength", type=float)
    latent = "set an SAE latent at one token of the prompt, such as 12:141=0"
    option(
        "--latent", action="append", dest="latents", metavar="POSITION:LATENT=VALUE", help=latent
    )
    option("--ablate", action="append", metavar="LAYER.HEAD", help="silence a head, such as 3.1")


def _train(arguments: argparse.Namespace) -> int:
    from .training.run import RECIPES, SaeRecipe, train_maze

    for name in [arguments.model] if arguments.model else MODELS:
        recipe = RECIPES[name]
        if arguments.steps:
            recipe = recipe.lasting(arguments.steps)
        if arguments.seed is not None:
            recipe = replace(recipe, seed=arguments.seed)
        out = arguments.out / name if arguments.out else model_folder(name)
        work = train_maze(name, recipe, SaeRecipe(), out, checkpoints(arguments), best_device())
        tell(f"Wrote {with_progress(work)}")
    return 0


def add_training(train: Any) -> None:
    purpose = "train a maze transformer, its SAE and its edge features"
    option = add_command(train, "maze", purpose, _train)
    option("--model", choices=MODELS, help="default: all")
    option("--steps", type=positive)
    option("--seed", type=int, help="default: the shipped model's")
    add_out(option)
    add_checkpoints(option)


def _study(arguments: argparse.Namespace) -> int:
    from .study.run import study_mazes

    models = arguments.model or MODELS
    study = with_progress(study_mazes(models, arguments.cases, arguments.seed, runner(arguments)))
    write_record(study, arguments.out)
    for s in study.scores:
        print(f"{s.experiment:14} {s.model:7} {s.condition:18} {s.method:11} {s}")
    tell(f"Wrote {arguments.out}")
    return 0


def add_studies(study: Any) -> None:
    purpose = "measure the maze edits against their baselines"
    option = add_command(study, "maze", purpose, _study)
    option("--model", action="append", help=f"{_SHIPPED} or a folder (default: all shipped)")
    option("--cases", type=positive, default=500, help="for each condition (default: 500)")
    option("--seed", type=int, default=0)
    add_out(option, STUDY_FILE)
    add_study_options(option)
