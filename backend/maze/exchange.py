"""Reading and writing mazes in the token and ASCII forms of the `maze-dataset` library."""

import html
import re
from collections.abc import Sequence

from ..runtime.errors import InputError
from . import tokens as words
from .ascii_form import as_ascii, from_ascii
from .grid import (
    GRID,
    Cell,
    Edge,
    Maze,
    cells,
    distances,
    in_fixed_shuffle,
    lattice,
    neighbours,
    sorted_edge,
    spanning,
)

__all__ = ["LONGEST_TEXT", "as_ascii", "as_tokens", "edge_name", "read_edge", "read_maze"]

LONGEST_TEXT = 20_000

_CELL = r"\(\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*\)"
_EDGE = re.compile(rf"{_CELL}\s*(<-->|<XX>)\s*{_CELL}", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)['"‘“]([^'"’”\n]{0,20})['"’”],?""")
_LIST_COMMA = re.compile(r"(?<=[)>;]),")


def _cell(row: str, column: str, place: str) -> Cell:
    cell = int(row), int(column)
    if cell not in cells(GRID):
        raise InputError(
            f"{place}: cell {words.cell_token(cell)} is off the grid. "
            f"Rows and columns run from 0 to {GRID - 1}."
        )
    return cell


def _edge(coordinates: Sequence[str], place: str) -> Edge:
    edge = (
        _cell(coordinates[0], coordinates[1], place),
        _cell(coordinates[2], coordinates[3], place),
    )
    if sorted_edge(edge) not in lattice(GRID):
        first, second = map(words.cell_token, edge)
        raise InputError(
            f"{place}: {first} and {second} are not neighbours. An edge joins cells that share a side."
        )
    return edge


def edge_name(edge: Edge) -> str:
    return ":".join(f"{row},{column}" for row, column in sorted_edge(edge))


def read_edge(name: str) -> Edge:
    """An edge written as `0,1:0,2`."""
    match = re.fullmatch(
        r"(-?\d{1,9}),(-?\d{1,9}):(-?\d{1,9}),(-?\d{1,9})", re.sub(r"[\s()]", "", name)
    )
    if not match:
        raise InputError(f"{name[:40]!r} is not an edge. Write one as 0,1:0,2.")
    return sorted_edge(_edge(match.groups(), f"Edge {name}"))


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _section(text: str, opening: str, closing: str, what: str) -> tuple[int, int]:
    """Where the text between two markers starts and ends."""
    if not (start := re.search(opening, text, re.IGNORECASE)):
        raise InputError(f"The maze has no {what}. Write it between {opening} and {closing}.")
    if not (end := re.compile(closing, re.IGNORECASE).search(text, start.end())):
        raise InputError(
            f"Line {_line(text, start.start())}: {closing} is missing after {opening}. "
            "The text may be cut off."
        )
    if second := re.compile(opening, re.IGNORECASE).search(text, start.end()):
        raise InputError(
            f"Line {_line(text, second.start())} has a second {opening}. Give one maze at a time."
        )
    return start.end(), end.start()


def _endpoint(text: str, opening: str, closing: str, what: str) -> Cell:
    start, end = _section(text, opening, closing, what)
    place = f"Line {_line(text, start)}, the {what}"
    if not (match := re.fullmatch(_CELL, text[start:end].strip())):
        raise InputError(
            f"{place}: the maze has no {what}. Write one cell, such as (0,0), after {opening}."
        )
    return _cell(match[1], match[2], place)


def _listed(text: str) -> tuple[list[Edge], set[Edge]]:
    """The passages in their order, and the walls, which the library can list with <XX>."""
    passages: dict[Edge, Edge] = {}
    walls: set[Edge] = set()
    span = _section(text, words.LIST_START, words.LIST_END, "list of edges")
    for number, item in enumerate(re.compile(r"[^;\s][^;]*").finditer(text, *span), 1):
        place = f"Line {_line(text, item.start())}, edge {number}"
        if not (match := _EDGE.fullmatch(item[0].strip())):
            written = " ".join(item[0].split())[:40]
            raise InputError(f"{place}: {written!r} is not written as (0,0) <--> (0,1) ;")
        edge = _edge(match.group(1, 2, 4, 5), place)
        if match[3] == words.ARROW:
            passages.setdefault(sorted_edge(edge), edge)
        else:
            walls.add(sorted_edge(edge))
        if sorted_edge(edge) in walls and sorted_edge(edge) in passages:
            raise InputError(
                f"{place}: {edge_name(edge)} is listed both as a passage and as a wall. Keep one."
            )
    return list(passages.values()), walls


def _between_walls(walls: set[Edge], size: int) -> list[Edge]:
    """The passages of a maze that lists only its walls.

    Walls do not state the maze's size. The smallest square is taken, if it gives a perfect maze: one
    with exactly one way between any two cells.
    """
    edges = [edge for edge in lattice(size) if edge not in walls]
    if not len(edges) + 1 == len(distances(neighbours(edges), (0, 0))) == size**2:
        raise InputError(
            "The list has only walls (<XX>), and they do not show how large the maze is. "
            f"List its passages with {words.ARROW}, or give a drawing."
        )
    return in_fixed_shuffle(edges)


def _from_tokens(text: str) -> Maze:
    text = _LIST_COMMA.sub(" ", _QUOTED.sub(r" \1 ", text))  # As a list of tokens is printed.
    passages, walls = _listed(text)
    origin = _endpoint(text, words.ORIGIN_START, words.ORIGIN_END, "origin")
    target = _endpoint(text, words.TARGET_START, words.TARGET_END, "target")
    if origin == target:
        raise InputError(
            f"The origin and the target are both {words.cell_token(origin)}. Move one."
        )
    maze = spanning(passages, origin, target, [cell for wall in walls for cell in wall])
    if walls and not passages:
        return spanning(_between_walls(walls, maze.size), origin, target)
    return maze


def read_maze(text: str) -> Maze:
    """A maze in either form. A path in the text is ignored."""
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"A maze takes at most {LONGEST_TEXT:,} characters. Give one maze at a time."
        )
    text = "\n".join(html.unescape(text).replace("\ufeff", "").replace("\u00a0", " ").splitlines())
    if re.search("_START>|<-->|<XX>", text, re.IGNORECASE):
        return _from_tokens(text)
    if "#" in text:
        return from_ascii(text)
    raise InputError(
        f"This is not a maze. Give tokens that start with {words.LIST_START}, or a drawing with # for walls."
    )


def as_tokens(maze: Maze, path: Sequence[Cell] = ()) -> str:
    prompt = words.prompt_tokens(maze)
    return " ".join(prompt + words.answer_tokens(path) if path else prompt[:-1])
