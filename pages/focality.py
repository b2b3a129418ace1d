"""Focality: which word interactions a model encodes, layer by layer."""

from backend import examples
from pages.parts import focality_form, focality_maps, focality_study, focality_tabs
from pages.parts.explorer import explorer
from pages.parts.frame import explained_errors
from pages.parts.selections import FocalitySelection

PURPOSE = "Which words does the model combine, and in which layer?"

with explorer("focality", PURPOSE, examples.FOCALITY, FocalitySelection()) as view:
    request = focality_form.prompt_form(view)
    analysis = focality_form.analysed(view, request)
    focality_maps.show(view, analysis)
    with view.open_tab(), explained_errors():
        if view["tab"] == "Study":
            focality_study.show(view)
        else:
            focality_tabs.TABS[view["tab"]](view, analysis)
