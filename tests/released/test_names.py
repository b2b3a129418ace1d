import inspect
import json
import re
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from backend.cli.main import main
from backend.moved import MOVED
from tests.released.surface import flags, members, parameters

RELEASED = json.loads((Path(__file__).parent / "names.json").read_text("utf-8"))


def accepts_every_call(old, new):
    """Whether each way of calling the `old` parameters binds to the same names in `new`."""

    def positional(listed):
        return re.sub(r"\*.*|=", "", " ".join(listed)).split()

    kept = all(name in new or f"{name}=" in new for name in old if name != "*")
    added = (name for name in new if name not in old)
    in_order = positional(new)[: len(positional(old))] == positional(old)
    return kept and in_order and all(name[0] == "*" or name[-1] == "=" for name in added)


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        ("a b=", True),
        ("a= b= c= * d=", True),
        ("a b", False),
        ("a c= b=", False),
        ("a * b=", False),
        ("a b= * c", False),
        ("x b=", False),
    ],
)
def test_the_comparison_knows_a_breaking_change(new, accepted):
    assert accepts_every_call(["a", "b="], new.split()) == accepted


def renamed(old, value):
    """`old`, with today's name for each field that `runtime.renamed.formerly` still accepts."""
    build = getattr(value, "__init__", None)
    wrapped = inspect.isclass(value) and inspect.isfunction(build)
    names = inspect.getclosurevars(build).nonlocals.get("new_names", {}) if wrapped else {}
    return re.sub(r"\w+", lambda name: names.get(name[0], name[0]), old).split()


def fault_in(module, name, old):
    *owner, last = name.split(".")
    try:
        holder = reduce(getattr, owner, module)
        if owner and old is None and last in members(holder):
            return None
        value = getattr(holder, last)
    except AttributeError:
        return f"{name} is gone"
    if old is not None and not accepts_every_call(renamed(old, value), new := parameters(value)):
        return f"{name} took ({old}), and takes ({' '.join(new)})"
    return None


@pytest.mark.parametrize("path", RELEASED["modules"])
def test_every_released_name_and_signature_still_works(path):
    module, names = import_module(path), RELEASED["modules"][path]
    assert [fault for item in names.items() if (fault := fault_in(module, *item))] == []


def test_every_released_command_keeps_its_flags():
    today = flags(main)
    released = {(c, flag) for c, found in RELEASED["commands"].items() for flag in found.split()}
    assert released - {(c, flag) for c, found in today.items() for flag in found} == set()


def test_a_moved_module_is_the_same_module_and_an_unknown_name_is_still_missing():
    assert import_module("backend.runtime.catalogue") is import_module("backend.models.catalogue")
    assert not hasattr(import_module("backend.examples"), "NO_SUCH_EXAMPLE")


def test_old_paths_work_under_the_installed_name_too(as_installed):
    rows = {old: new for old, new in MOVED.items() if old.startswith("backend")}
    code = f"""
import pkgutil, sys
for old, new in {rows}.items():
    assert pkgutil.resolve_name("cutaway." + old) is pkgutil.resolve_name("cutaway." + new), old
assert "backend" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=as_installed, check=True)
