"""`train maze`: a transformer, its SAE, the edge features and a card, into one folder."""

from pathlib import Path

import torch

from ...runtime.cache import cache_key
from ...runtime.paths import check_writable
from ...runtime.records import read_record, write_record
from ...runtime.versions import code_version
from ...runtime.work import Progress, Work
from ..history import HISTORY_FILE, History
from ..model import MazeModel
from ..sae import Sae, SaeConfig
from .activations import Activations, sample_activations
from .card import card
from .describe import describe
from .export import export
from .fit_sae import SaeRecipe, fit_sae
from .loop import Recipe, Trainer
from .network import Shape
from .scoring import is_scored, score_checkpoint
from .unaided import UnaidedRecipe, UnaidedTrainer

_SCORED_MAZES = 100

RECIPES: dict[str, Recipe | UnaidedRecipe] = {
    "terry": Recipe(Shape(rotary=True), steps=11000, polish_steps=4500),
    "stan": Recipe(Shape(rotary=False), steps=8000, seed=1),
    "unaided": UnaidedRecipe(
        Shape(rotary=True),
        lr_schedule=((0, 0.05), (30, 1.0), (18_000, 1.0), (28_000, 0.0)),
        curriculum=(400, 14_000, 18_000),
        seed=1,
    ),
}


def _sparsest_sae(recipe: SaeRecipe, sample: Activations, device: torch.device) -> Work[Sae]:
    semicolons = sample.resid[sample.at_semicolon]
    for k in recipe.sparsities:
        config = SaeConfig(sample.resid.shape[1], recipe.latents, k)
        sae = yield from fit_sae(config, sample.resid, recipe.steps, device)
        error = semicolons - sae.decode(sae.encode(semicolons))
        if 1 - error.pow(2).mean(0).sum() / semicolons.var(0).sum() >= recipe.enough_variance:
            break
    return sae


def _trained(
    trainer: Trainer | UnaidedTrainer, name: str, checkpoint: Path, mazes: int
) -> Work[History]:
    """Train to the end. Checkpoints' scores are kept beside the weights, so they survive a restart."""
    kept, last = checkpoint.with_suffix(".json"), trainer.recipe.total_steps
    earlier = read_record(History, kept, "train maze").checkpoints if kept.exists() else ()
    scored = {checkpoint.step: checkpoint for checkpoint in earlier}
    rewound_at = trainer.recipe.rewound_at if isinstance(trainer, UnaidedTrainer) else None

    def score() -> History:
        step = trainer.step
        size = 3 + sum(step > start for start in trainer.recipe.curriculum)
        scored[step] = score_checkpoint(trainer.network, step, size, mazes)
        history = History(mazes, tuple(scored[s] for s in sorted(scored)), rewound_at)
        write_record(history, kept)
        return history

    for report in trainer.run(checkpoint):
        if is_scored(report.step):
            score()
        if report.step % 20 == 0:
            wrong = f"{report.wrong:.1%} of steps wrong at {report.size}×{report.size}"
            yield Progress(f"Training {name}: {wrong}", report.step / last)
    return score()


def _fit_features(
    name: str,
    recipe: Recipe | UnaidedRecipe,
    sae_recipe: SaeRecipe,
    out: Path,
    device: torch.device,
) -> Work[None]:
    """Give the transformer in `out` its SAE, its dictionary and its card."""
    model = MazeModel.load(out, device)
    fit, test = (sample_activations(model, seed, sae_recipe.mazes) for seed in ("fit", "test"))
    sae = yield from _sparsest_sae(sae_recipe, fit, device)
    dictionary = yield from describe(model, sae, fit, test, sae_recipe.mazes)
    sae.save(out)
    write_record(dictionary, out / "dictionary.json")
    text = card(name, recipe, sae_recipe, sae.config, dictionary, model.network.num_parameters())
    (out / "README.md").write_text(text, encoding="utf-8")


def train_maze(
    name: str,
    recipe: Recipe | UnaidedRecipe,
    sae_recipe: SaeRecipe,
    out: Path,
    checkpoints: Path,
    device: torch.device,
) -> Work[Path]:
    """Train a model and its SAE into `out`, going on from any checkpoint of this recipe and code."""
    check_writable(out)
    trainer = (
        Trainer(recipe, device) if isinstance(recipe, Recipe) else UnaidedTrainer(recipe, device)
    )
    key = cache_key(recipe, code_version(type(trainer)))
    checkpoint = checkpoints / f"{name}-{key[:8]}.safetensors"
    history = yield from _trained(trainer, name, checkpoint, min(sae_recipe.mazes, _SCORED_MAZES))
    export(trainer.network.cpu(), out)
    write_record(history, out / HISTORY_FILE)
    yield from _fit_features(name, recipe, sae_recipe, out, device)
    return out
