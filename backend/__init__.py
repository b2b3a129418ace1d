"""Everything that Cutaway computes. Nothing here imports Streamlit."""

import sys

from .moved import MOVED
from .runtime.aliases import AliasFinder

sys.meta_path.insert(0, AliasFinder(MOVED, prefix=__name__.removesuffix("backend")))
