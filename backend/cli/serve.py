"""`serve`: Streamlit in a fresh process, so that the code is loaded once and under one name."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

from ..runtime.paths import ROOT
from ..runtime.settings import settings
from .options import add_command


def streamlit_command(options: Sequence[str]) -> list[str]:
    """Streamlit reads the `.streamlit/` beside `app.py`, wherever it is started from."""
    addressed = "STREAMLIT_SERVER_ADDRESS" in os.environ or any(
        option.startswith("--server.address") for option in options
    )
    loopback = [] if addressed else ["--server.address", "127.0.0.1"]
    streamlit = [sys.executable, "-P", "-m", "streamlit"]
    return [*streamlit, "run", str(ROOT / "app.py"), *loopback, *options]


def serve(arguments: argparse.Namespace) -> int:
    settings()  # A fault in the settings file is reported here, not to the first visitor.
    added = [*os.environ.get("CUTAWAY_MODELS", "").splitlines(), *arguments.model]
    command = streamlit_command(arguments.passed_on)
    os.execve(command[0], command, os.environ | {"CUTAWAY_MODELS": "\n".join(added)})


def add_commands(commands: Any) -> None:
    purpose = (
        "start the app, on loopback unless given --server.address; other options go to Streamlit"
    )
    option = add_command(commands, "serve", purpose, serve)
    option("--model", action="append", default=[], help="offer this model too")
