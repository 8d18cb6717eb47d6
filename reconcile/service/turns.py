"""Within one process, searches let the saves that are under way go first.

Saves to a workspace go one at a time, so a search that takes the interpreter from one holds up all behind it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A save can also be waiting for another process, and that must not stop searches.
LONGEST_WAIT_SECONDS = 0.12

_saving = 0
_changed = threading.Condition()


@contextmanager
def saving() -> Iterator[None]:
    global _saving
    with _changed:
        _saving += 1
    try:
        yield
    finally:
        with _changed:
            _saving -= 1
            _changed.notify_all()


def wait_for_saves() -> None:
    with _changed:
        _changed.wait_for(lambda: not _saving, LONGEST_WAIT_SECONDS)
