"""Answering sets of questions in batches. Each batch is saved, so a stopped study resumes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ...runtime.catalogue import model_spec, weight_stamps
from ...runtime.models import LanguageModel, language_models
from ...runtime.tasks import Runner, Task
from ...runtime.work import Work
from ..generation import generate_batch
from ..heads import load_heads
from ..reply import Reply
from ..request import Generation, OccamRequest, heads_folder
from .scores import BARE, SYSTEMS, Outcome, Question, SetScore, score_set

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


@dataclass(frozen=True)
class _Outcomes:
    outcomes: tuple[Outcome, ...]


def _answered(system: str, requests: Sequence[OccamRequest]) -> Work[_Outcomes]:
    def work(model: LanguageModel) -> Work[list[Generation]]:
        heads = None if system == "plain" else load_heads(model.spec, system == BARE)
        replies = [
            (Reply if r.chat else _ShortReply)(model, heads, r, explain=False) for r in requests
        ]
        return generate_batch(model, replies)

    found = yield from language_models.run(requests[0].model, work)
    return _Outcomes(
        tuple(Outcome(g.reply, len(g.steps), sum(bool(s.call) for s in g.steps)) for g in found)
    )


def _batches(questions: Sequence[Question]) -> Iterator[list[Question]]:
    """Of like length, so that little of a pass is padding."""
    ordered = sorted(questions, key=lambda q: (q.chat, len(q.text.encode()), q.text))
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))


def study_occam(
    model: str, sets: Mapping[str, Sequence[Question]], method: Method, runner: Runner
) -> Work[list[SetScore]]:
    spec = model_spec(model)
    stamps = weight_stamps(heads_folder(spec))
    parts = [
        (name, system, batch)
        for name in sets
        for system in method.systems
        for batch in _batches(sets[name])
    ]

    def task(name: str, system: str, batch: list[Question]) -> Task[_Outcomes]:
        requests = [
            OccamRequest(
                q.text,
                spec.name,
                q.chat,
                system == "plain",
                method.max_tokens if q.chat else _RAW_TOKENS,
            )
            for q in batch
        ]
        determinants = spec.identity, system, system != "plain" and stamps, requests
        return Task(f"{name}, {system}", determinants, partial(_answered, system, requests))

    found = yield from runner.results(_Outcomes, [task(*part) for part in parts])
    results: dict[tuple[str, str], list[tuple[Question, Outcome]]] = defaultdict(list)
    for (name, system, batch), answered in zip(parts, found, strict=True):
        results[name, system] += zip(batch, answered.outcomes, strict=True)
    return [
        score_set(name, spec.name, system, method.tolerance, pairs)
        for (name, system), pairs in results.items()
    ]
