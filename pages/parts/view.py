"""A page's request: edited by widgets, kept across pages, and mirrored in the link."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import streamlit as st

from backend.runtime.catalogue import model_spec
from backend.runtime.errors import InputError
from backend.runtime.links import from_link, to_link

from .frame import literal

R = TypeVar("R")

_UNDO_DEPTH = 200
_LAG_SECONDS = 5


class View(Generic[R]):
    """Holds fields rather than a request, so that what was typed survives being refused."""

    def __init__(self, example: R) -> None:
        self._kind = type(example)
        self._name = self._kind.__name__
        self._state = st.session_state.setdefault(
            self._name, {"fields": dict(vars(example)), "link": {}, "history": [], "fault": None}
        )
        link = st.query_params.to_dict()
        # A click sent before the browser got the new address still carries an old one.
        settled = time.monotonic() - self._state.get("changed", -math.inf) > _LAG_SECONDS
        if link and link != self._state["link"] and settled:
            self._open(link)

    def _open(self, link: dict[str, str]) -> None:
        self._state["link"] = link
        try:
            if (request := from_link(self._kind, link)) is not None:
                self._state["fields"] = dict(vars(request))
        except InputError as error:
            self._state["fault"] = f"This link cannot be opened. {error}"

    def __getitem__(self, field: str) -> Any:
        return self._state["fields"][field]

    def change(self, **fields: Any) -> None:
        history = [*self._state["history"], self._state["fields"]][-_UNDO_DEPTH:]
        self._state.update(fields=self._state["fields"] | fields, history=history, fault=None)
        self._state["changed"] = time.monotonic()

    @property
    def can_undo(self) -> bool:
        return bool(self._state["history"])

    def undo(self) -> None:
        if self.can_undo:
            self._state.update(fields=self._state["history"].pop(), changed=time.monotonic())

    def bound(
        self, field: str, options: Sequence[Any] | None = None, **also: Any
    ) -> dict[str, Any]:
        """Arguments that tie a widget to `field`. Changing it changes the fields in `also` too."""
        key = f"{self._name}-{field}"
        st.session_state[key] = self[field] if options is None or self[field] in options else None
        return {
            "key": key,
            "on_change": lambda: self.change(**{field: st.session_state[key]}, **also),
        }

    def model_picker(self, offered: Sequence[str]) -> None:
        self._state["fields"]["model"] = model_spec(self["model"]).name
        st.selectbox(
            "Model",
            offered,
            format_func=lambda name: Path(name).name,
            **self.bound("model", offered),
        )

    def request(self, offered: Sequence[str]) -> R:
        """The request as it stands. A link cannot name a model that the host does not offer."""
        if self._state["fault"]:
            st.error(literal(self._state["fault"]), icon=":material/link_off:")
            st.button("Start afresh", on_click=self.change)
            st.stop()
        if self["model"] not in offered:
            raise InputError(
                f"This host does not offer the model {self['model'][:80]!r}. Pick another."
            )
        request = self._kind(**self._state["fields"])
        link = self._state["link"] = to_link(request)
        if st.query_params.to_dict() != link:
            st.query_params.from_dict(link)
        return request
