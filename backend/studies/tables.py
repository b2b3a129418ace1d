"""Tables that pandas reads back, and that a spreadsheet does not run."""

import gzip
from pathlib import Path

import pandas as pd

from ..runtime.errors import InputError

_FORMULA = r"^(\s*[=+@-]|\t|\r)"


def as_csv(table: pd.DataFrame) -> str:
    """`table` as CSV. Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    return table.replace(_FORMULA, r"'\1", regex=True).to_csv(index=False, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` as gzipped CSV. Equal tables give equal bytes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(as_csv(table).encode(), mtime=0))
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another --out."
        ) from error
