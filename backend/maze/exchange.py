"""Reading and writing mazes in the token and ASCII forms of the `maze-dataset` library."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise

from ..runtime.errors import InputError
from . import tokens as words
from .grid import GRID, Cell, Edge, Maze, cells, lattice, sorted_edge

LONGEST_TEXT = 20_000

_CELL = r"\(\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*\)"
_EDGE = re.compile(rf"{_CELL}\s*(<-->|<XX>)\s*{_CELL}", re.IGNORECASE)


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
    start, end = (re.search(marker, text, re.IGNORECASE) for marker in (opening, closing))
    if not start or not end:
        raise InputError(f"The maze has no {what}. Write it between {opening} and {closing}.")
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


def _from_tokens(text: str) -> Maze:
    edges: dict[Edge, Edge] = {}
    named: list[Cell] = []
    span = _section(text, words.LIST_START, words.LIST_END, "list of edges")
    for number, item in enumerate(re.compile(r"[^;\s][^;]*").finditer(text, *span), 1):
        place = f"Line {_line(text, item.start())}, edge {number}"
        if not (match := _EDGE.fullmatch(item[0].strip())):
            raise InputError(
                f"{place}: {item[0].strip()[:40]!r} is not written as (0,0) <--> (0,1) ;"
            )
        edge = _edge(match.group(1, 2, 4, 5), place)
        named += edge
        if match[3] == words.ARROW:  # The library can list walls too, with <XX>.
            edges.setdefault(sorted_edge(edge), edge)
    origin = _endpoint(text, words.ORIGIN_START, words.ORIGIN_END, "origin")
    target = _endpoint(text, words.TARGET_START, words.TARGET_END, "target")
    if origin == target:
        raise InputError(
            f"The origin and the target are both {words.cell_token(origin)}. Move one."
        )
    return Maze(1 + max(map(max, [*named, origin, target])), tuple(edges.values()), origin, target)


def _pixel(first: Cell, second: Cell) -> Cell:
    """Where the ASCII form draws the gap between two cells, or a cell if both are the same."""
    return first[0] + second[0] + 1, first[1] + second[1] + 1


def _pixels(text: str) -> dict[Cell, tuple[str, str]]:
    """Each character of the drawing, with its place in the file."""
    lines = [(n, line) for n, line in enumerate(text.upper().splitlines(), 1) if line.strip()]
    drawn = [i for i, (_, line) in enumerate(lines) if set(line.strip()) == {"#"}]
    lines = lines[drawn[0] : drawn[-1] + 1] if drawn else lines
    pixels = {}
    for row, (number, line) in enumerate(lines):
        if len(line.strip()) != len(lines[0][1].strip()):
            raise InputError(
                f"Line {number} is not as long as line {lines[0][0]}. Draw a rectangle."
            )
        for column, mark in enumerate(line.strip(), len(line) - len(line.lstrip())):
            place = f"Line {number}, column {column + 1}"
            if mark not in "# SEX":
                raise InputError(f"{place}: {mark!r} is none of #, S, E, X and space.")
            pixels[row, column - len(line) + len(line.lstrip())] = mark, place
    return pixels


def _marked(pixels: dict[Cell, tuple[str, str]], letter: str, what: str) -> Cell:
    found = [(pixel, place) for pixel, (mark, place) in pixels.items() if mark == letter]
    if not found:
        raise InputError(f"The maze has no {what}. Put an {letter} on one cell.")
    (row, column), place = found[-1]
    if len(found) > 1:
        raise InputError(f"{place}: a second {letter}. A maze has one {what}.")
    if not row % 2 or not column % 2:
        raise InputError(f"{place}: the {what} lies between cells. Move the {letter} onto one.")
    return row // 2, column // 2


def _from_ascii(text: str) -> Maze:
    pixels = _pixels(text)
    (bottom, right), size = max(pixels), max(max(pixels)) // 2
    if bottom % 2 or right % 2 or not size:
        raise InputError(
            f"The drawing is {bottom + 1} lines of {right + 1} characters. "
            "A maze of n cells a side takes 2n + 1 of each."
        )
    if size > GRID:
        raise InputError(
            f"The maze is {bottom // 2}×{right // 2}, so cell ({bottom // 2 - 1},{right // 2 - 1}) "
            f"is off the grid. The models know mazes up to {GRID}×{GRID}."
        )
    inside = [edge for edge in lattice(size) if _pixel(edge[1], edge[1]) in pixels]
    edges = [edge for edge in inside if pixels[_pixel(*edge)][0] != "#"]
    rng = random.Random(0)  # A drawing has no order, and the models learned on shuffled lists.
    shuffled = (
        edge if rng.random() < 0.5 else edge[::-1] for edge in rng.sample(edges, len(edges))
    )
    return Maze(
        size, tuple(shuffled), _marked(pixels, "S", "origin"), _marked(pixels, "E", "target")
    )


def read_maze(text: str) -> Maze:
    """A maze in either form. A path in the text is ignored."""
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"A maze takes at most {LONGEST_TEXT:,} characters. Give one maze at a time."
        )
    text = "\n".join(text.replace("\ufeff", "").replace("\u00a0", " ").splitlines())
    if re.search("_START>|<-->", text, re.IGNORECASE):
        return _from_tokens(text)
    if "#" in text:
        return _from_ascii(text)
    raise InputError(
        f"This is not a maze. Give tokens that start with {words.LIST_START}, or a drawing with # for walls."
    )


def as_tokens(maze: Maze, path: Sequence[Cell] = ()) -> str:
    prompt = words.prompt_tokens(maze)
    return " ".join(prompt + words.answer_tokens(path) if path else prompt[:-1])


def as_ascii(maze: Maze, path: Sequence[Cell] = ()) -> str:
    marks = {_pixel(cell, cell): " " for cell in cells(maze.size)}
    marks |= {_pixel(*edge): " " for edge in maze.edges}
    marks |= {_pixel(*step): "X" for step in (*pairwise(path), *zip(path, path, strict=True))}
    marks |= {_pixel(maze.origin, maze.origin): "S", _pixel(maze.target, maze.target): "E"}
    side = range(2 * maze.size + 1)
    return "\n".join("".join(marks.get((row, column), "#") for column in side) for row in side)
