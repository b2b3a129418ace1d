"""`train occam`: cache hidden states shard by shard, fit the heads, and write them with a card."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ...models.store import LanguageModel
from ...models.weights import save_weights
from ...runtime.records import write_record
from ...runtime.work import Progress, Work
from ..heads import BARE_DECODER, Heads, HeadsConfig, layer_numbers
from ..insight import Insight
from .fit import decodability, decoder_accuracy, firing_rate, fit_decoder, fit_switch, new_heads
from .shards import Corpus, training_set

_READERS = (
    "Switch",
    *(f"Decoder: {view}" for view in ("last token", "latest words", "whole passage")),
    *(f"Decoder: a number's {view}" for view in ("first token", "next token", "sentence")),
)


@dataclass(frozen=True)
class OccamRecipe:
    corpus: Corpus
    switch_steps: int = 3000
    decoder_steps: int = 7000
    bare_steps: int = 1000
    """For the decoder that sees bare expressions alone, which only the study uses."""


def _split(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Indices to fit, and runs of them to set aside. Only a run's ends can split an example."""
    indices = torch.arange(len(rows))
    aside = indices // 40 % 30 == 0
    return indices[~aside], indices[aside]


def _mixes(heads: Heads) -> dict[str, tuple[float, ...]]:
    readers = (heads.switch[0], *heads.decoder.step_views, *heads.decoder.number_views)
    return {
        name: tuple(reader.get_parameter("mix").softmax(0).tolist())
        for name, reader in zip(_READERS, readers, strict=True)
    }


def fit_heads(
    model: LanguageModel, recipe: OccamRecipe, data: Mapping[str, Tensor]
) -> Work[tuple[Heads, Heads, Insight]]:
    """The heads, and a copy whose decoder has seen bare expressions alone."""
    config = HeadsConfig(model.spec.name, model.spec.revision, data["states"].shape[2])
    heads = new_heads(config, data["states"])
    on_bare = copy.deepcopy(heads)
    (due, unseen), (off, unseen_off) = _split(data["due"]), _split(data["off"])
    yield from fit_switch(heads, data, due, off, recipe.switch_steps)
    yield from fit_decoder(heads, data, due, recipe.decoder_steps)
    yield from fit_decoder(on_bare, data, due[data["bare"][due]], recipe.bare_steps)
    yield Progress("Probing each layer")
    worded = unseen[~data["bare"][unseen]] if not data["bare"][unseen].all() else unseen
    scores = {
        "The switch fires where a value is due": firing_rate(heads, data, data["due"][unseen, 0]),
        "The switch fires at other likely places": firing_rate(
            heads, data, data["off"][unseen_off]
        ),
        "The decoder is right": decoder_accuracy(heads, data, unseen),
        "The decoder is right on words and stories": decoder_accuracy(heads, data, worded),
        "So is a decoder trained on bare expressions alone": decoder_accuracy(
            on_bare, data, worded
        ),
    }
    layers = layer_numbers(model.network.config.num_hidden_layers + 1)
    probed = decodability(data, due[-6000:], unseen)
    return heads, on_bare, Insight(tuple(layers), _mixes(heads), tuple(probed), scores, len(unseen))


def _card(model: LanguageModel, recipe: OccamRecipe, insight: Insight) -> str:
    corpus = recipe.corpus
    rows = "\n".join(f"| {name} | {score:.1%} |" for name, score in insight.scores.items())
    return f"""# OccamLLM heads for {model.spec.label}

A switch, and a decoder for a three-layer OccamNet on the last ten numbers. They read layers
{", ".join(map(str, insight.layers))} of `{model.spec.name}` at revision `{model.spec.revision}`.

**Data.** {corpus.shards * corpus.shard_examples:,} synthetic examples, raw and in chat form, from the model-written templates in
`backend/occam/training/`, and {corpus.own_shards * corpus.own_examples} of the model's own replies, labelled by a parser of equations.
No benchmark is used in training, and neither is the wording in `backend/occam/study/`.

**Recipe.** Each layer is standardised. AdamW: {recipe.switch_steps:,} steps for the switch and {recipe.decoder_steps:,} for the decoder, seed {corpus.seed}.
`{BARE_DECODER}` had {recipe.bare_steps:,} steps, on the examples that are in symbols alone.

**Scores** on examples set aside from training, with {insight.positions:,} due values. These share their templates with
the training set; `cutaway study occam` measures unseen wording, end to end.

| Measure | Share of positions |
|---|---|
{rows}

**Rebuild.** `cutaway train occam --model {model.spec.name} --shards {corpus.shards}`
"""


def train_occam(
    model: LanguageModel, recipe: OccamRecipe, out: Path, checkpoints: Path
) -> Work[Path]:
    data = yield from training_set(model, recipe.corpus, checkpoints / model.spec.label)
    heads, on_bare, insight = yield from fit_heads(model, recipe, data)
    heads.save(out)
    save_weights(on_bare.decoder, out / BARE_DECODER)
    write_record(insight, out / "insight.json")
    (out / "README.md").write_text(_card(model, recipe, insight), encoding="utf-8")
    return out
