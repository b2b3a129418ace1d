"""The few lines of Python that reproduce a view."""

import dataclasses
from typing import Any

from .focality import FocalityRequest
from .maze import MazeRequest
from .occam import OccamRequest

_CALLS = {
    FocalityRequest: ("focality", "analyse", "print(result.by_type, result.by_order)"),
    OccamRequest: ("occam", "generate", "print(result.reply)"),
    MazeRequest: ("maze", "solve", "print(result.after.path)"),
}


def _built(request: Any) -> str:
    arguments = "".join(
        f"    {field.name}={value!r},\n"
        for field in dataclasses.fields(request)
        if (value := getattr(request, field.name)) != field.default or field.name == "model"
    )
    return f"{type(request).__name__}(\n{arguments})"


def python_for(request: Any, pinned: FocalityRequest | None = None) -> str:
    explorer, call, shown = _CALLS[type(request)]
    lines = f"""from cutaway.backend import {explorer}
from cutaway.backend.runtime.work import finish

request = {explorer}.{_built(request)}
result = finish({explorer}.{call}(request))
{shown}
"""
    if pinned:
        pinned = dataclasses.replace(pinned, metric=request.metric, sign=request.sign)
        lines += f"\npinned = finish(focality.analyse(focality.{_built(pinned)}))\n"
    return lines
