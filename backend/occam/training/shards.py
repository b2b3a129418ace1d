"""The training set as files of hidden states, so that an interrupted run loses one at most."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...models.store import LanguageModel
from ...models.weights import written_whole
from ...runtime.cache import cache_key
from ...runtime.work import Progress, Work, finish
from ..generation import generate_batch
from ..reply import Reply
from ..request import OccamRequest
from . import wording
from .examples import Example, own_example, question, random_example, worked_example
from .features import features
from .problems import freehand_problem, hard_story, story_problem, symbolic_problem, worded_problem

_DATA_VERSION = 2
"""Raise this when the examples change, so that old shards are not reused."""
_ROW_INDICES = ("off", "due", "anchors")
_KINDS = (symbolic_problem, story_problem, worded_problem, symbolic_problem, story_problem) * 6
"""Of the first shards. All later ones are freehand."""


@dataclass(frozen=True)
class Corpus:
    shards: int = 37
    """Of synthetic examples, of the kinds in `_KINDS`."""
    shard_examples: int = 500
    own_examples: int = 48
    seed: int = 0

    @property
    def own_shards(self) -> int:
        """Of the model's own replies: worked solutions, and between them small talk and sums."""
        return min(max(self.shards // 5, 2), 6)


def _synthetic(index: int, count: int, rng: random.Random) -> list[Example]:
    draw = _KINDS[index] if index < len(_KINDS) else freehand_problem
    worked = [worked_example(rng) for _ in range(count // 16 * (draw is worded_problem))]
    return [random_example(rng, draw) for _ in range(count)] + worked


def _own(model: LanguageModel, index: int, count: int, rng: random.Random) -> list[Example]:
    def prompt() -> str:
        if index % 2 == 0:
            return hard_story(rng).text
        if index % 4 == 3:
            return question(rng, symbolic_problem(rng))
        return rng.choice(wording.SMALL_TALK).format(topic=rng.choice(wording.TOPICS))

    chat = bool(model.tokenizer.chat_template) and index % 6 != 5
    length = 64 if index % 2 else 144
    requests = [OccamRequest(prompt(), model.spec.name, chat, True, length) for _ in range(count)]
    replies = finish(generate_batch(model, [Reply(model, None, request) for request in requests]))
    return [own_example(reply.request.prompt, reply.reply, chat) for reply in replies]


def _sources(
    model: LanguageModel, corpus: Corpus
) -> Iterator[tuple[str, Callable[[random.Random], list[Example]]]]:
    for index in range(corpus.own_shards):
        yield f"own {index} {corpus.own_examples}", partial(_own, model, index, corpus.own_examples)
    for index in range(corpus.shards):
        count = corpus.shard_examples
        yield f"synthetic {index} {count}", partial(_synthetic, index, count)


def joined(shards: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    rows = 0
    for shard in shards:
        for name in set(_ROW_INDICES) & set(shard):
            shard[name] = torch.where(shard[name] < 0, -1, shard[name] + rows)
        rows += len(shard["states"])
    names = {name for shard in shards for name in shard}
    return {
        name: torch.cat([shard.pop(name) for shard in shards if name in shard]) for name in names
    }


def training_set(model: LanguageModel, corpus: Corpus, folder: Path) -> Work[dict[str, Tensor]]:
    sources, paths = list(_sources(model, corpus)), []
    for index, (name, examples) in enumerate(sources):
        yield Progress("Reading hidden states", index / len(sources))
        key = cache_key(model.identity, _DATA_VERSION, corpus.seed, name)
        path = folder / f"{key[:16]}.safetensors"
        if not path.exists():
            rng = random.Random(f"{corpus.seed} {name}")
            usable = [
                e for e in examples(rng) if e.user_turn is None or model.tokenizer.chat_template
            ]
            with written_whole(path) as unfinished:
                save_file(features(model, usable, rng), unfinished)
        paths.append(path)
    return joined([load_file(path) for path in paths])
