"""OccamLLM: a reply in which a learned switch hands the arithmetic to OccamNet."""

import streamlit as st

from backend import examples
from pages.parts import occam_evidence, occam_replies, occam_step
from pages.parts.frame import explained_errors, open_page
from pages.parts.view import View

open_page("OccamLLM", "A learned switch hands the arithmetic to OccamNet, token by token.")
view = View(examples.OCCAM)
with explained_errors():
    request = occam_replies.prompt_form(view)
    with_switch, without = st.columns(2)
    with with_switch:
        generation = occam_replies.occam_reply(request)
    names = ["This reply", "Inside the heads", "Study"]
    reply, heads, study = st.tabs(names, key="occam-tab", on_change="rerun")
    if study.open:
        with study, explained_errors():
            occam_evidence.study(request.model)
    elif heads.open:
        with heads, explained_errors():
            occam_evidence.heads(request.model)
    else:
        with reply:
            occam_step.show(view, generation)
    with without:
        occam_replies.plain_reply(request)
    occam_step.play_on(generation)
