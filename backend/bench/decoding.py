"""OccamLLM against `generate`, and a maze edit against TransformerLens hooks."""

from collections.abc import Iterator

import numpy as np
import torch

from ..maze.lens import decode_with_hooks
from ..maze.request import MazeRequest
from ..maze.results import Decoded
from ..maze.solver import solve_request
from ..occam.generation import generate_batch
from ..occam.heads import load_heads
from ..occam.reply import Reply
from ..occam.request import OccamRequest
from ..occam.transcript import Transcript
from ..runtime.work import finish
from .edits import random_edit, suggested_edit
from .timing import Race, default_model, raced

_PROSE = OccamRequest("Apollo 11 carried 3 astronauts, and in 1969 it", max_tokens=64)
"""A prompt with numbers, so the decoder works at every step, but no sum, so both sides write alike."""
_MAZES = 20


def occam() -> Iterator[Race]:
    """Time a token of an OccamLLM reply against one of transformers' greedy `generate`."""
    model = default_model()
    heads = load_heads(model.spec)
    ids = Transcript(model, _PROSE.prompt, chat=False).ids
    given = torch.tensor([ids], device=model.network.device)

    def generated() -> str:
        written = model.network.generate(
            given, attention_mask=given >= 0, max_new_tokens=_PROSE.max_tokens, do_sample=False
        )
        return model.tokenizer.decode(written[0, len(ids) :], skip_special_tokens=True)

    def replied() -> str:
        return finish(generate_batch(model, [Reply(model, heads, _PROSE)]))[0].reply

    ours, theirs = raced(replied, generated, 7)
    tokens = len(model.tokenize(ours.result).input_ids)
    times = ours.seconds / tokens, theirs.seconds / tokens
    yield Race("An OccamLLM token", "greedy generate", *times, ours.result == theirs.result)


def _maze_race(work: str, requests: list[MazeRequest]) -> Race:
    """Time edits on both sides. Ours also finds the edit and the path before it; the baseline does not."""
    changes = [solve_request(request).change for request in requests]

    def hooked(request: MazeRequest, change: np.ndarray) -> Decoded:
        return decode_with_hooks(request.model, request.original, change)

    hooked(requests[0], changes[0])
    ours, theirs = raced(
        lambda: [solve_request(request).after for request in requests],
        lambda: list(map(hooked, requests, changes)),
        5,
    )
    times = ours.seconds / _MAZES, theirs.seconds / _MAZES
    return Race(work, "TransformerLens hooks", *times, ours.result == theirs.result)


def maze() -> Iterator[Race]:
    """Time suggested and random maze edits against TransformerLens hooks."""
    yield _maze_race("A suggested maze edit", list(map(suggested_edit, range(_MAZES))))
    yield _maze_race("A random maze edit", list(map(random_edit, range(_MAZES))))
