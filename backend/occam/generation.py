"""Greedy generation with a key-value cache, for one reply or a batch of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..models.catalogue import ModelSpec, model_spec, weight_stamps
from ..models.store import LanguageModel, language_models
from ..runtime.cache import cache_key, results
from ..runtime.work import Progress, Work
from .heads import Heads, load_heads, read_layers
from .reply import Reply
from .request import Generation, OccamRequest, heads_folder

_CHUNK = 256
"""The most tokens of a reply that one pass reads."""


class _Batch:
    """Replies that share passes. A row with fewer tokens to read is padded on the left."""

    def __init__(self, model: LanguageModel, replies: Sequence[Reply]) -> None:
        self.network, self.replies = model.network, list(replies)
        self._cache: Any = None
        self._mask = torch.zeros(len(replies), 0, dtype=torch.long, device=self.network.device)

    def _padded(self, rows: list[Tensor]) -> Tensor:
        return pad_sequence(rows, batch_first=True, padding_side="left").to(self.network.device)

    @torch.inference_mode()
    def advance(self) -> None:
        # After the prompts, rows read equally many tokens, so that no pass is mostly padding.
        counts = [len(reply.unread) for reply in self.replies]
        most = min(_CHUNK, max(counts) if self._cache is None else min(counts))
        rows = [torch.tensor(reply.unread[:most]) for reply in self.replies]
        ids = self._padded(rows)
        self._mask = torch.cat(
            [self._mask, self._padded([torch.ones_like(row) for row in rows])], 1
        )
        output = self.network(
            ids,
            attention_mask=self._mask,
            position_ids=(self._mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
            past_key_values=self._cache,
            use_cache=True,
            output_hidden_states=True,
            logits_to_keep=1,
        )
        self._cache = output.past_key_values
        found = zip(
            self.replies, rows, read_layers(output.hidden_states), output.logits, strict=True
        )
        for reply, row, states, logits in found:
            reply.observe(states[-len(row) :], logits[-1])
        going = [index for index, reply in enumerate(self.replies) if not reply.done]
        if going and len(going) < len(self.replies):
            self._cache.batch_select_indices(torch.tensor(going, device=ids.device))
            self._mask = self._mask[going]
        self.replies = [self.replies[index] for index in going]


def generate_batch(model: LanguageModel, replies: Sequence[Reply]) -> Work[list[Generation]]:
    batch = _Batch(model, replies)
    while batch.replies:
        batch.advance()
        yield Progress("Writing", replies[0].share_written, replies[0].result)
    return [reply.result for reply in replies]


@lru_cache(maxsize=4)
def _shared_heads(spec: ModelSpec, _stamps: object) -> Heads:
    """Read again when their files change."""
    return load_heads(spec)


def cached_generation(request: OccamRequest) -> Work[Generation]:
    spec = model_spec(request.model)
    stamps = weight_stamps(heads_folder(spec))
    heads = None if request.plain and not stamps else _shared_heads(spec, tuple(stamps))

    def reply(model: LanguageModel) -> Work[Generation]:
        (result,) = yield from generate_batch(
            model, [Reply(model, heads, request, not request.plain)]
        )
        return result

    def work(model: LanguageModel) -> Work[Generation]:
        key = cache_key(model.identity, stamps, request)
        return results().get_or_run(Generation, key, lambda: reply(model))

    return (yield from language_models.run(request.model, work))
