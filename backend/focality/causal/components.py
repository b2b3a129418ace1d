"""Naming a head or an MLP, as `20.4` or `20.mlp`. Loads without torch."""

import re
from dataclasses import dataclass

from ...runtime.errors import InputError


@dataclass(frozen=True)
class Component:
    """One attention head, or one MLP."""

    layer: int
    """The layer that it writes, counting from 1, since layer 0 is the embedding."""
    head: int | None
    """None for the MLP."""

    @classmethod
    def named(cls, name: str) -> "Component":
        found = re.fullmatch(r"(\d{1,4})\.(\d{1,4}|mlp)", name.strip().lower())
        if not found or not int(found[1]):
            raise InputError(
                f"{name[:40]!r} is not a head or an MLP. Write LAYER.HEAD or LAYER.mlp, such as 20.4 "
                "or 20.mlp, with layers counted from 1 and heads from 0."
            )
        return cls(int(found[1]), None if found[2] == "mlp" else int(found[2]))

    @property
    def name(self) -> str:
        return f"{self.layer}.{'mlp' if self.head is None else self.head}"

    def __str__(self) -> str:
        return f"{'the MLP' if self.head is None else f'head {self.head}'} of layer {self.layer}"

    def check_within(self, layers: int, heads: int) -> None:
        if self.layer > layers or (self.head or 0) >= heads:
            raise InputError(
                f"There is no {self.name}: this model has layers 1 to {layers}, each with heads 0 to "
                f"{heads - 1}."
            )
