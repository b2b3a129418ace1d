"""The stored maze study, one figure for each experiment."""

import plotly.graph_objects as go

from ...sharing.palette import BASELINE, EDIT, FOCUS, MEASURE, TRUTH
from ...sharing.plots import shares, shares_figure
from ..request import METHODS
from .scores import Experiment, Study

QUESTIONS: dict[Experiment, str] = {
    "solving": "How often is the path exactly right?",
    "one edit": "Does the path follow one edit?",
    "move": "Does a passage move when two latents are swapped?",
    "equal length": "Is adding easier than removing, from 36 edges each?",
    "several edits": "Do edits work several at a time?",
    "irrelevant": "Does an irrelevant edit leave the path alone?",
    "length": "What happens past the 40 edges seen in training?",
}
METHOD_NAMES: dict[str, str] = {
    "none": "No edit",
    "irrelevant": "Irrelevant edge",
    "swap": "Two latents swapped",
    "off": "One latent off",
}
METHOD_NAMES.update(METHODS.items())
_MARKERS = {
    "features": (FOCUS, "circle"),
    "swap": (FOCUS, "star"),
    "off": (EDIT, "star-open"),
    "patch": (MEASURE, "cross"),
    "token": (TRUTH, "square"),
    "probe": (MEASURE, "diamond"),
    "overlay": (EDIT, "triangle-up"),
    "random": (BASELINE, "x"),
    "irrelevant": (BASELINE, "triangle-down"),
    "none": (BASELINE, "circle-open"),
}


def experiment(study: Study, name: Experiment) -> go.Figure:
    traces = []
    for method, marker in _MARKERS.items():
        found = (s for s in study.scores if (s.experiment, s.method) == (name, method))
        if scores := sorted(found, key=lambda s: s.model):
            x = [
                [s.model.title() for s in scores],
                [s.condition.replace(", ", "<br>") for s in scores],
            ]
            traces.append(shares(x, scores, METHOD_NAMES[method], *marker))
    measure = "Same path" if name == "irrelevant" else "Shortest path"
    return shares_figure(traces, QUESTIONS[name], "", measure)


def experiment_reading(study: Study, name: Experiment) -> str:
    method = {"solving": "none", "move": "swap"}.get(name, "features")
    scores = [s for s in study.scores if (s.experiment, s.method) == (name, method)]
    worst, best = (
        f"{s.rate:.0%} ({s.model.title()}, {s.condition})"
        for s in (min(scores, key=lambda s: s.rate), max(scores, key=lambda s: s.rate))
    )
    return f"Higher is better. {METHOD_NAMES[method]}: from {worst} to {best}."
