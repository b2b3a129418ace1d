"""The reply coloured by the switch, and OccamNet as it stood at one step."""

from collections.abc import Sequence

import plotly.graph_objects as go

from ..runtime.palette import BASELINE, FOCUS, MEASURE
from ..runtime.plots import chip, chips, titled
from .network import INPUTS, Call, Route, argument_weight, in_slots, likeliest_calls, output_weight
from .primitives import PRIMITIVES, written
from .request import THRESHOLD, Generation, Step

Point = tuple[float, float]

_RANKED = 4
_MIDDLE = (len(PRIMITIVES) - 1) / 2
_OUTPUT = (2.0, _MIDDLE)


def _short(text: str, most: int = 22) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def reply_html(generation: Generation, selected: int | None = None) -> str:
    """With `selected`, each step can be clicked."""
    parts = [
        chip(
            generation.request.prompt + "\n" * generation.request.chat,
            BASELINE,
            0,
            "The prompt",
            'class="given"',
        )
    ]
    for index, step in enumerate(generation.steps):
        kind = "computed" if step.computed else "undefined" if step.call else "token"
        attributes = f'class="{kind}"'
        if selected is not None:
            pressed = "true" if index == selected else "false"
            attributes += (
                f' data-pick="{index}" role="button" tabindex="-1" aria-pressed="{pressed}"'
            )
        title = f"Switch {step.switch or 0:.1%}"
        parts.append(chip(step.text or "·", FOCUS, step.switch or 0, title, attributes))
    return chips(parts, "reply")


def step_reading(step: Step) -> str:
    switch = f"The switch stood at {step.switch or 0:.1%}"
    if step.call is None:
        why = f", below {THRESHOLD:.0%}" if (step.switch or 0) < THRESHOLD else " but was held off"
        return f"{switch}{why}, so the model wrote its own token. OccamNet's pick went unused."
    if step.computed:
        return (
            f"{switch}, so OccamNet wrote {_short(step.call.expression, 60)} = {_short(step.call.text, 40)} "
            f"in one step. The model alone would have gone on with {step.own_token!r}."
        )
    return (
        f"{switch}, but {_short(step.call.expression, 60)} has no value: {step.call.text}. "
        "The model took the step, so what follows is its own guess."
    )


def _input(index: int) -> Point:
    return 0, _MIDDLE + 5 * (index - (INPUTS - 1) / 2)


def _segment(start: Point, end: Point, colour: str, width: float, **style: object) -> go.Scatter:
    line = {"color": colour, "width": width, "dash": style.pop("dash", "solid")}
    x, y = zip(start, end, strict=True)
    return go.Scatter(
        x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False, **style
    )


def _argument(node: int, argument: int) -> Point:
    """Where an argument enters its node: the first a little above the second."""
    return 0.95, node + 0.4 * (argument - (PRIMITIVES[node].arity - 1) / 2)


def _route_segments(route: Route) -> list[tuple[Point, Point]]:
    if route.node is None:
        return [(_input(route.inputs[0]), _OUTPUT)]
    entering = [(_input(source), _argument(route.node, i)) for i, source in enumerate(route.inputs)]
    return [*entering, ((1, route.node), _OUTPUT)]


def _all_edges(weights: Sequence[float]) -> list[go.Scatter]:
    """Each edge, as thick as the probability that the function passes along it."""
    flows = [(_input(i), _OUTPUT, weights[output_weight(i)]) for i in range(INPUTS)]
    for node, primitive in enumerate(PRIMITIVES):
        used = weights[output_weight(INPUTS + node)]
        flows.append(((1, node), _OUTPUT, used))
        for argument in range(primitive.arity):
            for source in range(INPUTS):
                flow = used * weights[argument_weight(node, argument, source)]
                flows.append((_input(source), _argument(node, argument), flow))
    return [
        _segment(a, b, BASELINE, 0.6 + 5 * flow, opacity=0.25 + 0.5 * flow) for a, b, flow in flows
    ]


def _node(point: Point, text: str, fill: str, anchor: str = "center") -> dict[str, object]:
    return {
        "x": point[0],
        "y": point[1],
        "text": text,
        "showarrow": False,
        "bgcolor": fill,
        "borderpad": 2 if anchor == "center" else 6,
        "width": 34 if anchor == "center" else None,
        "xanchor": anchor,
        "font": {"color": "#111", "size": 14 if anchor == "center" else 16},
    }


def _outcome(call: Call) -> str:
    return "undefined" if call.value is None else _short(call.text, 18)


def network(step: Step) -> go.Figure:
    best, *runners_up = likeliest_calls(step.weights, step.numbers, _RANKED)
    traces = _all_edges(step.weights)
    for call in runners_up:
        for start, end in _route_segments(call.route):
            traces.append(_segment(start, end, MEASURE, 1.5 + 5 * call.probability, dash="dot"))
    for start, end in _route_segments(best.route):
        traces.append(_segment(start, end, FOCUS, 2 + 4 * best.probability))
    fills = {call.route.node: "#A9D3F5" for call in runners_up} | {best.route.node: FOCUS}
    nodes = [_node((1, n), p.symbol, fills.get(n, "#DDDFE3")) for n, p in enumerate(PRIMITIVES)]
    for index, value in enumerate(in_slots(step.numbers)):
        text = "no number" if value is None else _short(written(value), 14)
        nodes.append(
            _node(_input(index), text, FOCUS if index in best.route.inputs else "#DDDFE3", "right")
        )
    nodes.append(_node(_OUTPUT, _outcome(best), FOCUS, "left"))
    figure = titled(go.Figure(traces), "Which path does OccamNet take?", 330)
    return figure.update_layout(
        annotations=nodes,
        xaxis={"range": [-0.65, 2.85], "fixedrange": True, "showgrid": False, "zeroline": False}
        | {"tickvals": [-0.15, 1, 2.2], "ticktext": ["Last two numbers", "Primitives", "Output"]},
        yaxis={"range": [len(PRIMITIVES) - 0.4, -0.6], "visible": False, "fixedrange": True},
    )


def ranking(step: Step) -> go.Figure:
    calls = likeliest_calls(step.weights, step.numbers, _RANKED)
    bars = go.Bar(
        x=[call.probability for call in calls],
        y=list(range(len(calls))),
        orientation="h",
        width=0.3,
        marker_color=[FOCUS] + [MEASURE] * (len(calls) - 1),
        hovertemplate="%{x:.3%}<extra></extra>",
    )
    labels = [
        {"x": 0, "y": rank - 0.36, "xanchor": "left", "showarrow": False, "font": {"size": 14}}
        | {
            "text": f"<b>{call.probability:.1%}</b>  {_short(call.expression, 30)} = {_outcome(call)}"
        }
        for rank, call in enumerate(calls)
    ]
    figure = titled(
        go.Figure(bars), "What else could it have picked?", 330, "Probability of the function"
    )
    return figure.update_layout(
        annotations=labels,
        xaxis={"range": [0, 1], "tickformat": ".0%"},
        yaxis={"range": [len(calls) - 0.6, -0.7], "visible": False},
    )
