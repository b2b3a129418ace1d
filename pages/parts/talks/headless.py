"""Rehearses the talk on standard input with no browser, and prints each slide as a line of JSON."""

import logging
import sys
from contextlib import redirect_stdout

from streamlit.testing.v1 import AppTest

from backend.runtime.records import dumps
from backend.talks.slides import Slide
from backend.talks.talk import from_bytes

_SCRIPT = """
import streamlit as st
from pages.parts.talks.rehearsal import rehearse

st.session_state["slide"] = rehearse(st.session_state["step"])
"""
_A_DAY = 86_400


def main() -> None:
    logging.getLogger("streamlit").setLevel(logging.ERROR)
    app, out = AppTest.from_string(_SCRIPT, default_timeout=_A_DAY), sys.stdout.buffer
    for step in from_bytes(sys.stdin.buffer.read()).steps:
        app.session_state["step"] = step
        with redirect_stdout(sys.stderr):
            failed = app.run().exception
        out.write(dumps(Slide(fault=failed[0].message) if failed else app.session_state["slide"]))
        out.write(b"\n")
        out.flush()


if __name__ == "__main__":
    main()
