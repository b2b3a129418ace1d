"""Tours, presenting, and other screens."""

import re

import pytest
from playwright.sync_api import expect

from backend.tours import TOURS
from tests.browser.actions import button, expect_edits, settle, type_prompt

MAIN_PICTURE = {"focality": "by-type", "occam": "network", "maze": "board"}


def test_the_three_tours_run_on_arrow_keys_and_a_clicker(page, address):
    page.goto(address)
    page.get_by_role("link", name="Take the tour").click()
    for name, tour in TOURS.items():
        for number, stop in enumerate(tour):
            expect(page.locator(".st-key-tour")).to_contain_text(stop.sentence)
            expect(page.locator(f".st-key-{MAIN_PICTURE[name]} svg").first).to_be_visible()
            expect(button(page, "End")).to_be_visible()
            settle(page)
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
            if stop.look != "top":
                expect(page.get_by_role("tablist")).to_be_in_viewport()
            if number == 1:
                page.keyboard.press("ArrowLeft" if name == "maze" else "PageUp")
                expect(page.locator(".st-key-tour")).to_contain_text(tour[0].sentence)
                page.keyboard.press("ArrowRight")
                expect(page.locator(".st-key-tour")).to_contain_text(stop.sentence)
            page.keyboard.press("PageDown" if number % 2 else "ArrowRight")
    expect(page.locator(".st-key-tour")).to_have_count(0)
    expect_edits(page, 1)


@pytest.mark.parametrize("name", MAIN_PICTURE)
def test_presenting_hides_the_chrome_and_fits_a_projector(page, address, name):
    page.goto(f"{address}/{name}")
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".st-key-navigation")).to_be_hidden()
    expect(page.locator("html")).to_have_css("font-size", "19px")
    expect(page.locator(f".st-key-{MAIN_PICTURE[name]}").first).to_be_in_viewport(ratio=0.99)
    settle(page)
    page.keyboard.press("Escape")
    expect(page.locator(".st-key-navigation")).to_be_visible()


def test_a_phone_in_the_dark_can_use_every_page_and_loses_nothing_between_them(page, address):
    page.set_viewport_size({"width": 390, "height": 780})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{address}/maze?tab=Edits")
    page.locator('[data-pick="0,0:0,1"]').tap()
    expect_edits(page, 1)
    for label, prompt in (("OccamLLM", "41 * 43 ="), ("Focality", "1 + 2 =")):
        page.get_by_role("link", name=label).tap()
        expect(page.get_by_text("A stored run")).to_be_visible()
        type_prompt(page, prompt)
        expect(page.get_by_text("A live run of Smol")).to_be_visible()
        assert page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")
        page.get_by_role("link", name="Maze").tap()
        expect_edits(page, 1)
    expect(page.get_by_role("tab", name="Edits")).to_have_attribute("aria-selected", "true")
    button(page, "Undo").tap()
    expect_edits(page, 0)
    page.get_by_role("link", name="OccamLLM").tap()
    expect(page.locator(".st-key-reply .computed").first).to_have_text("1763")
    expect(page).to_have_url(re.compile(r"prompt=41"))
