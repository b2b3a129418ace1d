"""The focality pass against plain batching, and how it grows with the number of variables."""

import math
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import psutil
import torch

from ..focality.interactions import interactions
from ..focality.masking import Game, game_for
from ..focality.measuring import measure
from ..focality.states import blocks, plain_states
from ..focality.variables import read_prompt
from ..runtime.models import LanguageModel
from ..runtime.work import finish
from .timing import Race, default_model, raced, timed

_PROMPTS = {
    "How much is 2 plus 4? Answer is ": 3,
    "Please tell me how much is 12 plus 45? The answer is ": 1,
}
"""With how many rounds each is raced."""
_BATCH = 64
_FILLER = "Now dear friend do please tell me how much is"
_TOLERANCE = 1e-4


def _batched_values(model: LanguageModel, game: Game) -> np.ndarray:
    whole = plain_states(model.network, [game.masked(game.whole)]).cpu().double()
    values = []
    for subsets in np.array_split(range(game.whole + 1), math.ceil((game.whole + 1) / _BATCH)):
        states = plain_states(model.network, [game.masked(int(subset)) for subset in subsets])
        values.append(torch.cosine_similarity(states.cpu().double(), whole, dim=-1)[..., 0])
    return torch.cat(values).T.numpy()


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


def _matrix_rate(model: LanguageModel) -> float:
    """Operations a second, multiplying by one of the model's own largest matrices."""
    weight = max(blocks(model.network)[0].parameters(), key=torch.numel)
    rows = weight.new_ones(1024, weight.shape[1])
    seconds = min(timed(lambda: (rows @ weight.T)[0, 0].item())[0] for _ in range(50))
    return 2 * len(rows) * weight.numel() / seconds


def _races(model: LanguageModel, text: str, rounds: int) -> Iterator[Race]:
    game = game_for(model, read_prompt(text))
    ours, theirs, values, expected = raced(
        lambda: finish(measure(model.network, game)).values("cosine"),
        lambda: _batched_values(model, game),
        rounds,
    )
    transform, effects = timed(lambda: interactions(values))
    work, agree = (
        f"Focality of {game.variables} variables",
        np.abs(effects - interactions(expected)).max() < _TOLERANCE,
    )
    rate = 2 * game.tree_nodes * sum(w.numel() for w in blocks(model.network).parameters()) / ours
    note = (
        f"{rate / 1e9:.0f} GFLOP/s, {rate / _matrix_rate(model):.0%} of the matrix-multiply rate."
    )
    yield Race(work, "plain batches", ours + transform, theirs + transform, agree, note)
    if game.variables <= 8 and find_spec("shapiq"):
        seconds, exact = timed(lambda: _by_shapiq(expected))
        agree = np.abs(effects - exact).max() < _TOLERANCE
        yield Race(work, "plain batches and shapiq", ours + transform, theirs + seconds, agree)


def against_batching() -> Iterator[Race]:
    model = default_model()
    for text, rounds in _PROMPTS.items():
        yield from _races(model, text, rounds)


def growth() -> Iterator[str]:
    model, process = default_model(), psutil.Process()
    for count in range(6, 15, 2):
        words = _FILLER.split()[::-1][: count - 4][::-1]
        game, held = game_for(model, read_prompt(" ".join(words) + " 2 plus 4? Answer:")), [0]

        def run(game: Game = game, held: list[int] = held) -> None:
            finish(measure(model.network, game), lambda _: held.append(process.memory_info().rss))

        seconds, _ = timed(run)
        yield (
            f"Focality of {game.variables} variables: {seconds:.3g} s, "
            f"{1000 * seconds / 2**game.variables:.1f} ms a subset, {max(held) / 1e9:.2f} GB resident."
        )
