"""One focality analysis on a shared model: its cost, its cache, and the runs that follow it up."""

import logging
import math
from dataclasses import replace
from functools import partial

import torch

from ..models.store import LanguageModel
from ..models.waits import pass_seconds
from ..runtime.cache import cache_key, results
from ..runtime.errors import CostlyError, InputError
from ..runtime.settings import settings
from ..runtime.work import Progress, Work, at_once, reported
from .masked_passes import TreeFailedError, masked_run, measure
from .masking import Game, game_for, mask_token, prompt_tokens
from .measurement import MaskedRun, Measurement, Patterns
from .request import Analysis, FocalityRequest, Proposal
from .states import attention_patterns, blocks
from .tree import CHUNK_NODES, NoTreeError
from .variables import TooLargeError, read_prompt, roles_that_fit

_ANSWER_TOKENS = 12
_FEWEST_PROPOSED = 3
_PROPOSED_SECONDS = 40


def _expected_seconds(model: LanguageModel, game: Game, tree: bool = True) -> float:
    length, device = len(game.tokens), model.network.device.type
    passes = game.tree_nodes * (1 + 2 * length / CHUNK_NODES) if tree else (game.whole + 1) * length
    weights = sum(weight.numel() for weight in blocks(model.network).parameters())
    return pass_seconds(passes, weights, device, torch.get_num_threads())


def _check_cost(seconds: float, ask_above: float, limit: float) -> None:
    if seconds > limit:
        raise TooLargeError(
            f"This analysis would take about {seconds:,.0f} seconds; the limit here is "
            f"{limit:,.0f}. Freeze some words, shorten the text after the variables, or choose a "
            "smaller model."
        )
    if seconds > ask_above:
        raise CostlyError(f"This analysis will take about {seconds:.0f} seconds.")


def _greedy_answer(model: LanguageModel, ids: list[int]) -> Work[str]:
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
        if "\n" in text or written[-1] in model.end_ids:
            break
    return text.partition("\n")[0].strip()


def _measured(
    model: LanguageModel, game: Game, ask_above: float, limit: float, tree: bool = True
) -> Work[Measurement]:
    _check_cost(seconds := _expected_seconds(model, game, tree), ask_above, limit)
    answer = yield from _greedy_answer(model, game.masked(game.whole))

    def timed(progress: Progress) -> Progress:
        so_far = progress.partial and replace(progress.partial, answer=answer)
        left = seconds * (1 - (progress.fraction or 0))
        text = f"{progress.text}: about {left + 0.5:.0f} s left"
        return Progress(text, progress.fraction, so_far)

    try:
        found = yield from reported(measure(model.network, game, tree), timed)
    except TreeFailedError:
        raise
    except NoTreeError:
        _check_cost(seconds := _expected_seconds(model, game, tree=False), ask_above, limit)
        found = yield from reported(measure(model.network, game, tree=False), timed)
    return replace(found, answer=answer)


def analysis_of(
    model: LanguageModel, request: FocalityRequest, ask_above: float = math.inf, limit: float = 0
) -> Work[Analysis]:
    """Analyse `request` on a loaded model, or find the result in the cache.

    A run expected to take over `limit` seconds is refused. By default that is the host's limit.
    """
    prompt = read_prompt(request.prompt, request.roles)
    limit = limit or settings().focality_seconds
    tokens, mask = prompt_tokens(model, prompt), mask_token(model, request.mask)
    game = Game(tokens, mask.id, len(prompt.variables))
    holding = partial(Analysis, request, prompt, tokens, mask)

    def so_far(progress: Progress) -> Progress:
        return replace(progress, partial=progress.partial and holding(progress.partial))

    work = results().get_or_run(
        Measurement,
        cache_key(model.identity, game),
        lambda: _measured(model, game, ask_above, limit),
    )
    try:
        return holding((yield from reported(work, so_far)))
    except TreeFailedError as error:
        # The fault may pass, so this result, which lacks the heads, stays out of the cache.
        logging.getLogger(__name__).warning(
            "The fast pass failed on %s (%r), so it runs plainly and single heads are not measured.",
            model.spec.label,
            error.__cause__,
        )
    return holding((yield from reported(_measured(model, game, ask_above, limit, False), so_far)))


def proposal_for(model: LanguageModel, request: FocalityRequest, most: int) -> Work[Proposal]:
    """Freeze words until the run takes a comfortable time. The arithmetic is frozen last."""
    limit = settings().focality_seconds
    for count in range(most, _FEWEST_PROPOSED - 1, -1):
        roles = roles_that_fit(request.prompt, count, request.roles)
        prompt = read_prompt(request.prompt, roles)
        seconds = _expected_seconds(model, game_for(model, prompt, request.mask))
        comfortable = min(_PROPOSED_SECONDS, limit) if "background" in prompt.roles else limit
        if seconds <= comfortable:
            return at_once(Proposal(replace(request, roles=roles), prompt, seconds))
    raise InputError("Even three variables would take too long here. Shorten the prompt.")


def masked_run_of(model: LanguageModel, analysis: Analysis, subset: int) -> Work[MaskedRun]:
    """Run the prompt plainly, with only the variables of `subset` present."""
    game = Game(analysis.tokens, analysis.mask.id, len(analysis.prompt.variables))
    if not 0 <= subset <= game.whole:
        raise InputError(f"The subset is {subset}; it must be from 0 to {game.whole}.")
    return at_once(masked_run(model.network, game, subset))


def patterns_of(model: LanguageModel, analysis: Analysis, block: int) -> Work[Patterns]:
    """One block's attention patterns on the whole prompt."""
    if block not in range(depth := len(blocks(model.network))):
        raise InputError(f"There is no block {block}. This model has {depth}, counted from 0.")
    ids = [token.id for token in analysis.tokens]
    return at_once(Patterns(attention_patterns(model.network, ids, block).cpu().numpy()))
