"""Focality: which word interactions a model encodes, layer by layer."""

from backend.focality.examples import EXAMPLE
from pages.parts.explorer import explorer
from pages.parts.focality import form, maps, study, tabs
from pages.parts.focality.selection import FocalitySelection
from pages.parts.frame import explained_errors

PURPOSE = "Which words does the model combine, and in which layer?"

with explorer("focality", PURPOSE, EXAMPLE, FocalitySelection()) as view:
    request = form.prompt_form(view)
    analysis = form.analysed(view, request)
    maps.show(view, analysis)
    with view.open_tab(), explained_errors():
        if view["tab"] == "Study":
            study.show(view)
        else:
            tabs.TABS[view["tab"]](view, analysis)
