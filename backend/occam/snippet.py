"""The Python that reproduces a view of the OccamLLM page."""

from collections.abc import Mapping
from typing import Any

from ..snippets import script
from .request import OccamRequest


def python_for(request: OccamRequest, selection: Mapping[str, Any]) -> str:
    return script(request, "print(result.reply)")
