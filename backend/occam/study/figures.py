"""The stored OccamLLM scores, beside the paper's."""

from collections import defaultdict
from collections.abc import Mapping

import plotly.graph_objects as go

from ...sharing.palette import BASELINE, EDIT, FOCUS, MEASURE
from ...sharing.plots import shares, shares_figure
from ...studies.intervals import Proportion
from .scores import BARE, SetScore

SYSTEM_NAMES = {
    "plain": "Plain model",
    "occam": "OccamLLM",
    BARE: "Decoder trained on bare expressions",
}
GROUPS = {
    "arithmetic": "Is one operation right?",
    "word-problems": "Are the benchmarks' answers right?",
    "mgsm": "Does it hold in other languages?",
    "held-out": "Does it hold on wording that training never saw?",
}
PAPER = {"word-problems/multiarith_float": 0.982, "word-problems/math401": 0.85}
"""OccamLlama 8B, from a summary of the paper. It has 100% on every single operation."""
_MARKERS = {"plain": (BASELINE, "circle-open"), "occam": (FOCUS, "circle"), BARE: (EDIT, "diamond")}


def _points(system: str, measured: Mapping[str, Proportion]) -> go.Scatter:
    return shares(list(measured), list(measured.values()), SYSTEM_NAMES[system], *_MARKERS[system])


def _figure(traces: list[go.Scatter], question: str, x: str = "") -> go.Figure:
    traces = [trace for trace in traces if trace.x]
    return shares_figure(traces, question, x, "Right answers").update_xaxes(type="category")


def in_group(scores: list[SetScore], group: str) -> list[SetScore]:
    return [s for s in scores if s.name.startswith(f"{group}/") and s.right.cases]


def accuracy(scores: list[SetScore], group: str) -> go.Figure:
    chosen = in_group(scores, group)
    traces = [
        _points(system, {s.name.split("/")[1]: s.right for s in chosen if s.system == system})
        for system in _MARKERS
    ]
    paper = {
        s.name.split("/")[1]: 1.0 if group == "arithmetic" else PAPER.get(s.name) for s in chosen
    }
    if any(paper.values()):
        marker = {"color": MEASURE, "symbol": "star", "size": 9}
        style = {
            "name": "Paper, 8B model",
            "mode": "markers",
            "marker": marker,
            "offsetgroup": "paper",
        }
        traces.append(go.Scatter(x=list(paper), y=list(paper.values()), **style))
    return _figure(traces, GROUPS[group])


def pooled(parts: list[Proportion]) -> Proportion:
    return Proportion.of([case < share.successes for share in parts for case in range(share.cases)])


def by_digits(scores: list[SetScore]) -> go.Figure:
    traces = []
    for system in _MARKERS:
        parts = defaultdict(list)
        for score in in_group(scores, "arithmetic"):
            for digits, share in score.by_digits.items() if score.system == system else ():
                parts[digits].append(share)
        traces.append(
            _points(system, {str(digits): pooled(parts[digits]) for digits in sorted(parts)})
        )
    figure = _figure(traces, "Do long numbers matter?", "Digits of the largest operand")
    return figure.update_xaxes(categoryorder="category ascending")


def accuracy_reading(scores: list[SetScore], group: str) -> str:
    parts = {
        n: [s.right for s in in_group(scores, group) if s.system == k]
        for k, n in SYSTEM_NAMES.items()
    }
    totals = "; ".join(f"{name} {pooled(found)}" for name, found in parts.items() if found)
    return f"All together, with 95% intervals: {totals}."


def table(scores: list[SetScore]) -> list[dict[str, object]]:
    return [
        {
            "Set": s.name,
            "System": SYSTEM_NAMES[s.system],
            "Replies": s.replies,
            "Right": s.right.successes,
            "Errors of arithmetic": s.arithmetic_errors,
            "Other errors": s.right.cases - s.right.successes - s.arithmetic_errors,
            "Equations right": f"{s.equations.successes} of {s.equations.cases}",
            "Median relative error": s.median_relative_error,
            "Steps a reply": round(s.steps / s.replies, 1),
            "Calls": s.calls,
        }
        for s in scores
    ]
