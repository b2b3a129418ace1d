"""Answering sets of questions in batches. Each batch is saved, so a stopped study resumes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...runtime.cache import ResultCache, cache_key
from ...runtime.models import LanguageModel
from ...runtime.work import Progress, Work
from ..generation import generate_batch, heads_fingerprint
from ..heads import Heads, load_heads
from ..reply import Reply
from ..request import OccamRequest
from .scores import SYSTEMS, Outcome, Question, SetScore, score_set

_BATCH = 50
_RAW_TOKENS = 24
_NUMBER_ENDED = re.compile(r"\d(?:[^\d.,e]|[.,e][^\d+-])")


@dataclass(frozen=True)
class Method:
    systems: Sequence[str] = SYSTEMS
    max_tokens: int = 160
    """For a chat reply."""
    tolerance: float = 1e-5


class _ShortReply(Reply):
    """Raw text is scored by its first number, so nothing after that is generated."""

    @property
    def share_written(self) -> float:
        steps = self.result.steps
        answered = (steps and steps[-1].computed) or _NUMBER_ENDED.search(self.result.reply)
        return 1 if answered else super().share_written


def _outcomes(
    model: LanguageModel,
    heads: Heads | None,
    questions: Sequence[Question],
    method: Method,
    saved: ResultCache,
    label: str,
) -> Work[list[Outcome]]:
    requests = [
        OccamRequest(
            q.text,
            model.spec.name,
            q.chat,
            heads is None,
            method.max_tokens if q.chat else _RAW_TOKENS,
        )
        for q in questions
    ]
    fingerprint = heads_fingerprint(heads)
    keys = {request: cache_key(model.identity, fingerprint, request) for request in requests}
    found = {
        request: outcome for request, key in keys.items() if (outcome := saved.get(Outcome, key))
    }
    missing = sorted(
        keys.keys() - found.keys(), key=lambda r: (r.chat, len(r.prompt.encode()), r.prompt)
    )
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        replies = [
            (Reply if r.chat else _ShortReply)(model, heads, r, explain=False) for r in batch
        ]
        for _ in generate_batch(model, replies):
            yield Progress(label, len(found) / len(keys))
        for reply in replies:
            steps = reply.result.steps
            found[reply.request] = Outcome(
                reply.result.reply, len(steps), sum(bool(s.call) for s in steps)
            )
            saved.put(keys[reply.request], found[reply.request])
    return [found[request] for request in requests]


def study_occam(
    model: LanguageModel, sets: Mapping[str, Sequence[Question]], method: Method, checkpoints: Path
) -> Work[list[SetScore]]:
    saved, scores = ResultCache(checkpoints / "study", 0, float("inf")), []
    heads = load_heads(model.spec) if "occam" in method.systems else None
    for name, questions in sets.items():
        for system in method.systems:
            used, label = heads if system == "occam" else None, f"{name}, {system}"
            outcomes = yield from _outcomes(model, used, questions, method, saved, label)
            results = list(zip(questions, outcomes, strict=True))
            scores.append(score_set(name, model.spec.name, system, method.tolerance, results))
    return scores
