"""The focality page's form, its run, and its small print."""

import math

import pandas as pd
import streamlit as st

from backend import examples
from backend.focality import Analysis, FocalityRequest, analyse, variables
from backend.focality.request import METRICS
from backend.runtime.catalogue import model_spec, offered_models
from backend.runtime.device import gpu_expected
from backend.runtime.errors import CostlyError

from .frame import explained_errors, provenance
from .running import run
from .view import View

_LINK_SECONDS = 20
"""A link that would run for longer than this asks first."""


def _role_editor(view: View[FocalityRequest], request: FocalityRequest) -> None:
    words = variables.read_words(request.prompt, request.roles)
    key = f"roles {request.prompt} {request.roles}"

    def apply() -> None:
        edited = st.session_state[key]["edited_rows"]
        chosen = dict(role.split(":") for role in request.roles)
        chosen |= {str(row): change["Role"] for row, change in edited.items()}
        view.change(roles=tuple(f"{row}:{role}" for row, role in chosen.items()))

    st.caption("A frozen word is never masked. A joined word is masked with the word before it.")
    st.data_editor(
        pd.DataFrame(
            {"Word": [word.text for word in words], "Role": [word.role for word in words]}
        ),
        column_config={
            "Role": st.column_config.SelectboxColumn(options=variables.ROLES, required=True)
        },
        disabled=["Word"],
        key=key,
        on_change=apply,
    )


def prompt_form(view: View[FocalityRequest]) -> FocalityRequest:
    prompt, model, options = st.columns([6, 2.4, 1.3], vertical_alignment="bottom")
    prompt.text_input("Arithmetic prompt (press Enter to run)", **view.bound("prompt", roles=()))
    with model:
        view.model_picker(offered_models())
    popover = options.popover("Options", icon=":material/tune:", width="stretch")
    popover.radio(
        "Value of a masked prompt",
        METRICS,
        format_func=METRICS.get,
        horizontal=True,
        **view.bound("metric"),
    )
    popover.text_input("Mask token", placeholder="The model's unknown token", **view.bound("mask"))
    request = view.request(offered_models())
    with popover, explained_errors():
        _role_editor(view, request)
    return request


def analysed(view: View[FocalityRequest], request: FocalityRequest) -> Analysis:
    if request == examples.FOCALITY:
        return examples.stored(Analysis)
    most = variables.MOST_VARIABLES if gpu_expected() else variables.MOST_VARIABLES_ON_CPU
    ask_above = math.inf if view.can_undo else _LINK_SECONDS  # Nothing to undo: it came by link.
    try:
        return run(
            "focality", request.model, (request, ask_above), analyse(request, most, ask_above)
        )
    except variables.TooManyVariablesError as error:
        st.error(str(error), icon=":material/error:")
        fitting = variables.roles_that_fit(request.prompt, most - 2)
        st.button(
            "Freeze the words farthest from the arithmetic",
            on_click=lambda: view.change(roles=fitting),
        )
    except CostlyError as error:
        st.info(str(error), icon=":material/hourglass:")
        st.button("Run it", type="primary", on_click=view.change)
    return st.stop()


def details(analysis: Analysis) -> None:
    request = analysis.request
    provenance(
        model_spec(request.model).label, analysis.measurement.device, request == examples.FOCALITY
    )
    with st.expander("How this is measured, and the exact tokens"):
        st.write(
            f"The model reads all {analysis.values.shape[1]:,} ways of masking these words. Each "
            "gets a value: how close the last token's state is to its state on the whole prompt. "
            "An *interaction* is the part of that value which appears only when a set of words is "
            "present together. *Focality* is the mean size of one group of interactions, over the "
            "mean of all. Large sets look strong even in pure noise, so compare each row with the "
            "noise column before reading much into it."
        )
        st.text(f"Mask: {analysis.mask.text!r}, id {analysis.mask.id}")
        names = [word.text for word in analysis.prompt.variables]
        rows = [
            {
                "Token": repr(t.text),
                "Id": t.id,
                "Variable": "(fixed)" if t.variable is None else names[t.variable],
            }
            for t in analysis.tokens
        ]
        st.dataframe(rows, hide_index=True)
