"""`train occam`: cache hidden states shard by shard, fit the heads, and write them with a card."""

import random
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...runtime.cache import cache_key
from ...runtime.models import LanguageModel
from ...runtime.work import Progress, Work
from ..heads import HeadsConfig
from . import wording
from .examples import Example, random_example
from .features import features, small_talk
from .fit import fit_heads, score_heads


@dataclass(frozen=True)
class OccamRecipe:
    shards: int = 24
    shard_examples: int = 500
    small_talk: tuple[str, ...] = wording.SMALL_TALK
    steps: int = 4000
    seed: int = 0


def _held_out(example: Example) -> bool:
    return zlib.crc32(example.family.encode()) % 8 == 0


def _shard(model: LanguageModel, examples: list[Example] | str, folder: Path) -> dict[str, Tensor]:
    """Features of `examples`, or of the model's replies to a small-talk template."""
    key = cache_key(model.identity, examples)
    path = folder / f"{key[:16]}.safetensors"
    if not path.exists():
        chosen = small_talk(model, examples) if isinstance(examples, str) else examples
        chosen = [e for e in chosen if e.user_turn is None or model.tokenizer.chat_template]
        shard = features(model, chosen, random.Random(key))
        shard["held_out"] = torch.tensor([_held_out(e) for e in chosen])[shard.pop("example")]
        folder.mkdir(parents=True, exist_ok=True)
        save_file(shard, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return load_file(path)


def _card(
    model: LanguageModel, recipe: OccamRecipe, positions: int, scores: dict[str, float]
) -> str:
    rows = "\n".join(f"| {name} | {score:.1%} |" for name, score in scores.items())
    return f"""# OccamLLM heads for {model.spec.label}

A switch, and a decoder for a one-layer OccamNet on the last two numbers. They read the hidden
states of `{model.spec.name}` at revision `{model.spec.revision}`.

**Data.** {recipe.shards * recipe.shard_examples:,} synthetic examples, raw and in chat form, from the model-written templates in
`backend/occam/training/wording.py`, and {len(recipe.small_talk) * len(wording.TOPICS)} of the model's own replies on everyday topics:
{positions:,} labelled positions. No benchmark is used in training.

**Recipe.** Each layer is standardised. AdamW, {recipe.steps:,} steps of 128 positions for each head, seed {recipe.seed}.

**Scores** of heads fitted without one wording family in eight, on those families. The shipped
heads are then fitted on every family.

| On unseen wording | Share of positions |
|---|---|
{rows}

**Rebuild.** `cutaway train occam --model {model.spec.name}`
"""


def train_occam(
    model: LanguageModel, recipe: OccamRecipe, out: Path, checkpoints: Path
) -> Work[Path]:
    rng = random.Random(recipe.seed)
    sources: list[list[Example] | str] = [*recipe.small_talk]
    for _ in range(recipe.shards):
        sources.append([random_example(rng) for _ in range(recipe.shard_examples)])
    shards = []
    for index, source in enumerate(sources):
        yield Progress("Reading hidden states", index / len(sources))
        shards.append(_shard(model, source, checkpoints / model.spec.label))
    states, routes, held_out = (
        torch.cat([shard.pop(name) for shard in shards])
        for name in ("states", "routes", "held_out")
    )
    config = HeadsConfig(model.spec.name, model.spec.revision, *states.shape[1:])
    rows = torch.arange(len(states))
    trial = yield from fit_heads(config, states, routes, rows[~held_out], recipe.steps)
    scores = score_heads(trial, states, routes, rows[held_out])
    heads = yield from fit_heads(config, states, routes, rows, recipe.steps)
    heads.save(out)
    (out / "README.md").write_text(_card(model, recipe, len(states), scores), encoding="utf-8")
    return out
