"""Focality's part of `import cutaway`."""

import math
from collections.abc import Iterable

from .. import focality
from ..runtime.blocking import taking_fields_of, wait_for
from ..runtime.errors import InputError
from ..runtime.indices import index_in
from .measurement import MaskedRun, Patterns
from .request import Analysis, FocalityRequest

__all__ = ["Analysis", "FocalityRequest", "analyse", "attention_patterns", "run_masked"]


@taking_fields_of(FocalityRequest)
def analyse(request: FocalityRequest) -> Analysis:
    """Measure the interactions between a prompt's words, at every layer of a language model.

        analysis = cutaway.analyse("12 + 30 = ", model="gpt2", metric="mse")

    The arguments are the fields of `FocalityRequest`. `model` is a hub name, a folder, or what
    `wrap` returned. A prompt may have up to 16 variables (words that are masked in turn), and each
    one more doubles the work. The app's time limit does not apply.
    """
    return wait_for(focality.analyse(request, limit=math.inf))


def run_masked(analysis: Analysis, keep: Iterable[int]) -> MaskedRun:
    """Run the prompt once with only the variables in `keep` present, counting them from 0."""
    count = len(analysis.prompt.variables)
    subset = sum({1 << index_in("A variable", variable, count) for variable in keep})
    return wait_for(focality.run_masked(analysis, subset))


def attention_patterns(analysis: Analysis, layer: int) -> Patterns:
    """Each head's attention on the whole prompt, in the block that writes `layer` (1 is the first)."""
    return wait_for(focality.attend(analysis, _block_of(analysis, layer)))


def _block_of(analysis: Analysis, layer: int) -> int:
    if not (layer := index_in("layer", layer, len(analysis.values))):
        raise InputError("Layer 0 is the embedding, which has no attention. Start from layer 1.")
    return layer - 1
