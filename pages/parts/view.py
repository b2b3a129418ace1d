"""A page's request and selection: edited by widgets, kept across pages, and mirrored in the link."""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args, get_type_hints

import streamlit as st

from backend.explorers import Stop
from backend.models.catalogue import model_spec
from backend.runtime.errors import InputError
from backend.runtime.records import field_names, fields_of
from backend.sharing.links import from_link, to_link

from .frame import literal
from .selections import Selection

R = TypeVar("R")

_UNDO_DEPTH = 200
_LAG_SECONDS = 5
_TRACKING = re.compile(r"v$|utm_|.*clid$")
"""Link parameters that are no field, and no damage either."""


class View(Generic[R]):
    """Holds fields rather than a request, so that what was typed survives being refused."""

    def __init__(self, example: R, selection: Selection, tour: Sequence[Stop]) -> None:
        self._example, self._unselected, self.tour = example, selection, tour
        self._name = type(example).__name__
        fresh: dict[str, Any] = {"link": {}, "history": [], "fault": None, "ignored": {}}
        self._state = st.session_state.setdefault(
            self._name, fresh | {"fields": fields_of(example) | fields_of(selection)}
        )
        self.current: R | None = None
        """The request, once it has been accepted in this run."""
        link = st.query_params.to_dict()
        # A click sent before the browser got the new address still carries an old one.
        settled = time.monotonic() - self._state.get("changed", -math.inf) > _LAG_SECONDS
        if link and link != self._state["link"] and (settled or set(link) <= {"tour", "present"}):
            self._open(link)

    def _open(self, link: dict[str, str]) -> None:
        self._state["link"] = link
        try:
            request, ignored = from_link(self._example, link)
            selection, unread = from_link(self._unselected, link)
        except InputError as error:
            self._state["fault"] = f"This link cannot be opened. {error}"
            return
        if selection and selection.tour and not request:
            self.select(present=selection.present)
            self.go_to(selection.tour)
        elif request or selection:
            request, selection = request or self._example, selection or self._unselected
            self._state["fields"] = fields_of(request) | fields_of(selection)
        foreign = (
            name for name in link if name not in self._state["fields"] and not _TRACKING.match(name)
        )
        self._state["ignored"] = (
            ignored | unread | dict.fromkeys(foreign, "This page has no such field.")
        )

    def __getitem__(self, field: str) -> Any:
        return self._state["fields"][field]

    def _part(self, like: Any) -> dict[str, Any]:
        return {field: self[field] for field in fields_of(like)}

    @property
    def selected(self) -> dict[str, Any]:
        """The fields of the selection, as they stand."""
        return self._part(self._unselected)

    def select(self, **fields: Any) -> None:
        """Set fields without adding a step to the undo history."""
        self._state.update(fields=self._state["fields"] | fields, changed=time.monotonic())

    def change(self, **fields: Any) -> None:
        """Set fields as one step that can be undone."""
        history = [*self._state["history"], self._part(self._example)][-_UNDO_DEPTH:]
        self._state.update(history=history, fault=None, ignored={})
        self.select(**fields)

    def go_to(self, number: int) -> None:
        """Show a stop of the tour. Past either end, the view stays as it is."""
        if not 1 <= number <= len(self.tour):
            return self.select(tour=number)
        if not 1 <= self["tour"] <= len(self.tour):
            self._state["before the tour"] = self._state["fields"]
        stop, staged = self.tour[number - 1], {"tour": number, "present": self["present"]}
        return self.change(
            **fields_of(stop.request), **fields_of(self._unselected) | {**stop.selection} | staged
        )

    def end_tour(self) -> None:
        """Give back the view that the tour replaced."""
        self.change(
            **self._state.pop("before the tour", {}) | {"tour": 0, "present": self["present"]}
        )

    @property
    def can_undo(self) -> bool:
        return bool(self._state["history"])

    def undo(self) -> None:
        if self.can_undo:
            self.select(**self._state["history"].pop())

    def among(self, field: str, options: Sequence[Any], otherwise: Any = None) -> Any:
        """The field's value if it is one of `options`, since a link can hold any value."""
        return self[field] if self[field] in options else otherwise

    def bound(
        self, field: str, options: Sequence[Any] | None = None, otherwise: Any = None, **also: Any
    ) -> dict[str, Any]:
        """Arguments that tie a widget to `field`. Changing it changes the fields in `also` too."""
        key = f"{self._name}-{field}"
        store = self.change if field in fields_of(self._example) else self.select
        st.session_state[key] = (
            self[field] if options is None else self.among(field, options, otherwise)
        )
        return {"key": key, "on_change": lambda: store(**{field: st.session_state[key]}, **also)}

    def choices(self, field: str) -> tuple[Any, ...]:
        """The values that a field of the selection may take, from its `Literal` type."""
        return get_args(get_type_hints(type(self._unselected))[field])

    def open_tab(self) -> Any:
        """Draws the page's tabs, and gives the open one. Only that one is filled."""
        names = self.choices("tab")
        return st.container(key="tab").tabs(names, **self.bound("tab"))[names.index(self["tab"])]

    def model_picker(self, offered: Sequence[str], **also: Any) -> None:
        self._state["fields"]["model"] = model_spec(self["model"]).name
        st.selectbox(
            "Model",
            offered,
            format_func=lambda name: Path(name).name,
            **self.bound("model", offered, **also),
        )

    def report_link(self) -> None:
        """Say which parts of the link could not be read."""
        if self._state["fault"]:
            st.error(literal(self._state["fault"]), icon=":material/link_off:")
            st.button("Start afresh", on_click=self.change)
            st.stop()
        for field, reason in self._state["ignored"].items():
            first = field == field_names(self._example)[0]
            instead = " This page shows the example's instead." if first else ""
            st.warning(
                literal(f"This link's “{field[:40]}” was ignored. {reason}{instead}"),
                icon=":material/link_off:",
            )

    def request(self, offered: Sequence[str]) -> R:
        """The request as it stands. A link cannot name a model that the host does not offer."""
        check_offered("model", self["model"], offered)
        self.current = type(self._example)(**self._part(self._example))
        selection = type(self._unselected)(**self._part(self._unselected))
        link = self._state["link"] = to_link(self.current, selection)
        if st.query_params.to_dict() != link:
            st.query_params.from_dict(link)
        return self.current


def check_offered(what: str, name: str, offered: Sequence[str]) -> None:
    if name not in offered:
        raise InputError(f"This host does not offer the {what} {name[:80]!r}. Pick another.")
