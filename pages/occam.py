"""OccamLLM: a reply in which a learned switch hands the arithmetic to OccamNet."""

import streamlit as st

from backend.occam.examples import EXAMPLE
from pages.parts.charts import about
from pages.parts.explorer import explorer
from pages.parts.frame import explained_errors
from pages.parts.occam import evidence, follow_up, replies, step_view
from pages.parts.occam.selection import OccamSelection

PURPOSE = "A learned switch hands the arithmetic to OccamNet, token by token."

with explorer("occam", PURPOSE, EXAMPLE, OccamSelection()) as view:
    request = replies.prompt_form(view)
    with_switch, without = st.columns(2)
    with with_switch:
        generation = replies.occam_reply(view, request)
    follow_up.notices(view, generation)
    follow_up.conversation(view, generation)
    with view.open_tab(), explained_errors():
        if view["tab"] == "This reply":
            step_view.show(view, generation)
        else:
            with about(f"Stored results for {request.model}"):
                (evidence.study if view["tab"] == "Study" else evidence.heads)(request.model)
    with without:
        replies.plain_reply(request)
    step_view.play_on(view, generation)
