"""Where Cutaway's own files are, in a checkout or installed."""

import tempfile
from pathlib import Path

from .errors import InputError

ROOT = Path(__file__).resolve().parents[2]
ASSETS = ROOT / "assets"
EXAMPLES = ASSETS / "examples"
HOME_PICTURE = EXAMPLES / "edited.svg"


def unwritable(path: Path, error: Exception) -> InputError:
    """The error to raise when writing to `path` has failed with `error`."""
    cause = getattr(error, "strerror", None) or error
    return InputError(f"{path} cannot be written: {cause}. Make room, or choose another folder.")


def check_writable(folder: Path) -> None:
    """Make `folder` and try it, so that long work is refused before it starts and not after."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise unwritable(folder, error) from error
