from urllib.parse import parse_qsl, urlencode

import pytest

from backend import examples
from backend.focality import FocalityRequest
from backend.maze import MazeRequest
from backend.occam import OccamRequest
from backend.runtime.errors import InputError
from backend.runtime.links import from_link, to_link

REQUESTS = [
    FocalityRequest("[1 + 2] & 50% = ", metric="mse", roles=("0:frozen", "1:entity")),
    OccamRequest("true", chat=True, max_tokens=7),
    examples.MAZE.toggling(((0, 0), (0, 1))),
]


@pytest.mark.parametrize("original", REQUESTS)
def test_a_link_holds_every_field_of_its_request(original):
    link = dict(parse_qsl(urlencode(to_link(original)), keep_blank_values=True))
    assert set(link) == {"v", *vars(original)}
    assert from_link(type(original), link) == original


def test_a_format_1_link_keeps_opening():
    query = "v=1&prompt=2%2B3%3D&model=openai-community%2Fgpt2&chat=false&plain=true&max_tokens=9"
    expected = OccamRequest("2+3=", "openai-community/gpt2", plain=True, max_tokens=9)
    assert from_link(OccamRequest, dict(parse_qsl(query))) == expected


@pytest.mark.parametrize(
    ("kind", "link", "named"),
    [
        (OccamRequest, {"v": "2", "prompt": "1"}, "format 2"),
        (OccamRequest, {"prompt": "1", "max_tokens": "many"}, "max_tokens"),
        (MazeRequest, {"maze": examples.MAZE.maze, "add": '["0,0'}, "add is not a list"),
    ],
)
def test_a_damaged_link_names_the_part(kind, link, named):
    with pytest.raises(InputError, match=named):
        from_link(kind, link)
