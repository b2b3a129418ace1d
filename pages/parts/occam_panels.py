"""The OccamLLM page's form, its streaming reply, and OccamNet at the chosen step."""

import streamlit as st

from backend import examples
from backend.occam import Generation, OccamRequest, figures, generate
from backend.occam.request import LONGEST_REPLY, Step, heads_folder
from backend.runtime.catalogue import DEFAULT_MODEL, model_spec, offered_models

from .frame import chart, literal, provenance
from .picture import picture
from .running import run
from .view import View


def prompt_form(view: View[OccamRequest]) -> OccamRequest:
    offered = [
        m for m in offered_models() if m == DEFAULT_MODEL or heads_folder(model_spec(m)).exists()
    ]
    prompt, chat, options = st.columns([7.4, 1, 1.3], vertical_alignment="bottom")
    prompt.text_input("Prompt (press Enter to run)", **view.bound("prompt"))
    chat.toggle(
        "Chat",
        help="Ask the model as an assistant, instead of having it continue your text.",
        **view.bound("chat"),
    )
    with options.popover("Options", icon=":material/tune:", width="stretch"):
        view.model_picker(offered)
        st.slider("Longest reply, in tokens", 1, LONGEST_REPLY, **view.bound("max_tokens"))
        st.toggle("Plain model: hold the switch off", **view.bound("plain"))
    return view.request(offered)


def streamed(request: OccamRequest) -> Generation:
    if request == examples.OCCAM:
        return examples.stored(Generation)

    def draw(so_far: Generation) -> None:
        st.html(figures.reply_html(so_far))

    return run("occam", request.model, request, generate(request), draw)


def clickable_reply(generation: Generation) -> Step | None:
    """The chosen step: at first, the one where the switch first fired."""
    request = generation.request
    picked_for, picked = st.session_state.get("occam step", (None, 0))
    index = (
        picked
        if picked_for == request and picked < len(generation.steps)
        else generation.first_call
    )

    def pick(step: str) -> None:
        st.session_state["occam step"] = request, int(step)

    picture(figures.reply_html(generation, index), "reply", pick)
    st.caption(
        "The deeper the orange, the higher the switch; bold numbers are OccamNet's. Click any token."
    )
    if not request.plain and not any(step.call for step in generation.steps):
        st.warning(
            "The switch never fired, so any number here is the model's own guess. It is trained to "
            "fire for one operation on the last two numbers. Try ending with = or ?, or turn on Chat.",
            icon=":material/warning:",
        )
    return generation.steps[index] if generation.steps else None


def network_at(step: Step) -> None:
    st.write(literal(figures.step_reading(step)))
    left, right = st.columns([3, 2])
    with left:
        chart(
            figures.network(step),
            "network",
            "Orange is the chosen path, dotted blue the runners-up; thicker is likelier.",
        )
    with right:
        chart(
            figures.ranking(step),
            "ranking",
            "Hidden states alone choose the function. No code reads the operator.",
        )
    for number in step.numbers:
        if number.note:
            st.info(literal(f"{number.text}: {number.note}"), icon=":material/help:")


def details(generation: Generation) -> None:
    request = generation.request
    provenance(model_spec(request.model).label, generation.device, request == examples.OCCAM)
