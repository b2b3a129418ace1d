"""From starting a server to a new browser tab having drawn, against a one-line Streamlit app."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..runtime.errors import CutawayError
from ..runtime.paths import ROOT
from .timing import Race, Timed, typical

_OPTIONS = "--server.address 127.0.0.1 --server.headless true --browser.gatherUsageStats false"
_MILESTONES = {
    "The first picture": ("svg.maze", 7),
    "The whole home page": (".st-key-card-occam .annotation", 3),
}
"""For each, the CSS selector that shows it has been drawn, and how many rounds are timed."""


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise CutawayError("Streamlit did not start. Run `cutaway serve` to see why.")


def _time_to_draw(browser: Any, script: Path, selector: str) -> Timed[bool]:
    port, began = _free_port(), time.perf_counter()
    command = [sys.executable, "-m", "streamlit", "run", str(script), "--server.port", str(port)]
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen([*command, *_OPTIONS.split()], stdout=quiet, stderr=quiet) as server,
        browser.new_context() as context,
    ):
        try:
            page = context.new_page()
            _wait_for(server, port)
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
            page.evaluate("() => new Promise(requestAnimationFrame)")  # It has now been painted.
            seconds = time.perf_counter() - began
            return Timed(seconds, page.get_by_test_id("stException").count() == 0)
        finally:
            server.kill()


def first_picture() -> Iterator[Race | str]:
    """Time the home page on a new server against a one-line app, if Chromium is installed."""
    if not find_spec("playwright"):
        yield "The first picture is not timed: it needs Playwright, from the test extra."
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(chromium).exists():
            yield "The first picture is not timed: it needs Chromium. Run: playwright install chromium"
            return
        browser = playwright.chromium.launch(executable_path=chromium)
        script = Path(folder) / "one_line.py"
        script.write_text("import streamlit; streamlit.write('Drawn')")
        for work, (selector, rounds) in _MILESTONES.items():
            sides = (ROOT / "app.py", selector), (script, "[data-testid=stMarkdown] p")
            runs = [_time_to_draw(browser, *side) for _ in range(rounds) for side in sides]
            times = typical(runs[0::2]).seconds, typical(runs[1::2]).seconds
            drawn = all(run.result for run in runs)
            yield Race(f"{work} on a cold server", "a one-line app", *times, drawn)
