"""Arrays as tidy tables: one row for each element, and one column for each axis."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def tidy(axes: Mapping[str, Iterable[Any]], **columns: Any) -> "pd.DataFrame":
    """`axes` names and labels the axes in order. Each of `columns` is broadcast over them."""
    import pandas as pd  # Slow to import, and pages draw results without it.

    labels = [list(along) for along in axes.values()]
    shape = tuple(map(len, labels))
    flat = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    return pd.DataFrame(flat, pd.MultiIndex.from_product(labels, names=list(axes))).reset_index()
