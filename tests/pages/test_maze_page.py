from dataclasses import replace

import pytest

from backend.maze import MazeRequest
from backend.maze.examples import EDITED, EXAMPLE, SWAPPED
from backend.sharing.links import from_link, to_link
from tests.pages.test_pages import captions, labelled, opened

POSITION = str(SWAPPED.latent_values[0].position)


def linked(app):
    return from_link(EXAMPLE, {name: "".join(value) for name, value in app.query_params.items()})[0]


def board(app):
    return next(shown for shown in app.session_state["exhibits"] if shown.key == "board")


def click(app, pick):
    """As the board's script reports a click."""
    app.session_state["board"] = {"picks": [[app.session_state["heard"].get("board", 0) + 1, pick]]}
    assert not app.run().exception


def test_a_clicked_passage_shows_cards_that_switch_set_and_swap_its_latents():
    app = opened("maze", tab="Features")
    click(app, "2,1:2,2")
    assert linked(app) == EXAMPLE
    assert "cell (2,2)" in " ".join(text.value for text in app.markdown)
    app.toggle("on-266").set_value(False).run()
    app.number_input("value-141").set_value(3.0).run()
    assert linked(app).latents == ("120:266=0", "120:141=3")
    labelled(app.button, "Restore").click().run()
    app.button("swap-21-31").click().run()
    assert "now describe 2,1:3,1" in captions(app)
    assert "edited 6×6 maze, in 5 steps" in app.success[0].value


def test_a_latent_is_looked_up_by_number_and_turned_on_beside_a_wall_click():
    app = opened(
        "maze",
        tab="Features",
        browse="By number",
        latent="999",
        position=POSITION,
        **to_link(EDITED),
    )
    assert "from 0 to 383" in app.warning[0].value
    labelled(app.number_input, "Latent").set_value(118).run()
    labelled(app.button, "Turn latent 118 on").click().run()
    assert (linked(app).add, linked(app).latent_values[0][:2]) == (EDITED.add, (120, 118))


def test_the_method_is_named_on_any_tab_and_all_are_compared():
    assert "Method: **Token edit**; the input is rewritten" in captions(
        opened("maze", tab="Study", **to_link(replace(EDITED, method="token")))
    )
    shown = captions(opened("maze", **to_link(EDITED)))
    assert "**Raw patch**: ✓" in shown and "**Random latents**: ✗" in shown


def test_reset_puts_the_ends_back():
    app = opened("maze")
    for pick in ("0,0", "5,5", "3,0:3,1"):
        click(app, pick)
    assert linked(app).original.target == (5, 5)
    labelled(app.button, "Reset").click().run()
    assert linked(app) == EXAMPLE and labelled(app.button, "Reset").disabled


def test_tied_paths_are_all_drawn_and_said_to_count():
    app = opened("maze", **to_link(MazeRequest("#####\n#S  #\n# # #\n#  E#\n#####")))
    assert "2 paths tie" in " ".join(found.value for found in [*app.success, *app.warning])
    assert board(app).picture.count('class="tied"') == 2


@pytest.mark.parametrize("refused", [{"latents": ("4:999=1",)}, {"ablate": ("9.9",)}])
def test_a_refused_link_keeps_the_board(refused):
    app = opened("maze", **to_link(replace(EXAMPLE, **refused)))
    assert "from 0 to" in app.error[0].value and board(app)


def test_a_refused_click_keeps_the_board_and_the_edits_before_it():
    request = MazeRequest("#####\n#S  #\n#####\n#E# #\n#####", add=("0,0:1,0",), method="overlay")
    app = opened("maze", **to_link(request))
    click(app, "1,0:1,1")
    assert "room for 1 added" in app.error[0].value and board(app)
    assert linked(app) == request


def test_an_oblong_maze_keeps_its_shape():
    app = opened("maze")
    app.text_area("pasted").set_value(
        "###########\n#S        #\n######### #\n#E        #\n###########"
    )
    labelled(app.button, "Load").click().run()
    assert board(app).picture.count('class="cell"') == 10


def test_heads_are_silenced_beside_the_trace():
    app = opened("maze", tab="Trace", **to_link(EDITED))
    assert len(app.get("plotly_chart")) == 2
    app.pills("silenced").set_value(["3.1"]).run()
    assert linked(app) == replace(EDITED, ablate=("3.1",))


def test_the_unaided_model_shows_when_its_circuit_appeared():
    app = opened("maze", model="unaided", tab="Circuit")
    assert not app.exception
    assert "to its edge's cells at step 250" in captions(app)
