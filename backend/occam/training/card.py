"""The card that says how a folder of heads was made, from `assets/templates/card.md`."""

from typing import TYPE_CHECKING

from ...models.store import LanguageModel
from ..heads import HeadsConfig
from ..insight import Insight
from .shards import Corpus
from .templates import FOLDER

if TYPE_CHECKING:
    from .run import OccamRecipe


def card(
    model: LanguageModel, recipe: "OccamRecipe", config: HeadsConfig, insight: Insight, steps: int
) -> str:
    """`steps` is the number of places at which the decoder had a label."""
    corpus = recipe.corpus
    flags = {
        "FILE...": corpus.problems,
        "--calibrate FILE": recipe.calibration,
        f"--teacher {recipe.teacher}": recipe.teacher,
        f"--replies {corpus.own_examples}": corpus.own_examples != Corpus.own_examples,
    }
    return (
        (FOLDER / "card.md")
        .read_text(encoding="utf-8")
        .format(
            spec=model.spec,
            layers=", ".join(map(str, config.layers)),
            precision=str(model.network.dtype).removeprefix("torch."),
            config=config,
            recipe=recipe,
            steps=steps,
            people=len(corpus.problems),
            own=corpus.own_shards * corpus.own_examples,
            calibrated=len(recipe.calibration),
            start=f"the decoder of `{recipe.teacher}`" if recipe.teacher else "random weights",
            positions=insight.positions,
            scores="\n".join(f"| {name} | {score:.1%} |" for name, score in insight.scores.items()),
            flags="".join(f" {flag}" for flag, used in flags.items() if used),
        )
    )
