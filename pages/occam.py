"""OccamLLM: a reply in which a learned switch hands the arithmetic to OccamNet."""

from backend import examples
from pages.parts import occam_panels as panels
from pages.parts.frame import explained_errors, open_page
from pages.parts.view import View

open_page("OccamLLM", "A learned switch hands the arithmetic to OccamNet, token by token.")
view = View(examples.OCCAM)
with explained_errors():
    request = panels.prompt_form(view)
    generation = panels.streamed(request)
    if step := panels.clickable_reply(generation):
        panels.network_at(step)
    panels.details(generation)
