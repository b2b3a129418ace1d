import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from backend.runtime.settings import ROOT

PATIENCE_MS = 90_000


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Starts `COMMAND serve` with an empty cache, and gives its address."""

    @contextmanager
    def serve(command, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        settings = tmp_path_factory.mktemp("server") / "settings.toml"
        settings.write_text(f"cache_folder = '{settings.parent}'")
        options = ["serve", "--server.port", str(port), "--server.headless", "true"]
        server = subprocess.Popen(
            [*command, *options], cwd=folder, env=os.environ | {"CUTAWAY_SETTINGS": str(settings)}
        )
        try:
            for _ in range(300):
                with (
                    suppress(OSError),
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/_stcore/health"),
                ):
                    break
                assert server.poll() is None, "The server did not start."
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()

    return serve


@pytest.fixture(scope="session")
def address(serving):
    with serving([sys.executable, "-m", "backend"], ROOT) as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A projector-sized page. The test fails on a script error, or a request to another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, has_touch=True)
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    context.route(
        lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse
    )
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    crashed = page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert faults + crashed == []
