"""What is selected on any page. A link holds it beside the request, but it changes no run.

A number that is out of range, such as -1, stands for the page's own choice.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    present: bool = False
    tour: int = 0
    """The stop of the tour that is showing, counting from 1. It is 0 outside the tour."""
