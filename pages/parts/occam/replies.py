"""The OccamLLM page's form, and its two streaming replies."""

import streamlit as st

from backend import examples
from backend.models.waits import expected_seconds
from backend.occam import Generation, OccamRequest, generate
from backend.occam.examples import STORED
from backend.occam.network import LAYERS
from backend.occam.request import LONGEST_REPLY, models_with_heads
from backend.occam.text import reply_html, step_rows

from ..picture import picture
from ..running import run
from ..view import View
from . import step_view

_CHAT_TOKENS = 96
"""An assistant talks for a while before it computes."""


def prompt_form(view: View[OccamRequest]) -> OccamRequest:
    offered = models_with_heads()
    prompt, chat, options = st.columns([7.4, 1, 1.3], vertical_alignment="center")
    prompt.text_input(
        "Prompt (press Enter to run)",
        placeholder="Type a sum or a question, and press Enter",
        icon=":material/edit:",
        label_visibility="collapsed",
        **view.bound("prompt", overrides=(), step=-1),
    )
    hint = "Ask the model as an assistant, instead of having it continue your text."
    room = max(view["max_tokens"], _CHAT_TOKENS)
    chat.toggle("Chat", help=hint, **view.bound("chat", overrides=(), step=-1, max_tokens=room))
    with options.popover("Options", icon=":material/tune:", key="options", width="stretch"):
        view.model_picker(offered, overrides=(), step=-1)
        st.slider("Longest reply, in tokens", 1, LONGEST_REPLY, **view.bound("max_tokens"))
        st.slider("The switch's threshold", 0.0, 1.0, **view.bound("threshold", overrides=()))
        st.radio(
            "OccamNet's layers",
            range(1, LAYERS + 1),
            horizontal=True,
            **view.bound("layers", overrides=()),
        )
        st.toggle("Hold the switch off", **view.bound("plain"))
    return view.request(offered)


def _streamed(slot: str, request: OccamRequest, label: str) -> Generation:
    if name := STORED.get(request):
        return examples.stored(Generation, name)

    def draw(so_far: Generation) -> None:
        st.html(reply_html(so_far, label, finished=False))

    seconds = expected_seconds(request.model, len(request.prompt) / 3, request.max_tokens)
    return run(slot, request.model, request, generate(request), draw, seconds)


def occam_reply(view: View[OccamRequest], request: OccamRequest) -> Generation:
    label = "OccamLLM. Orange is the switch; click any token."
    generation = _streamed("occam", request, label)
    markup = reply_html(generation, label, step_view.selected(view, generation))
    picture(
        markup,
        "reply",
        "OccamLLM's reply",
        step_rows(generation),
        lambda step: step_view.select(view, int(step)),
    )
    return generation


def plain_reply(request: OccamRequest) -> None:
    label = "The plain model. ✓ and ✗ come from an independent check."
    generation = _streamed("plain", request.without_switch(), label)
    picture(
        reply_html(generation, label), "plain", "The plain model's reply", step_rows(generation)
    )
