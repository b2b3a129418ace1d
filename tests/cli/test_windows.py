"""What Windows does differently, imitated here."""

import io
import os
import platform
import subprocess
import sys

from backend.cli import console
from backend.cli.main import main


def test_output_redirected_in_a_code_page_is_written_whole(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["numbers", "−3 π"]) == 0
    assert "π" in sys.stdout.buffer.getvalue().decode()


def test_the_progress_line_has_no_escape_code_and_does_not_wrap(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "6")
    console._overwrite("Loading")
    console._overwrite("Go")
    assert capsys.readouterr().err == "\rLoadi\r\rGo   \r"


def test_the_launcher_waits_for_the_server_and_passes_on_its_status(monkeypatch):
    started = []
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.delattr(os, "execve")
    monkeypatch.setattr(subprocess, "call", lambda command, env: started.append(env) or 3)
    assert main(["serve", "--model", "lab/mine"]) == 3
    assert started[0]["CUTAWAY_MODELS"] == "lab/mine"
