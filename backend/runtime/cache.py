"""Results kept in memory and on disk, each bounded by size. Losing one costs a recomputation."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache

from .records import RECORD_FORMAT, dumps, loads
from .settings import settings
from .work import Work

T = TypeVar("T")


def cache_key(*determinants: object) -> str:
    """A name for the result that `determinants` fix. Their `repr` must be stable."""
    return hashlib.sha256(ascii((RECORD_FORMAT, determinants)).encode()).hexdigest()


class ResultCache:
    def __init__(self, folder: Path, memory_bytes: float, disk_bytes: float) -> None:
        self._folder, self._disk_bytes = folder, disk_bytes
        self._memory: LRUCache[str, bytes] = LRUCache(memory_bytes, getsizeof=len)
        self._lock = threading.Lock()

    def get(self, kind: type[T], key: str) -> T | None:
        with self._lock, suppress(OSError, ValueError, EOFError):
            data = self._memory.get(key) or self._read(key)
            result = loads(kind, data)
            self._remember(key, data)
            return result
        return None

    def put(self, key: str, result: object) -> None:
        data = dumps(result)
        with self._lock, suppress(OSError):
            self._remember(key, data)
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / f"{key}.json").write_bytes(data)
            self._trim()

    def get_or_run(self, kind: type[T], key: str, work: Callable[[], Work[T]]) -> Work[T]:
        result = self.get(kind, key)
        if result is None:
            result = yield from work()
            self.put(key, result)
        return result

    def _read(self, key: str) -> bytes:
        path = self._folder / f"{key}.json"
        data = path.read_bytes()
        with suppress(OSError):
            path.touch()
        return data

    def _remember(self, key: str, data: bytes) -> None:
        if len(data) <= self._memory.maxsize:
            self._memory[key] = data

    def _trim(self) -> None:
        entries = [(path.stat(), path) for path in self._folder.glob("*.json")]
        used = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            used += stat.st_size
            if used > self._disk_bytes:
                path.unlink(missing_ok=True)


@cache
def results() -> ResultCache:
    """This process's cache."""
    chosen = settings()
    return ResultCache(
        chosen.cache_folder / "results", chosen.cache_memory_mb * 1e6, chosen.cache_disk_mb * 1e6
    )
