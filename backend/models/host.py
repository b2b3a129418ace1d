"""The cores and memory that this process may use. A container's quota is not what the host reports."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""The folder and the file of a memory limit, under cgroup v2 and under v1's memory controller."""


def processor_name() -> str:
    """The model of the CPU, which Linux alone does not give to `platform`."""
    with suppress(OSError):
        if named := re.search(
            r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8"), re.M
        ):
            return named[1]
    return platform.processor() or platform.machine()


@cache
def usable_cores() -> int:
    """The cores that a container's quota and the process's affinity leave it."""
    from joblib import cpu_count

    return cpu_count()


def usable_memory() -> int:
    """In bytes: the least of the host's memory and the limit of each cgroup around this process."""
    groups = dict.fromkeys(_LIMIT_FILES, "/")
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text("utf-8").splitlines():
            _, controller, path = line.split(":", 2)
            groups[controller] = path
    limits = [psutil.virtual_memory().total]
    for controller, (folder, name) in _LIMIT_FILES.items():
        group = PurePosixPath(groups[controller].lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int((_CGROUPS / folder / level / name).read_text("utf-8")))
    return min(limits)
