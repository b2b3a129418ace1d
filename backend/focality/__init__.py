"""Focality: Harsanyi interactions between the words of a prompt (Wen et al., 2025)."""

import math

from ..runtime.startup import start_torch
from ..runtime.work import Work
from .request import Analysis, FocalityRequest
from .variables import MOST_VARIABLES, read_prompt

__all__ = ["Analysis", "FocalityRequest", "analyse"]


def analyse(
    request: FocalityRequest, most_variables: int = MOST_VARIABLES, ask_above: float = math.inf
) -> Work[Analysis]:
    """Exact interactions at every layer.

    Raises CostlyError instead of starting a run expected to take over `ask_above` seconds.
    """
    prompt = read_prompt(request.prompt, request.roles, most_variables)
    yield from start_torch()
    from .analysis import cached_analysis

    return (yield from cached_analysis(request, prompt, ask_above))
