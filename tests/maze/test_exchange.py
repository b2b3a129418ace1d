import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from maze_dataset import LatticeMazeGenerators, SolvedMaze
from maze_dataset.tokenization import MazeTokenizer, TokenizationMode

from backend.maze import MazeRequest
from backend.maze.exchange import as_ascii, as_tokens, read_maze
from backend.maze.grid import random_maze, sorted_edge
from backend.runtime.errors import InputError

TOKENIZER = MazeTokenizer(tokenization_mode=TokenizationMode.AOTP_UT_uniform, max_grid_size=6)
SMALL = """<ADJLIST_START> (1,1) <--> (0,1) ; (0,0) <--> (0,1) ;
(1,0) <--> (1,1) ; <ADJLIST_END>
<ORIGIN_START> (0,0) <ORIGIN_END> <TARGET_START> (1,0) <TARGET_END>"""
DRAWN = "#####\n#S  #\n### #\n#E  #\n#####"


def essence(maze):
    return maze.size, maze.passages, maze.origin, maze.target


def library_essence(maze):
    edges = {sorted_edge(tuple(map(tuple, edge))) for edge in maze.as_adj_list().tolist()}
    return maze.grid_shape[0], edges, tuple(maze.start_pos), tuple(maze.end_pos)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_we_read_what_the_library_writes(size):
    random.seed(size)
    np.random.seed(size)
    lattice = LatticeMazeGenerators.gen_dfs(np.array([size, size]))
    theirs = SolvedMaze.from_lattice_maze(lattice, lattice.generate_random_path())
    for text in (" ".join(theirs.as_tokens(TOKENIZER)), theirs.as_ascii()):
        assert essence(read_maze(text)) == library_essence(theirs)


@pytest.mark.parametrize("seed", range(6))
def test_the_library_reads_what_we_write(seed):
    ours = random_maze(random.Random(seed), 3 + seed % 4, loops=seed % 3)
    path = ours.shortest_path()
    from_tokens = SolvedMaze.from_tokens(as_tokens(ours, path).split(), TOKENIZER)
    for theirs in (from_tokens, SolvedMaze.from_ascii(as_ascii(ours, path))):
        assert library_essence(theirs) == essence(ours)
        assert list(map(tuple, theirs.solution.tolist())) == list(path)
    assert len(from_tokens.find_shortest_path(ours.origin, ours.target)) == len(path)


@given(st.integers(), st.integers(2, 6), st.integers(0, 8))
def test_a_maze_survives_both_forms(seed, size, loops):
    maze = random_maze(random.Random(seed), size, loops)
    assert read_maze(as_tokens(maze)) == maze
    assert essence(read_maze(as_ascii(maze))) == essence(maze)


@pytest.mark.parametrize("clean", [SMALL, DRAWN])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: "My maze\n\n" + "\n".join(f"    {line}  " for line in text.splitlines()),
        lambda text: f"```\n{text.replace(',', ', ').lower()}\n```",
        lambda text: text.replace(" ", "\u00a0"),
    ],
)
def test_a_maze_as_people_save_it_reads_the_same(clean, saved):
    assert read_maze(saved(clean)) == read_maze(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL.replace("(1,0) <-->", "(1,6) <-->"), "Line 2, edge 3: cell (1,6) is off the grid"),
        (
            SMALL.replace("(0,0) <--> (0,1)", "(0,0) <--> (1,1)"),
            "Line 1, edge 2: (0,0) and (1,1) are not neighbours",
        ),
        (SMALL.replace("(0,1) ; (0,0)", "(0,1) (0,0)"), "Line 1, edge 1"),
        (SMALL.replace("<ORIGIN_START> (0,0) <ORIGIN_END>", ""), "no origin"),
        (SMALL.replace("(0,0) <ORIGIN_END>", "<ORIGIN_END>"), "Line 3, the origin"),
        (
            SMALL.replace("(1,0) <TARGET_END>", "(-1,0) <TARGET_END>"),
            "Line 3, the target: cell (-1,0)",
        ),
        (SMALL + "\n" + SMALL, "Line 4 has a second"),
        (DRAWN.replace("S", " "), "no origin"),
        (DRAWN.replace("#S  #", "# S #"), "Line 2, column 3"),
        (DRAWN.replace("### #", "###?#"), "Line 3, column 4"),
        (DRAWN.replace("### #", "### ##"), "Line 3 is not as long"),
        (as_ascii(random_maze(random.Random(0), 7)), "cell (6,6) is off the grid"),
        ("hello", "not a maze"),
    ],
)
def test_a_faulty_maze_gets_a_message_that_names_the_place(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_maze(text)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"add": ("0,1:0,0",)}, "0,0:0,1 is already a passage"),
        ({"remove": ("0,0:1,0",)}, "0,0:1,0 is already a wall"),
        ({"add": ("1,1:1,2",)}, "off this 2×2 maze"),
        ({"add": ("0,0:1,1",)}, "not neighbours"),
        ({"add": ("top left",)}, "Write one as 0,1:0,2"),
        ({"strength": float("nan")}, "from 0 to 3"),
    ],
)
def test_a_faulty_edit_is_named(edit, message):
    with pytest.raises(InputError, match=message):
        MazeRequest(SMALL, **edit)
