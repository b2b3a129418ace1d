"""`prepare`: fetch and run everything that a talk needs, so that it can be given offline."""

import argparse
from typing import Any

from .. import examples, focality, maze, occam
from ..focality.variables import flipped
from ..models.catalogue import ModelSpec, offered_models
from ..models.download import ADAPTER_FILES, model_folder
from ..occam.request import models_with_heads
from ..runtime.settings import settings
from ..runtime.work import Work
from ..tours import TOURS
from .console import tell, with_progress
from .options import add_command


def _runs(request: Any) -> Work[object]:
    if isinstance(request, maze.MazeRequest):
        return (yield from maze.attend((yield from maze.solve(request))))
    if isinstance(request, occam.OccamRequest):
        yield from occam.generate(request.without_switch())
        return (yield from occam.generate(request))
    return (yield from focality.analyse(request))


def _prepare(arguments: argparse.Namespace) -> int:
    for model in dict.fromkeys([*offered_models(), *arguments.model]):
        with_progress(_runs(focality.FocalityRequest("1 + 2 =", model)))
        if model in models_with_heads():
            with_progress(_runs(occam.OccamRequest("1 + 2 =", model, max_tokens=1)))
        tell(f"{model} is ready")
    for adapter in settings().adapters:
        with_progress(model_folder(ModelSpec(adapter), ADAPTER_FILES))
    for name, tour in TOURS.items():
        shown = [part for stop in tour for part in (stop.request, stop.selection.get("pinned"))]
        for request in dict.fromkeys(filter(None, shown)):
            with_progress(_runs(request))
        tell(f"The {name} tour is ready")
    flip = focality.FocalityRequest(flipped(examples.FOCALITY.prompt) or "")
    for request in (*examples.FOCALITY_PROMPTS.values(), flip):
        with_progress(_runs(request))
    print("Cutaway now works with the network off. Start it with: cutaway serve")
    return 0


def add_commands(commands: Any) -> None:
    purpose = "download every model on offer, and run the tours and examples into the cache"
    option = add_command(commands, "prepare", purpose, _prepare)
    option("--model", action="append", default=[], help="prepare this model too")
