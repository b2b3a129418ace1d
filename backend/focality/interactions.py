"""Harsanyi interactions of a game whose subsets are indexed by bit mask, and their focality."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

TYPES = ("operand", "operator", "operand_operator", "background")
_ROUNDING = 1e-12
"""A layer whose mean |I| is below this has only rounding error, and no focality."""


def _variable_count(values: np.ndarray) -> int:
    return values.shape[-1].bit_length() - 1


def interactions(values: Float[np.ndarray, "layer subset"]) -> Float[np.ndarray, "layer subset"]:
    """Invert v(T) = sum of I(S) over S in T, one variable at a time."""
    effects = np.array(values, np.float64, order="C")  # The alternating sum amplifies rounding.
    for variable in range(_variable_count(values)):
        halves = effects.reshape(len(effects), -1, 2, 2**variable)
        halves[:, :, 1] -= halves[:, :, 0]
    return effects


def type_members(roles: Sequence[str]) -> Bool[np.ndarray, "type subset"]:
    """Which non-empty subsets are of each of `TYPES`."""
    subsets = np.arange(2 ** len(roles))
    operand, operator = (
        subsets & sum(1 << index for index, role in enumerate(roles) if role == wanted) != 0
        for wanted in ("operand", "operator")
    )
    members = [operand & ~operator, operator & ~operand, operand & operator, ~operand & ~operator]
    return np.array(members) & (subsets > 0)


def order_members(variables: int) -> Bool[np.ndarray, "order subset"]:
    return np.bitwise_count(np.arange(2**variables)) == np.arange(1, variables + 1)[:, None]


def focality(
    effects: Float[np.ndarray, "layer subset"], members: Bool[np.ndarray, "group subset"]
) -> Float[np.ndarray, "layer group"]:
    """Mean |I| in each group, over the mean |I| of all non-empty subsets. NaN where undefined."""
    strength = np.abs(effects)
    overall = strength[:, 1:].mean(1, keepdims=True)
    sizes = members.sum(1)
    in_group = strength @ members.T / np.where(sizes > 0, sizes, np.nan)
    return in_group / np.where(overall > _ROUNDING, overall, np.nan)


def noise_focality(members: Bool[np.ndarray, "group subset"]) -> Float[np.ndarray, " group"]:
    """What independent noise in v would give: an order-m interaction then grows as 2^(m/2)."""
    return focality(2 ** (np.bitwise_count(np.arange(members.shape[1]))[None] / 2), members)[0]
