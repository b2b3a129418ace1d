"""`train maze`: a transformer, its SAE, the edge features and a card, into one folder."""

from dataclasses import dataclass
from pathlib import Path

import torch

from ...runtime.cache import cache_key
from ...runtime.paths import check_writable
from ...runtime.records import write_record
from ...runtime.versions import code_version
from ...runtime.work import Progress, Work
from ..dictionary import Dictionary
from ..model import MazeModel
from ..sae import Sae, SaeConfig
from ..tokens import EDGE_TOKENS
from .activations import Activations, sample_activations
from .batches import LONGEST_LIST, LOOPS
from .describe import describe
from .export import export
from .fit_sae import fit_sae
from .loop import Recipe, Trainer
from .network import Shape

RECIPES = {
    "terry": Recipe(Shape(rotary=True), steps=11000, polish_steps=4500),
    "stan": Recipe(Shape(rotary=False), steps=8000, seed=1),
}


@dataclass(frozen=True)
class SaeRecipe:
    latents: int = 384
    sparsities: tuple[int, ...] = (4, 6, 8)
    """The values of k to try, smallest first."""
    enough_variance: float = 0.995
    """The first k that explains this much of the variance at semicolons is kept."""
    steps: int = 3000
    mazes: int = 1000


def _sparsest_sae(recipe: SaeRecipe, sample: Activations, device: torch.device) -> Work[Sae]:
    semicolons = sample.resid[sample.at_semicolon]
    for k in recipe.sparsities:
        config = SaeConfig(sample.resid.shape[1], recipe.latents, k)
        sae = yield from fit_sae(config, sample.resid, recipe.steps, device)
        error = semicolons - sae.decode(sae.encode(semicolons))
        if 1 - error.pow(2).mean(0).sum() / semicolons.var(0).sum() >= recipe.enough_variance:
            break
    return sae


def _card(
    name: str, recipe: Recipe, sae_recipe: SaeRecipe, sae: Sae, found: Dictionary, size: int
) -> str:
    shape, health = recipe.shape, found.health
    kind = "GPT-NeoX with rotary positions" if shape.rotary else "GPT-2 with learned positions"
    polish = (
        f" Then {recipe.polish_steps:,} steps that decay from half those rates, mostly on 6×6, with each "
        "origin the farther of two random cells."
    )
    return f"""# {name.title()}

A plain causal transformer that reads a maze of up to 6×6 and writes a shortest path: {kind},
{shape.layers} layers, width {shape.width}, {shape.heads} heads, {size:,} parameters. transformers and TransformerLens load this folder as it is.

**Data.** Fresh depth-first mazes from 3×3 to 6×6, with up to {max(LOOPS)} walls opened to make loops and up to 2
passages closed. The longest list in training has {LONGEST_LIST} edges, or {LONGEST_LIST * EDGE_TOKENS + 2} tokens.

**Recipe.** {recipe.steps:,} steps of {recipe.mazes} mazes, seed {recipe.seed}. Muon at {recipe.muon_lr} for the matrices and AdamW at {recipe.adamw_lr} for
the rest, with linear decay over the last half.{polish if recipe.polish_steps else ""}

**Aids in training.** None is present at inference, but they shape what is found inside.

- In {recipe.mazes - recipe.plain_mazes} of each {recipe.mazes} mazes, block 0 sees only a token's own edge or question, and later blocks see only
  the semicolons of the list. The other mazes run unmasked, with a penalty on attention that goes elsewhere;
  all do so in the last {recipe.plain_finish:.0%} of each run. So edges are stored at semicolons by design, not by discovery.
- One auxiliary loss asks for the cells still to come on the path. Another asks, at each semicolon, for the cells
  that the list so far connects to its edge.
- Several questions share one list under a block mask.
- Sizes grow to 4×4, 5×5 and 6×6 at steps {", ".join(map(str, recipe.curriculum))}.

**SAE.** TopK on the residual stream after block 0: {sae.config.latents} latents, k = {sae.config.k}, {sae_recipe.steps:,} steps, reconstruction
loss only. k is the smallest of {sae_recipe.sparsities} that explains {sae_recipe.enough_variance:.1%} of the variance at semicolons.

| On fresh mazes | |
|---|---|
| Exact paths, {health.mazes:,} mazes of 6×6 with no loop | {health.accuracy:.1%} |
| The same, with the SAE's reconstruction spliced in | {health.spliced_accuracy:.1%} |
| Variance explained, all tokens and semicolons | {health.explained_variance:.1%}, {health.explained_at_semicolons:.1%} |
| L0 | {health.l0:.2f} |
| Dead latents | {len(found.latents) - len(found.alive)} |
| Edges identified at 99% balanced accuracy | {found.identified} of {len(found.edges)} |

**Rebuild.** `cutaway train maze --model {name}`
"""


def train_maze(
    name: str,
    recipe: Recipe,
    sae_recipe: SaeRecipe,
    out: Path,
    checkpoints: Path,
    device: torch.device,
) -> Work[Path]:
    """Train a model and its SAE into `out`, going on from any checkpoint of this recipe and code."""
    check_writable(out)
    trainer, key = Trainer(recipe, device), cache_key(recipe, code_version(Trainer))
    for report in trainer.run(checkpoints / f"{name}-{key[:8]}.safetensors"):
        if report.step % 20 == 0:
            text = (
                f"Training {name}: {report.wrong:.1%} of steps wrong at {report.size}×{report.size}"
            )
            yield Progress(text, report.step / recipe.total_steps)
    export(trainer.network.cpu(), out)
    model = MazeModel.load(out, device)
    fit, test = (sample_activations(model, seed, sae_recipe.mazes) for seed in ("fit", "test"))
    sae = yield from _sparsest_sae(sae_recipe, fit, device)
    dictionary = yield from describe(model, sae, fit, test, sae_recipe.mazes)
    sae.save(out)
    write_record(dictionary, out / "dictionary.json")
    card = _card(name, recipe, sae_recipe, sae, dictionary, model.network.num_parameters())
    (out / "README.md").write_text(card, encoding="utf-8")
    return out
