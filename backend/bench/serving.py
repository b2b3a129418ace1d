"""What a visitor feels: the first picture, a repeated request, and memory over many requests."""

import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from .. import examples, focality, maze, occam
from ..maze.request import seeded_maze
from ..runtime.paths import ROOT
from ..runtime.work import Work, finish
from .timing import Race, default_model, raced, timed

_REQUESTS = 300
_PATIENCE_SECONDS = 120


def _first_sight(browser: Any, script: Path, selector: str) -> bool:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--server.address 127.0.0.1 --server.port {port} --server.headless true"
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(script),
        *options.split(),
        "--browser.gatherUsageStats",
        "false",
    ]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as server,
        browser.new_context() as context,
    ):
        try:
            page, deadline = context.new_page(), time.monotonic() + _PATIENCE_SECONDS
            while time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}")
            page.locator(selector).first.wait_for()
            return page.get_by_test_id("stException").count() == 0
        finally:
            server.kill()


def first_picture() -> Iterator[Race | str]:
    """From starting the server to the browser having drawn."""
    if not find_spec("playwright"):
        yield "The first picture is not timed: it needs Playwright, from the test extra."
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        (script := Path(folder) / "one_line.py").write_text(
            "import streamlit; streamlit.write('Drawn')"
        )
        for work, selector in (
            ("The first picture", "svg.maze, .main-svg"),
            ("The first Plotly figure", ".main-svg"),
        ):
            ours, theirs, drawn, written = raced(
                partial(_first_sight, browser, ROOT / "app.py", selector),
                partial(_first_sight, browser, script, "text=Drawn"),
                3,
            )
            yield Race(
                f"{work} on a cold server", "a one-line app", ours, theirs, drawn and written
            )


def repeated() -> Iterator[Race]:
    default_model()
    finish(maze.solve(examples.MAZE))
    runs: dict[str, Callable[[], Work[Any]]] = {
        "focality": partial(focality.analyse, examples.FOCALITY),
        "OccamLLM": partial(occam.generate, examples.OCCAM),
        "maze": partial(maze.solve, examples.EDITED_MAZE),
    }
    for name, work in runs.items():
        (first, result), (second, again) = (timed(partial(finish, work())) for _ in range(2))
        yield Race(
            f"A repeated {name} request",
            "its first run",
            second,
            first,
            result.to_json() == again.to_json(),
        )


def _varied(rng: random.Random) -> Work[object]:
    prompt = f"{rng.randrange(10 ** rng.randint(1, 4))} {rng.choice('+-*/')} {rng.randrange(100)} ="
    request = maze.MazeRequest(seeded_maze(rng.randrange(10**6), rng.randint(4, 6), loops=1))
    works: tuple[Work[object], ...] = (
        focality.analyse(focality.FocalityRequest(rng.choice(("", "So ", "Now find ")) + prompt)),
        occam.generate(occam.OccamRequest(prompt, max_tokens=rng.randint(1, 16))),
        maze.solve(request.toggling(((0, 0), (0, 1)))),
    )
    return rng.choice(works)


def memory() -> Iterator[str]:
    rng, held = random.Random(0), []
    for index in range(1, _REQUESTS + 1):
        finish(_varied(rng))
        if index % 50 == 0:
            held.append(f"{psutil.Process().memory_info().rss / 1e9:.2f}")
    yield f"Resident memory after every 50 of {_REQUESTS} varied requests: {', '.join(held)} GB."
