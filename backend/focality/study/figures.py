"""The stored focality study: profiles with intervals, the LoRA run, and the table of claims."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from ...sharing.palette import BASELINE, EDIT, FAULT, FOCUS, MEASURE, TRUTH
from ...sharing.plots import legend_below, shares, shares_figure, titled
from ...studies.intervals import Mean
from ..figures.heatmaps import TYPE_NAMES
from ..interactions import TYPES
from .cases import ONE, TWO
from .claims import CLAIMS, Claim
from .findings import NOISE, STRONG, Findings, LoraFindings, Sweep

GROUP_NAMES = (*TYPE_NAMES, "Low-order", "High-order")
_LINES = ((FOCUS, "solid"), (FAULT, "longdash"), (MEASURE, "dashdot"), (TRUTH, "dash"))
_KIND_MARKERS = {ONE: (FOCUS, "circle"), TWO: (EDIT, "diamond")}
_VERDICTS = {1: "holds", 0: "unclear", -1: "opposite"}


def _band(
    x: Sequence[float], bands: np.ndarray, name: str, colour: str, dash: str
) -> list[go.Scatter]:
    mean, low, high = bands
    edge = {
        "x": x,
        "mode": "lines",
        "line_width": 0,
        "showlegend": False,
        "hoverinfo": "skip",
        "legendgroup": name,
    }
    return [
        go.Scatter(y=low, name=f"{name}, low", **edge),
        go.Scatter(
            y=high,
            name=f"{name}, high",
            fill="tonexty",
            fillcolor=f"rgba{(*hex_to_rgb(colour), 0.15)}",
            **edge,
        ),
        go.Scatter(
            x=x,
            y=mean,
            name=name,
            legendgroup=name,
            mode="lines",
            line={"color": colour, "dash": dash},
        ),
    ]


def _short(model: str) -> str:
    return model.removesuffix("-Instruct")


def profile(findings: Findings, kind: str, group: int, matched: bool) -> go.Figure:
    traces = []
    for index, sweep in enumerate(s for s in findings.sweeps if s.kind == kind):
        bands = (sweep.order_matched if matched else sweep.focality)[:, 1:, group]
        depth = (np.arange(bands.shape[1]) + 1) / bands.shape[1]
        style = (BASELINE, "dot") if sweep.model == NOISE else _LINES[index % len(_LINES)]
        traces += _band(depth.tolist(), bands, _short(sweep.model), *style)
    question = f"{GROUP_NAMES[group]} interactions: how strong, how deep?"
    figure = titled(
        go.Figure(traces),
        question,
        330,
        "Relative depth",
        "Order-matched focality" if matched else "Focality",
    )
    return legend_below(figure.update_xaxes(tickformat=".0%"))


def accuracy(findings: Findings) -> go.Figure:
    traces = []
    for kind, marker in _KIND_MARKERS.items():
        sweeps = [s for s in findings.sweeps if s.kind == kind and s.model != NOISE]
        traces.append(
            shares([_short(s.model) for s in sweeps], [s.accuracy for s in sweeps], kind, *marker)
        )
    return shares_figure(traces, "Which models can do the arithmetic?", "", "Right answers")


def _is_about(claim: Claim, sweep: Sweep, findings: Findings) -> bool:
    """A model's strength is its accuracy on one-operator prompts, or on these if it had none."""
    one = next((s for s in findings.sweeps if (s.model, s.kind) == (sweep.model, ONE)), sweep)
    strength = "strong" if one.accuracy.rate >= STRONG else "weak"
    return sweep.model != NOISE and claim.about in ("all", strength)


def _overall(signs: Sequence[int]) -> str:
    held = sum(sign > 0 for sign in signs)
    if held and held < len(signs):
        return f"holds in {held} of {len(signs)}"
    return "holds" if held else "does not hold" if signs else "no such model"


def claims_table(findings: Findings) -> list[dict[str, str]]:
    rows = []
    for claim in CLAIMS:
        sweeps = [sweep for sweep in findings.sweeps if sweep.kind == claim.kind]
        signs = {sweep.model: sweep.claims[claim.text].sign for sweep in sweeps}
        about = [signs[sweep.model] for sweep in sweeps if _is_about(claim, sweep, findings)]
        row = {
            "The paper's claim": claim.text,
            "About": f"{claim.about} models",
            "Here": _overall(about),
        }
        noise = signs.pop(NOISE, None)
        row["Noise alone gives it"] = (
            "not measured" if noise is None else "yes" if noise > 0 else "no"
        )
        rows.append(row | {_short(model): _VERDICTS[sign] for model, sign in signs.items()})
    return rows


def shuffle_table(findings: Findings, kind: str) -> list[dict[str, str]]:
    names = dict(zip(TYPES, TYPE_NAMES, strict=True))
    return [
        {"Model": _short(sweep.model)}
        | {
            names[name]: f"{test.observed}, p = {test.p:.3f}"
            for name, test in sweep.shuffles.items()
        }
        for sweep in findings.sweeps
        if sweep.kind == kind
    ]


def _stages(figure: go.Figure, lora: LoraFindings) -> go.Figure:
    middle = lora.checkpoints[len(lora.checkpoints) // 2].steps
    line = {"color": BASELINE, "dash": "dash"}
    return figure.add_vline(middle, line=line, annotation_text="two-operator training starts")


def lora_accuracy(lora: LoraFindings) -> go.Figure:
    steps = [point.steps for point in lora.checkpoints]
    traces = [
        shares(steps, [point.accuracy[kind] for point in lora.checkpoints], kind, *marker).update(
            mode="lines+markers"
        )
        for kind, marker in _KIND_MARKERS.items()
    ]
    figure = shares_figure(
        traces, f"What does {lora.model} learn?", "Training steps", "Right answers"
    )
    return _stages(figure.update_layout(scattermode="overlay"), lora)


def lora_reading(lora: LoraFindings) -> str:
    first, middle, last = (
        lora.checkpoints[at].accuracy for at in (0, len(lora.checkpoints) // 2, -1)
    )
    return (
        f"One operator: {first[ONE].rate:.0%}, then {middle[ONE].rate:.0%}, then {last[ONE].rate:.0%}. Two operators: "
        f"{middle[TWO].rate:.0%}, then {last[TWO].rate:.0%}. The paper has 3%, 84%, 25% and 2%, 70% on OPT-1.3B."
    )


def _bands(means: Sequence[Mean]) -> np.ndarray:
    return np.array([[found.mean, found.low, found.high] for found in means], float).T


def lora_focality(lora: LoraFindings, kind: str) -> go.Figure:
    steps, traces = [point.steps for point in lora.checkpoints], []
    styles = ((TRUTH, "dash"), (EDIT, "dashdot"), (FOCUS, "solid"), (BASELINE, "dot"))
    for group, name, style in zip(TYPES, TYPE_NAMES, styles, strict=True):
        traces += _band(
            steps, _bands([point.late[kind][group] for point in lora.checkpoints]), name, *style
        )
    figure = titled(
        go.Figure(traces), "Does its focality follow?", 360, "Training steps", "Late-layer focality"
    )
    return _stages(legend_below(figure), lora)


def lora_table(lora: LoraFindings) -> list[dict[str, str]]:
    return [
        {
            "The paper's claim": claim,
            "Here": _VERDICTS[margin.sign],
            "Change, as claimed": str(margin),
        }
        for claim, margin in lora.claims.items()
    ]
