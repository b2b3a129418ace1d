"""The training set as files of hidden states, so that an interrupted run loses one at most."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...runtime.cache import cache_key
from ...runtime.models import LanguageModel
from ...runtime.work import Progress, Work
from . import stories, wording
from .examples import Example, own_example, question, random_example
from .features import features, own_replies
from .problems import Problem, random_problem, rare_problem, story

_DATA_VERSION = 1
"""Raise this when the examples change, so that old shards are not reused."""
_ROW_INDICES = ("off", "due", "anchors")


@dataclass(frozen=True)
class Corpus:
    shards: int = 18
    shard_examples: int = 500
    rare_shards: int = 3
    own_shards: int = 6
    """Shards of the model's own replies: worked solutions, short sums and small talk in turn."""
    own_examples: int = 48
    seed: int = 0


def _synthetic(
    draw: Callable[[random.Random], Problem], count: int, rng: random.Random
) -> list[Example]:
    return [random_example(rng, draw) for _ in range(count)]


def _own(model: LanguageModel, index: int, count: int, rng: random.Random) -> list[Example]:
    def prompt() -> str:
        if index % 3 == 0:
            return story(rng, stories.TWO_STEPS * 3 + stories.ONE_STEP, ()).text
        if index % 3 == 1:
            return question(rng, random_problem(rng))
        return rng.choice(wording.SMALL_TALK).format(topic=rng.choice(wording.TOPICS))

    chat = bool(model.tokenizer.chat_template) and index % 6 != 5
    prompts = [prompt() for _ in range(count)]
    replies = own_replies(model, prompts, chat, 128 if index % 3 == 0 else 64)
    return [
        own_example(prompt, reply, chat) for prompt, reply in zip(prompts, replies, strict=True)
    ]


def _sources(
    model: LanguageModel, corpus: Corpus
) -> Iterator[tuple[str, Callable[[random.Random], list[Example]]]]:
    for index in range(corpus.own_shards):
        yield f"own {index} {corpus.own_examples}", partial(_own, model, index, corpus.own_examples)
    for name, draw, count in (
        ("rare", rare_problem, corpus.rare_shards),
        ("synthetic", random_problem, corpus.shards),
    ):
        for index in range(count):
            yield (
                f"{name} {index} {corpus.shard_examples}",
                partial(_synthetic, draw, corpus.shard_examples),
            )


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
        path = (
            folder
            / f"{cache_key(model.identity, _DATA_VERSION, corpus.seed, name)[:16]}.safetensors"
        )
        if not path.exists():
            rng = random.Random(f"{corpus.seed} {name}")
            usable = [
                e for e in examples(rng) if e.user_turn is None or model.tokenizer.chat_template
            ]
            folder.mkdir(parents=True, exist_ok=True)
            save_file(features(model, usable, rng), path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        paths.append(path)
    return joined([load_file(path) for path in paths])
