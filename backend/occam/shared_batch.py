"""One batch for all the replies that a model is writing. They join and leave between its steps.

A step takes little longer for twelve replies than for one, since most of it is spent reading the
weights. No reply's numbers depend on the others, so each is what it would be alone, even at a tie.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from weakref import WeakValueDictionary

import torch

from ..models.compiled.llama import CompiledLlama, Text
from ..models.language import LanguageModel
from ..runtime.work import Progress, Work
from .heads import layer_numbers
from .reply import Reply
from .request import Generation

MOST_REPLIES = 32
"""In one step. Past this, the arithmetic costs more than the weights, and all would slow down."""
_MOST_BYTES = 400e6
"""For the keys and values of a step's replies, at their longest. The first two always fit."""
_PROMPT_TOKENS = 64
"""How many tokens of prompts one step reads, so that a long one does not stall the others."""
_HEAD_START = 3
"""How many steps those who join late take by themselves, so that their answer starts at once."""

_batches: WeakValueDictionary[int, "_SharedBatch"] = WeakValueDictionary()
"""By the network's id. Only its members hold a batch, so it never keeps an evicted model alive."""
_finding = threading.Lock()


@dataclass(eq=False)
class _Member:
    reply: Reply
    text: Text
    joined: int
    """How many steps the batch had taken by then."""
    place: int = 0
    """In the line of those that do not fit yet, or 0."""
    error: Exception | None = None


class _SharedBatch:
    def __init__(self, model: LanguageModel) -> None:
        self._network, self._llama = model.network, CompiledLlama(model.network)
        self._members: list[_Member] = []
        self._steps = 0
        self._lock = threading.Lock()

    def write(self, reply: Reply) -> Work[Generation]:
        """Whoever has already seen the latest step takes the next one, for everybody."""
        text = self._llama.new_text(reply.prompt_tokens + reply.room)
        with self._lock:
            member = _Member(reply, text, self._steps)
            self._members.append(member)
            self._line_up()
            seen = -1  # The first turn only joins, so that those who come together start together.
        try:
            while not reply.done:
                with self._lock:
                    if seen == self._steps:
                        self._step()
                    seen = self._steps
                if member.error:
                    raise member.error
                so_far = reply.result if reply.result.steps else None
                yield Progress("Writing", reply.share_written, so_far, member.place)
            return reply.result
        finally:
            self._members.remove(member)  # Not under the lock: garbage collection can come here.

    def _line_up(self) -> list[_Member]:
        """The earliest unfinished members that fit one step. The others are told their places."""
        going = [m for m in self._members[:] if not (m.reply.done or m.error)]
        sizes = accumulate(member.text.cache.nbytes for member in going[:MOST_REPLIES])
        fitting = max(sum(size <= _MOST_BYTES for size in sizes), 2)
        for index, member in enumerate(going):
            member.place = max(index + 1 - fitting, 0)
        return going[:fitting]

    @torch.inference_mode()
    def _step(self) -> None:
        members = self._line_up()
        if not members:
            return
        since = max(self._steps - _HEAD_START, members[0].joined)
        members = [member for member in members if member.joined > since] or members
        read = self._llama.read([member.text for member in members], list(_portions(members)))
        for member, states, logits in zip(members, *read, strict=True):
            heads = member.reply.heads
            layers = (heads.config.layers or layer_numbers(states.shape[1])) if heads else ()
            try:
                member.reply.observe(states[:, list(layers)], logits)
            except Exception as error:  # It is raised in its owner's turn, and the others go on.
                member.error = error
        self._steps += 1


def _portions(members: list[_Member]) -> Iterator[list[int]]:
    """The tokens that each member reads in this step: one, and what is left of `_PROMPT_TOKENS`."""
    spare = _PROMPT_TOKENS
    for member in members:
        tokens = member.reply.unread[: 1 + spare]
        spare -= len(tokens) - 1
        yield tokens


def write_in_shared_batch(model: LanguageModel, reply: Reply) -> Work[Generation]:
    """Finish `reply` beside whatever else `model` is writing. `can_compile` must hold for it."""
    with _finding:
        batch = _batches.get(id(model.network)) or _SharedBatch(model)
        _batches[id(model.network)] = batch
    return batch.write(reply)
