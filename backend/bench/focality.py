"""The focality pass against plain batching, and how it grows with the number of variables."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import psutil
import torch

from ..focality.interactions import interactions
from ..focality.masked_passes import measure
from ..focality.masking import Game, game_for
from ..focality.states import blocks, plain_states
from ..focality.variables import read_prompt
from ..models.kernels import fastest_on_cpu, kernels_for
from ..models.store import LanguageModel
from ..runtime.work import finish
from .timing import Race, default_model, raced, timed, typical

_ROUNDS = {
    "How much is 2 plus 4? Answer is ": 5,
    "Please tell me how much is 12 plus 45? The answer is ": 1,
}
_BATCH = 64
_TOLERANCE = 1e-4
"""The largest accepted gap in an interaction, up to 8 variables. Past that it grows with rounding."""
_LEAD_IN = "Now my dear friend do please tell me how much is"
_SUM = "2 plus 4? Answer:"


def batched_values(model: LanguageModel, game: Game) -> np.ndarray:
    """The baseline: cosine values [layer, subset] from plain batches of masked prompts.

    The subsets count down, so that the whole prompt is in the first batch.
    """
    prompts = [game.masked(subset) for subset in range(game.whole, -1, -1)]
    values, whole = [], None
    for start in range(0, len(prompts), _BATCH):
        states = (
            plain_states(model.network, prompts[start : start + _BATCH])[:, :, 0].cpu().double()
        )
        whole = states[:1] if whole is None else whole
        values.append(torch.cosine_similarity(states, whole, dim=-1))
    return torch.cat(values).flip(0).T.numpy()


def _by_shapiq(values: np.ndarray) -> np.ndarray:
    import shapiq

    count = values.shape[1].bit_length() - 1
    members = [tuple(i for i in range(count) if subset >> i & 1) for subset in range(2**count)]

    def transform(layer: np.ndarray) -> list[float]:
        computer = shapiq.ExactComputer(
            n_players=count,
            game=lambda present: layer[np.atleast_2d(present) @ (1 << np.arange(count))],
        )
        exact = computer("Moebius", order=count)
        return [exact[subset] for subset in members]

    return np.array([transform(layer) for layer in values])


def _matmul_flops_per_second(model: LanguageModel) -> float:
    """This machine's peak rate, from multiplying the model's own matrices by 1,024 rows."""
    weights = [w.float() for w in blocks(model.network)[:4].parameters() if w.ndim == 2]
    rows = {w.shape[1]: w.new_ones(1024, w.shape[1]) for w in weights}

    def multiply() -> float:
        products = [kernels_for(rows[w.shape[1]]).linear(rows[w.shape[1]], w) for w in weights]
        return products[-1][0, 0].item()  # Waits for a GPU.

    seconds = typical([timed(multiply) for _ in range(15)]).seconds
    return 2 * 1024 * sum(weight.numel() for weight in weights) / seconds


def _tree_flops(model: LanguageModel, game: Game) -> float:
    """The fewest operations that the prefix tree needs. Its last block runs on the leaves alone."""
    *earlier, last = (sum(w.numel() for w in b.parameters()) for b in blocks(model.network))
    return 2 * (game.tree_nodes * sum(earlier) + 2**game.variables * last)


def races(model: LanguageModel, text: str, rounds: int) -> Iterator[Race]:
    """Time the analysis of `text` against plain batches, and against shapiq where it is installed."""
    game = game_for(model, read_prompt(text))
    work = f"Focality of {game.variables} variables"
    ours, theirs = raced(
        lambda: finish(measure(model.network, game)).values("cosine"),
        lambda: batched_values(model, game),
        rounds,
    )
    rate = _tree_flops(model, game) / ours.seconds
    share = rate / _matmul_flops_per_second(model)
    effects = timed(lambda: interactions(ours.result))
    seconds = ours.seconds + effects.seconds
    gap = np.abs(effects.result - interactions(theirs.result)).max()
    note = f"They differ by {gap:.1e}. {rate / 1e9:.0f} GFLOP/s: {share:.0%} of the matrix rate."
    note += f" Products by {fastest_on_cpu(torch.get_num_threads()).name}." * (
        model.network.device.type == "cpu"
    )
    baseline_seconds = theirs.seconds + effects.seconds
    agree = gap < _TOLERANCE * 2 ** (max(game.variables - 8, 0) / 2)
    yield Race(work, "plain batches", seconds, baseline_seconds, agree, note)
    if game.variables <= 8 and find_spec("shapiq"):
        _by_shapiq(theirs.result[:1])  # Its import is not timed.
        exact = timed(lambda: _by_shapiq(theirs.result))
        agree = np.abs(effects.result - exact.result).max() < _TOLERANCE
        yield Race(work, "plain batches and shapiq", seconds, theirs.seconds + exact.seconds, agree)


def against_batching() -> Iterator[Race]:
    """Time prompts of 8 and 12 variables on the default model."""
    model = default_model()
    for text, rounds in _ROUNDS.items():
        yield from races(model, text, rounds)


def _cost(model: LanguageModel, game: Game) -> str:
    process, held = psutil.Process(), list[int]()
    work = measure(model.network, game)
    seconds = timed(lambda: finish(work, lambda _: held.append(process.memory_info().rss))).seconds
    return (
        f"Focality of {game.variables} variables: {seconds:.3g} s, "
        f"{1000 * seconds / 2**game.variables:.1f} ms a subset, {max(held) / 1e9:.2f} GB resident."
    )


def growth() -> Iterator[str]:
    """Time and peak memory as more words are put before the same sum."""
    model = default_model()
    for count in range(6, 15, 2):
        text = " ".join([*_LEAD_IN.split()[4 - count :], _SUM])
        yield _cost(model, game_for(model, read_prompt(text)))
