"""An import hook that keeps moved modules and names importable at their old paths.

A hook does this in place of a file at each old path, so that the tree shows only today's layout.
Nothing is imported until an old path is used.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


class _Loader:
    """Loads a module that has no file, by calling `fill` on an empty one."""

    def __init__(self, fill: Callable[[ModuleType], None]) -> None:
        self.exec_module = fill

    def create_module(self, spec: ModuleSpec) -> None:
        return None


class _SourceLoader(SourceFileLoader):
    """Loads a file as usual, after calling `fill` on its empty module."""

    fill: Callable[[ModuleType], None]

    def exec_module(self, module: ModuleType) -> None:
        self.fill(module)
        super().exec_module(module)


class AliasFinder:
    """A finder for `sys.meta_path` that applies a table of moves, such as the one in `moved.py`."""

    def __init__(self, moved: Mapping[str, str], prefix: str) -> None:
        """`prefix` goes before every path: `cutaway.` when installed, and nothing in a checkout."""
        rows = {prefix + old: prefix + new for old, new in moved.items()}
        self._modules = {old: new for old, new in rows.items() if ":" not in old}
        self._names: dict[str, dict[str, str]] = {}
        for old in rows.keys() - self._modules.keys():
            module, name = old.split(":")
            self._names.setdefault(self._modules.get(module, module), {})[name] = rows[old]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """How to load `name` if it or one of its names has moved, and else None."""
        if name in self._modules:
            return ModuleSpec(name, _Loader(self._replace))  # type: ignore[arg-type]
        if name not in self._names:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return ModuleSpec(name, _Loader(self._forward_names))  # type: ignore[arg-type]
        spec.loader = loader = _SourceLoader(name, spec.origin)
        loader.fill = self._forward_names
        return spec

    def _replace(self, module: ModuleType) -> None:
        """An import returns whatever its loader leaves in `sys.modules`."""
        sys.modules[module.__name__] = import_module(self._modules[module.__name__])

    def _forward_names(self, module: ModuleType) -> None:
        moved = self._names[module.__name__]

        def look_up(name: str) -> Any:
            if name not in moved:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            home, new_name = moved[name].split(":")
            return getattr(import_module(home), new_name)

        vars(module)["__getattr__"] = look_up
