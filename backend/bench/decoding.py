"""OccamLLM against `generate`, and a maze edit against TransformerLens hooks."""

import json
import os
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ..maze.lens import decode_with_hooks
from ..maze.request import MazeRequest
from ..maze.results import Decoded
from ..maze.solver import solve_request
from ..occam.generation import write
from ..occam.heads import load_heads
from ..occam.reply import Reply
from ..occam.request import OccamRequest
from ..occam.transcript import Transcript
from ..runtime.errors import CutawayError
from ..runtime.work import finish
from .edits import random_edit, suggested_edit
from .timing import Race, default_model, raced, timed, typical

_PROSE = OccamRequest("Apollo 11 carried 3 astronauts, and in 1969 it", max_tokens=64)
"""A prompt with numbers, so the decoder works at every step, but no sum, so both sides write alike."""
_MAZES = 20


def _read_seconds(network: Any) -> float:
    """The least that a token could take: every weight is added up once, as one block of memory."""
    weights = torch.cat([weight.detach().flatten() for weight in network.parameters()])
    return typical([timed(lambda: weights.sum().item()) for _ in range(15)]).seconds


def _llama_cpp_seconds(gguf: str) -> float:
    """A token of llama.cpp's own benchmark, with as many threads and tokens as ours."""
    options = {"m": gguf, "t": torch.get_num_threads(), "p": 0, "n": _PROSE.max_tokens, "o": "json"}
    command = ["llama-bench", *(str(part) for k, v in options.items() for part in (f"-{k}", v))]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        raise CutawayError(f"llama-bench could not run {gguf}: {run.stderr.strip()[-200:]}")
    return 1 / statistics.median(json.loads(run.stdout)[0]["samples_ts"])


def _beside(seconds: float, peer: str, peer_seconds: float) -> str:
    """A line for a peer that gives a time, but no text to compare."""
    times = f"{1000 * seconds:.3g} ms, against {1000 * peer_seconds:.3g} ms"
    return f"An OccamLLM token: {times} for {peer}. {seconds / peer_seconds:.2f}× the time."


def occam() -> Iterator[Race | str]:
    """Time a token of an OccamLLM reply against `generate`, one read of the weights, and llama.cpp."""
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
        return finish(write(model, Reply(model, heads, _PROSE))).reply

    ours, theirs = raced(replied, generated, 7)
    tokens = len(model.tokenize(ours.result).input_ids)
    times = ours.seconds / tokens, theirs.seconds / tokens
    yield Race("An OccamLLM token", "greedy generate", *times, ours.result == theirs.result)
    yield _beside(times[0], "one read of the weights", _read_seconds(model.network))
    gguf = os.environ.get("CUTAWAY_GGUF")
    if gguf and shutil.which("llama-bench"):
        yield _beside(times[0], "llama.cpp", _llama_cpp_seconds(gguf))
    else:
        yield "llama.cpp is not timed: it needs llama-bench on the path, and a file in CUTAWAY_GGUF."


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
