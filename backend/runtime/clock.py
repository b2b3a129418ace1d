"""A clock that stands still while the process is paused.

Freeing a model can hold Python's lock for seconds, and a laptop can sleep. No page can poll
meanwhile, so that time must not count against anyone.
"""

import threading
import time

_TICK_SECONDS = 0.05


class AwakeClock:
    """Counts the seconds in which a thread of this process could have run."""

    def __init__(self) -> None:
        self._latest = 0.0, time.monotonic()
        """The reading at the latest tick, and when that was."""
        threading.Thread(target=self._tick, daemon=True).start()

    def now(self) -> float:
        reading, when = self._latest
        return reading + min(time.monotonic() - when, 2 * _TICK_SECONDS)

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self._latest = self.now(), time.monotonic()
