"""Hidden states at labelled positions. The language model is frozen, so each is computed once."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import torch
from torch import Tensor

from ...runtime.models import LanguageModel
from ...runtime.numbers import read_numbers
from ..network import ROUTES, routes_giving
from ..prompting import frame, prompt_ids
from . import wording
from .examples import Example, Piece

_BATCH = 32
_NO_ROUTE = [False] * len(ROUTES)


@dataclass(frozen=True)
class _Labelled:
    ids: list[int]
    routes: dict[int, list[bool]]
    """By position: the routes that give the value due next. None is true if no value is due."""


def _labelled(model: LanguageModel, example: Example, rng: random.Random) -> _Labelled:
    chat = example.user_turn is not None
    ids = (
        prompt_ids(model, example.user_turn, True) if example.user_turn else frame(model, False)[0]
    )
    first = len(ids) - chat
    text = f"{example.user_turn}\n" if chat else ""
    due: dict[int, list[bool]] = {}
    unscored = set()
    for piece in example.pieces:
        ids = ids + model.tokenize(piece.text).input_ids
        text += piece.text
        if piece.due is not None:
            # The switch may fire before the space that opens a number, or after it.
            ends = range(len(ids) - 1 - piece.text.endswith(" "), len(ids))
            routes = routes_giving(piece.due, read_numbers(text))
            due |= dict.fromkeys(ends, routes) if any(routes) else {}
            unscored |= set(ends)
        elif piece.text.isspace() and len(ids) - 2 in due:
            unscored.add(len(ids) - 1)
    others = [position for position in range(first, len(ids)) if position not in unscored]
    tokens = [model.tokenizer.decode([token]) for token in ids]
    # The hard negatives are the places where some number, or the end of the prompt, could come.
    hard = [
        p for p in others if p >= len(ids) - 2 or not tokens[p].strip() or not tokens[p + 1].strip()
    ]
    kept = {*hard[-2:], *rng.sample(hard, min(len(hard), 1 + len(others) // 8))}
    kept |= set(rng.sample(others, min(len(others), 1 + len(others) // 8)))
    return _Labelled(ids, dict.fromkeys(kept, _NO_ROUTE) | due)


def _shared_length(rows: Sequence[list[int]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


@torch.inference_mode()
def _states(model: LanguageModel, batch: Sequence[_Labelled]) -> Tensor:
    """One row for each labelled position. The tokens that all rows open with run only once."""
    device, network = model.network.device, model.network.base_model
    earliest = min(min(item.routes, default=1) for item in batch)
    shared = min(_shared_length([item.ids for item in batch]), earliest)
    cache = network(torch.tensor([batch[0].ids[:shared]], device=device)).past_key_values
    cache.batch_repeat_interleave(len(batch))
    rest = [torch.tensor(item.ids[shared:], device=device) for item in batch]
    padded = torch.nn.utils.rnn.pad_sequence(rest, batch_first=True)
    layers = network(padded, past_key_values=cache, output_hidden_states=True).hidden_states
    rows, columns = zip(
        *((row, position - shared) for row, item in enumerate(batch) for position in item.routes),
        strict=True,
    )
    return torch.stack([layer[rows, columns] for layer in layers], dim=1).half().cpu()


def features(
    model: LanguageModel, examples: Sequence[Example], rng: random.Random
) -> dict[str, Tensor]:
    """`states` [position, layer, width], `routes` [position, route], and each one's `example`."""
    items = [_labelled(model, example, rng) for example in examples]
    states, order = [], []
    for chat in (False, True):
        alike = [i for i, example in enumerate(examples) if (example.user_turn is not None) == chat]
        alike.sort(key=lambda index: len(items[index].ids))
        for start in range(0, len(alike), _BATCH):
            states.append(_states(model, [items[i] for i in alike[start : start + _BATCH]]))
        order += alike
    return {
        "states": torch.cat(states),
        "routes": torch.tensor([routes for i in order for routes in items[i].routes.values()]),
        "example": torch.tensor([i for i in order for _ in items[i].routes]),
    }


@torch.inference_mode()
def small_talk(model: LanguageModel, template: str) -> list[Example]:
    """The model's own replies on everyday topics."""
    chat = bool(model.tokenizer.chat_template) and template.endswith((".", "?"))
    prompts = [template.format(topic=topic) for topic in wording.TOPICS]
    rows = [torch.tensor(prompt_ids(model, prompt, chat)) for prompt in prompts]
    pad = torch.nn.utils.rnn.pad_sequence
    ids = pad(rows, batch_first=True, padding_side="left").to(model.network.device)
    mask = pad([torch.ones_like(row) for row in rows], batch_first=True, padding_side="left")
    written = model.network.generate(
        ids, attention_mask=mask.to(ids.device), max_new_tokens=64, do_sample=False, pad_token_id=0
    )
    replies = model.tokenizer.batch_decode(written[:, ids.shape[1] :], skip_special_tokens=True)
    return [
        Example(template, (Piece(reply if chat else prompt + reply),), prompt if chat else None)
        for prompt, reply in zip(prompts, replies, strict=True)
    ]
