"""OccamLLM: a reply in which a learned switch hands the arithmetic to OccamNet."""

import streamlit as st

from backend import examples
from pages.parts import occam_evidence, occam_replies, occam_step
from pages.parts.explorer import explorer
from pages.parts.frame import explained_errors
from pages.parts.selections import OccamSelection

PURPOSE = "A learned switch hands the arithmetic to OccamNet, token by token."

with explorer("occam", PURPOSE, examples.OCCAM, OccamSelection()) as view:
    request = occam_replies.prompt_form(view)
    with_switch, without = st.columns(2)
    with with_switch:
        generation = occam_replies.occam_reply(view, request)
    with view.open_tab(), explained_errors():
        if view["tab"] == "Study":
            occam_evidence.study(request.model)
        elif view["tab"] == "Inside the heads":
            occam_evidence.heads(request.model)
        else:
            occam_step.show(view, generation)
    with without:
        occam_replies.plain_reply(request)
    occam_step.play_on(view, generation)
