"""One focality analysis: measure every masked prompt once, and keep what the metrics need."""

import math

import numpy as np
import torch

from ..runtime.cache import cache_key, results
from ..runtime.errors import CostlyError, InputError
from ..runtime.models import LanguageModel, language_models
from ..runtime.settings import settings
from ..runtime.work import Progress, Work
from .masking import Game, mask_token, prompt_tokens
from .request import Analysis, FocalityRequest, Measurement
from .states import CHUNK_NODES, chunks, plain_states, takes_tree, tree_states
from .variables import Prompt

_ANSWER_TOKENS = 12
_SPEED = {"cpu": 5e10, "mps": 3e11, "cuda": 2e12}
"""Token passes × parameters in a second: measured on two CPU cores, and a guess for GPUs."""


def _check_cost(model: LanguageModel, passes: float, ask_above: float) -> None:
    seconds = passes * model.network.num_parameters() / _SPEED[model.network.device.type]
    if seconds > settings().focality_seconds:
        raise InputError(
            f"This analysis would take about {seconds:,.0f} seconds; the limit here is "
            f"{settings().focality_seconds:,.0f}. Freeze some words, shorten the text after the "
            "variables, or choose a smaller model."
        )
    if seconds > ask_above:
        raise CostlyError(f"This analysis will take about {seconds:.0f} seconds.")


def _answer(model: LanguageModel, ids: list[int]) -> Work[str]:
    """The greedy continuation, up to the end of its first line."""
    written: list[int] = []
    cache, text = None, ""
    for _ in range(min(_ANSWER_TOKENS, model.context - len(ids))):
        yield Progress("Asking for the model's answer")
        with torch.inference_mode():
            fed = torch.tensor([written[-1:] or ids], device=model.network.device)
            output = model.network(fed, past_key_values=cache, use_cache=True, logits_to_keep=1)
        cache = output.past_key_values
        written.append(int(output.logits[0, -1].argmax()))
        text = model.tokenizer.decode(written, skip_special_tokens=True).lstrip()
        if "\n" in text or written[-1] == model.tokenizer.eos_token_id:
            break
    return text.partition("\n")[0].strip()


def measure(model: LanguageModel, game: Game, ask_above: float = math.inf) -> Work[Measurement]:
    network, length = model.network, len(game.tokens)
    _check_cost(model, game.tree_nodes * (1 + length / CHUNK_NODES), ask_above)
    if not (tree := takes_tree(network, game)):
        _check_cost(model, (game.whole + 1) * length, ask_above)
    whole = plain_states(network, game.masked(game.whole)).double()
    squared_norm, squared_distance = np.zeros((2, whole.shape[1], game.whole + 1))
    done = 0
    for chunk in chunks(game, CHUNK_NODES if tree else 0):
        yield Progress(f"Running {game.whole + 1:,} masked prompts", done / (game.whole + 1))
        states = (
            tree_states(network, chunk)
            if tree
            else plain_states(network, game.masked(chunk.subsets[0]))
        )
        squared_norm[:, chunk.subsets] = states.double().pow(2).sum(-1).T
        squared_distance[:, chunk.subsets] = (states - whole).pow(2).sum(-1).T
        done += len(chunk.subsets)
    squared_norm[:, -1], squared_distance[:, -1] = whole[0].pow(2).sum(-1), 0
    answer = yield from _answer(model, game.masked(game.whole))
    return Measurement(squared_norm, squared_distance, whole.shape[2], answer, network.device.type)


def cached_analysis(request: FocalityRequest, prompt: Prompt, ask_above: float) -> Work[Analysis]:
    def work(model: LanguageModel) -> Work[Analysis]:
        tokens, mask = prompt_tokens(model, prompt), mask_token(model, request.mask)
        game = Game(tokens, mask.id, len(prompt.variables))
        key = cache_key(model.identity, game)
        measurement = yield from results().get_or_run(
            Measurement, key, lambda: measure(model, game, ask_above)
        )
        return Analysis(request, prompt, tokens, mask, measurement)

    return language_models.run(request.model, work)
