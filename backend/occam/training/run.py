"""`train occam`: cache hidden states shard by shard, fit and calibrate the heads, and write them."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from ...models.catalogue import model_spec, weight_stamps
from ...models.store import LanguageModel, language_models
from ...models.weights import save_weights
from ...runtime.cache import cache_key
from ...runtime.errors import InputError
from ...runtime.records import write_record
from ...runtime.work import Progress, Work
from ..heads import BARE_DECODER, HEADS_VERSION, Heads, HeadsConfig, layers_to_read, load_heads
from ..insight import Insight
from ..request import heads_folder
from .calibration import attempts, calibration_examples, sure_enough
from .card import card
from .fit import (
    Data,
    declines,
    decodability,
    decoder_accuracy,
    firing_rate,
    fit_decoder,
    fit_switch,
    new_heads,
    standardise_in_place,
)
from .optimise import Schedule
from .people import Asked
from .shards import Corpus, shard_file, training_set
from .transfer import transfer

_UNITS = 128
_FINE_TUNING_RATE = 5e-4


@dataclass(frozen=True)
class OccamRecipe:
    corpus: Corpus
    switch_steps: int = 3000
    decoder_steps: int = 5000
    bare_steps: int = 500
    """For the decoder that sees bare expressions alone, which only the study uses."""
    teacher: str = ""
    """A model with the same tokenizer, whose decoder this one's starts from."""
    calibration: tuple[Asked, ...] = ()
    """People's problems to calibrate on, beside the built-in ones. They are not trained on."""


@dataclass(frozen=True)
class Teacher:
    heads: Heads
    data: Data
    """Its own features of the corpus, standardised."""


def _split(count: int) -> tuple[Tensor, Tensor]:
    """Indices to fit, and runs of them to set aside. Only a run's ends can split an example."""
    indices = torch.arange(count)
    aside = indices // 20 % 40 == 0
    return indices[~aside], indices[aside]


def _mixes(heads: Heads) -> dict[str, tuple[float, ...]]:
    return {
        f"{head}, {order} mix": tuple(mix.softmax(0).tolist())
        for head, reader in (("Switch", "switch.0"), ("Decoder", "decoder.reader"))
        for order, mix in zip(
            ("first", "second"), heads.get_parameter(f"{reader}.mix"), strict=True
        )
    }


def fit_heads(
    model: LanguageModel,
    recipe: OccamRecipe,
    data: Mapping[str, Tensor],
    checkpoints: Path | None = None,
    teacher: Teacher | None = None,
) -> Work[tuple[Heads, Heads, Insight]]:
    """The heads, not yet calibrated, and a copy whose decoder has seen bare expressions alone."""
    spec, layers = model.spec, layers_to_read(model.network.config.num_hidden_layers)
    config = HeadsConfig(
        spec.name, spec.revision, data["states"].shape[2], _UNITS, HEADS_VERSION, layers
    )
    heads = new_heads(config, data["states"])
    on_bare = copy.deepcopy(heads)
    if teacher:
        yield Progress("Starting from the teacher's decoder")
        transfer(teacher.heads, teacher.data, heads, data)

    def kept(name: str) -> Path | None:
        return checkpoints and checkpoints / f"{name}.safetensors"

    on, off, tempting = (
        [data[k][part] for part in _split(len(data[k]))] for k in ("on", "off", "tempting")
    )
    due, unseen = _split(len(data["tags"]))
    negatives = torch.cat([off[0], tempting[0].repeat(2)])
    rate = _FINE_TUNING_RATE if teacher else Schedule.learning_rate
    yield from fit_switch(heads, data, on[0], negatives, recipe.switch_steps, kept("switch"))
    yield from fit_decoder(heads, data, due, recipe.decoder_steps, kept("decoder"), rate)
    yield from fit_decoder(on_bare, data, due[data["bare"][due]], recipe.bare_steps, kept("bare"))
    yield Progress("Probing each layer")
    computable = ~declines(data)
    worded = unseen[(computable & ~data["bare"])[unseen]]
    worded = worded if len(worded) else unseen
    scores = {
        "The switch fires where a value is due": firing_rate(heads, data, on[1]),
        "The switch fires before other numbers": firing_rate(heads, data, tempting[1]),
        "The decoder is right, or rightly declines": decoder_accuracy(heads, data, unseen),
        "The decoder is right on words and stories": decoder_accuracy(heads, data, worded),
        "So is a decoder trained on bare expressions alone": decoder_accuracy(
            on_bare, data, worded
        ),
    }
    probed = decodability(data, due[:: len(due) // 4000 + 1], unseen)
    return heads, on_bare, Insight(layers, _mixes(heads), tuple(probed), scores, len(unseen))


def _calibrate(
    model: LanguageModel, recipe: OccamRecipe, heads: Heads, folder: Path
) -> dict[str, float]:
    """Set how sure `heads` must be, and give their scores on the calibration text."""
    examples = calibration_examples(recipe.calibration, most=8 * recipe.corpus.shards)
    data = load_file(shard_file(model, examples, folder))
    standardise_in_place(heads, data["states"])
    tried = attempts(heads, examples, data)
    heads.config = replace(heads.config, sure_enough=sure_enough(tried))
    written = [a.right for a in tried if a.probability >= heads.config.sure_enough]
    label = f"Of {len(tried)} calibration stories, OccamNet"
    return {
        f"{label} writes the right value for": sum(written) / len(tried),
        f"{label} writes a wrong value for": written.count(False) / len(tried),
    }


def _teacher(student: LanguageModel, recipe: OccamRecipe, checkpoints: Path) -> Work[Teacher]:
    def read(model: LanguageModel) -> Work[Teacher]:
        heads = load_heads(model.spec)
        if (
            heads.config.version != HEADS_VERSION
            or model.tokenizer.vocab != student.tokenizer.vocab
        ):
            raise InputError(
                f"{model.spec.label} cannot teach {student.spec.label}. A teacher needs the same "
                f"tokenizer, and heads in version {HEADS_VERSION}."
            )
        data = yield from training_set(
            model, recipe.corpus, checkpoints / model.spec.label, own=False
        )
        standardise_in_place(heads, data["states"])
        return Teacher(heads, data)

    return language_models.run(recipe.teacher, read)


def train_occam(
    model: LanguageModel, recipe: OccamRecipe, out: Path, checkpoints: Path
) -> Work[Path]:
    folder = checkpoints / model.spec.label
    teacher = (yield from _teacher(model, recipe, checkpoints)) if recipe.teacher else None
    data = yield from training_set(model, recipe.corpus, folder)
    taught = recipe.teacher and weight_stamps(heads_folder(model_spec(recipe.teacher)))
    sizes = {name: tuple(tensor.shape) for name, tensor in data.items()}
    fitting = (
        folder / f"fit-{cache_key(model.identity, recipe, taught, sorted(sizes.items()))[:16]}"
    )
    heads, on_bare, insight = yield from fit_heads(model, recipe, data, fitting, teacher)
    yield Progress("Calibrating")
    insight = replace(insight, scores=insight.scores | _calibrate(model, recipe, heads, folder))
    heads.save(out)
    save_weights(on_bare.decoder, out / BARE_DECODER)
    write_record(insight, out / "insight.json")
    (out / "README.md").write_text(
        card(model, recipe, heads.config, insight, len(data["tags"])), encoding="utf-8"
    )
    return out
