"""Hidden states at labelled positions. The language model is frozen, so each is computed once."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...models.store import LanguageModel
from ..heads import read_layers, viewed
from ..network import REACH, right_picks
from ..transcript import VIEWS, Transcript, View
from .examples import Example

_BATCH_TOKENS = 900


@dataclass
class _Labelled:
    ids: list[int]
    off: list[int] = field(default_factory=list)
    """Positions at which no value is due."""
    due: dict[int, tuple[list[View], np.ndarray, np.ndarray]] = field(default_factory=dict)
    """By position: what the decoder views, and the right choices and sources."""

    @cached_property
    def needed(self) -> list[View]:
        seen = {view for views, *_ in self.due.values() for view in views}
        return sorted({*((position,) for position in self.off), *seen})


def _labelled(model: LanguageModel, example: Example, rng: random.Random) -> _Labelled:
    chat = example.user_turn is not None
    transcript = Transcript(model, example.user_turn or "", chat)
    item, first = _Labelled(transcript.ids), len(transcript.ids) - chat
    unscored: set[int] = set()
    for piece in example.pieces:
        transcript.add_text(piece.text)
        last = len(item.ids) - 1
        if piece.due is not None:
            # The switch may fire before the space that opens a number, or after it.
            ends = range(last - piece.text.endswith(" "), last + 1)
            numbers = transcript.numbers()
            unscored.update(ends)
            if picks := right_picks(piece.due, numbers):
                item.due |= {end: (transcript.views(numbers, end), *picks) for end in ends}
        elif piece.text.isspace() and last - 1 in item.due:
            unscored.add(last)
    others = [position for position in range(first, len(item.ids)) if position not in unscored]
    blank = [not model.tokenizer.decode([token]).strip() for token in item.ids] + [True]
    # The hard negatives are the places where some number, or the end of the prompt, could come.
    hard = [position for position in others if blank[position] or blank[position + 1]]
    count = 1 + len(others) // 8
    sampled = (rng.sample(pool, min(len(pool), count)) for pool in (hard, others))
    item.off = sorted(set(hard[-2:]).union(*sampled))
    return item


def _shared_length(rows: Sequence[list[int]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


@torch.inference_mode()
def _states(model: LanguageModel, batch: Sequence[_Labelled]) -> Tensor:
    """One row for each needed view. The tokens that all rows open with run only once."""
    device, network = model.network.device, model.network.base_model
    shared = min(
        _shared_length([item.ids for item in batch]), *(item.needed[0][0] for item in batch)
    )
    cache = network(torch.tensor([batch[0].ids[:shared]], device=device)).past_key_values
    cache.batch_repeat_interleave(len(batch))
    rest = pad_sequence([torch.tensor(item.ids[shared:]) for item in batch], batch_first=True)
    hidden = network(
        rest.to(device), past_key_values=cache, output_hidden_states=True
    ).hidden_states
    return torch.cat(
        [
            viewed(row.unbind(), [[position - shared for position in view] for view in item.needed])
            for row, item in zip(read_layers(hidden), batch, strict=True)
        ]
    )


def features(
    model: LanguageModel, examples: Sequence[Example], rng: random.Random
) -> dict[str, Tensor]:
    """`states` [row, layer, width]; the rows that are `off`; and for each step that is `due`, its
    rows [view], its `anchors` [number, view] as rows or -1, its right `choices` and `sources`, and
    if it is `bare`."""
    items = [(example, _labelled(model, example, rng)) for example in examples]
    items = [(example, item) for example, item in items if item.needed]
    items.sort(key=lambda pair: (pair[0].user_turn is not None, len(pair[1].ids)))
    batches: list[list[_Labelled]] = []
    columns: dict[str, list[object]] = {
        name: [] for name in ("off", "due", "anchors", "choices", "sources", "bare")
    }
    rows = 0
    for example, item in items:
        if (
            not batches
            or len(item.ids) * len(batches[-1]) > _BATCH_TOKENS
            or batches[-1][0].ids[0] != item.ids[0]
        ):
            batches.append([])
        batches[-1].append(item)
        row = {view: rows + index for index, view in enumerate(item.needed)}
        rows += len(row)
        columns["off"] += [row[position,] for position in item.off]
        for views, choices, sources in item.due.values():
            padded = np.full((1 + REACH, VIEWS), -1)
            padded.flat[: len(views)] = [row[view] for view in views]
            values = (padded[0], padded[1:], choices, sources, example.bare)
            for name, value in zip(list(columns)[1:], values, strict=True):
                columns[name].append(value)
    found = {name: torch.from_numpy(np.array(values)) for name, values in columns.items() if values}
    return found | {"states": torch.cat([_states(model, batch) for batch in batches])}
