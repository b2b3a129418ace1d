"""The few lines of Python that reproduce a view. Each explorer's `snippet.py` builds on these."""

import dataclasses
from typing import Any

from .explorers import explorer_of


def assignment(variable: str, request: Any) -> str:
    """The statement that runs `request` and keeps its result in `variable`."""
    explorer = explorer_of(request)
    arguments = "".join(
        f"    {field.name}={value!r},\n"
        for field in dataclasses.fields(request)
        if (value := getattr(request, field.name)) != field.default or field.name == "model"
    )
    built = f"{explorer.name}.{explorer.request_name}(\n{arguments})"
    return f"request = {built}\n{variable} = finish({explorer.name}.{explorer.run_name}(request))\n"


def script(request: Any, *lines: str) -> str:
    """A script that runs `request` into `result`, and goes on with `lines`."""
    imports = (
        f"from cutaway.backend import {explorer_of(request).name}\n"
        "from cutaway.backend.runtime.work import finish\n\n"
    )
    return imports + assignment("result", request) + "".join(f"{line}\n" for line in lines)


def python_for(request: Any, pinned: Any = None) -> str:
    """The script for any explorer's request. `pinned` is a second request to compare it with."""
    return explorer_of(request).snippet(request, {"pinned": pinned})
