"""The focality page's main picture: its heatmaps, alone or beside a pinned result."""

from dataclasses import replace
from typing import Any

import streamlit as st

from backend import examples
from backend.focality import Analysis, variables
from backend.focality.figures import heatmaps, words
from backend.focality.figures.heatmaps import TYPE_NAMES

from ..charts import chart, provenance
from ..frame import explained_errors
from ..picture import picture
from .form import FocalityView, analysis_for


def selected_cell(view: FocalityView, analysis: Analysis) -> tuple[int, int]:
    """A layer, and a group that has members."""
    layers = range(1, len(analysis.values))
    groups = [group for group, members in enumerate(analysis.members) if members.any()]
    return view.among("layer", layers, layers[-1]), view.among("group", groups, groups[0])


def _clickable(
    view: FocalityView, analysis: Analysis, orders: bool, reading: str = "", **style: Any
) -> None:
    layer, group = selected_cell(view, analysis)
    first = len(TYPE_NAMES) if orders else 0
    figure = (heatmaps.by_order if orders else heatmaps.by_type)(analysis, **style)
    if orders == (group >= len(TYPE_NAMES)):
        heatmaps.outlined(figure, (layer, group - first))

    def choose(x: int, y: str) -> None:
        tab = view.among("tab", ("Heads", "Words"), "Interactions")
        view.select(
            layer=x, group=first + list(figure.data[0].y).index(str(y)), followed=-1, tab=tab
        )

    chart(figure, "by-order" if orders else "by-type", reading, on_click=choose)


def _prompt(analysis: Analysis, key: str, title: str) -> None:
    rows = [{"variable": word.text, "role": word.role} for word in analysis.prompt.variables]
    picture(words.prompt_html(analysis.prompt, analysis.measurement.answer), key, title, rows)


def _buttons(view: FocalityView, analysis: Analysis) -> None:
    request = analysis.request
    flipped = variables.flipped(request.prompt, request.roles)
    st.button(
        "Flip the operator",
        help="Pin this result, and run the prompt with another operator.",
        disabled=flipped is None,
        on_click=lambda: view.change(pinned=request, prompt=flipped),
    )
    if view["pinned"]:
        st.button("Unpin", on_click=lambda: view.select(pinned=None))
    else:
        hint = "Keep this result, then change the prompt or the model to compare."
        st.button(
            "Pin", icon=":material/keep:", help=hint, on_click=lambda: view.select(pinned=request)
        )


def _alone(view: FocalityView, analysis: Analysis) -> None:
    left, right = st.columns(2)
    with left:
        _clickable(view, analysis, False, heatmaps.type_reading(analysis))
    with right:
        _clickable(view, analysis, True, heatmaps.order_reading(analysis))


def _continues(analysis: Analysis) -> str:
    model, answer = analysis.request.model_label, analysis.measurement.answer
    missing = heatmaps.empty_types(analysis)
    return f"{model} continues “{analysis.prompt.text}” with “{answer}”{missing}"


def _compared(view: FocalityView, analysis: Analysis, pinned: Analysis) -> None:
    reading = heatmaps.difference_reading(analysis, pinned)
    left, right = st.columns(2)
    with left:
        chart(
            heatmaps.by_type(pinned, question="Pinned: which kinds of word work together?"),
            "pinned-type",
            _continues(pinned),
        )
    with right:
        _clickable(
            view,
            analysis,
            False,
            _continues(analysis),
            scale=True,
            question="Current: which kinds?",
        )
    left, right = st.columns(2)
    with left:
        chart(heatmaps.by_order(pinned, "Pinned: how many words work together?"), "pinned-order")
        chart(heatmaps.difference(analysis, pinned, False), "type-difference", reading)
    with right:
        _clickable(view, analysis, True, question="Current: how many?")
        chart(heatmaps.difference(analysis, pinned, True), "order-difference")


def show(view: FocalityView, analysis: Analysis) -> None:
    request = analysis.request
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=True):
        with st.container(width="stretch", key="words"):
            _prompt(analysis, "prompt", "The prompt and its variables")
        _buttons(view, analysis)
    pinned = None
    with explained_errors():
        if view["pinned"]:
            pinned = analysis_for(
                view, replace(view["pinned"], metric=request.metric, sign=request.sign), "pinned"
            )
    if pinned and pinned.request != request:
        _compared(view, analysis, pinned)
    else:
        if pinned:
            st.info(
                "Pinned. Now change the prompt or the model to compare.", icon=":material/keep:"
            )
        _alone(view, analysis)
    if heatmaps.dangling_space(analysis):
        st.caption(
            "This model joins a space to the number after it, so a last lone space misleads it. End on : or = instead."
        )
    stored = analysis.measurement is examples.stored(Analysis).measurement
    provenance(request.model_label, analysis.measurement.device, stored)
