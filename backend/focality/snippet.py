"""The Python that reproduces a view of the focality page."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..snippets import assignment, script
from .request import FocalityRequest


def python_for(request: FocalityRequest, selection: Mapping[str, Any]) -> str:
    lines = script(request, "print(result.to_frame())")
    if pinned := selection.get("pinned"):
        pinned = replace(pinned, metric=request.metric, sign=request.sign)
        lines += "\n" + assignment("pinned", pinned)
    return lines
