"""Lets PostgreSQL store one part of a large write while Python prepares the next."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.backends.utils import CursorWrapper


class _Queue(threading.local):
    helper: ThreadPoolExecutor | None = None
    unfinished: list[Future[None]]


_queue = _Queue()


def submit(write: Callable[[CursorWrapper], object]) -> None:
    """Runs `write` at once, or inside `allowed`, on another thread. It must not compute what it writes."""
    cursor, errors = connection.cursor(), connection.wrap_database_errors

    def run() -> None:
        with errors, cursor:
            write(cursor)

    if _queue.helper:
        _queue.unfinished.append(_queue.helper.submit(run))
    else:
        run()


@contextmanager
def allowed() -> Iterator[None]:
    """Statements keep their order: a query, and the end of the block, wait for the writes and raise their errors."""

    def catch_up() -> None:
        while _queue.helper and _queue.unfinished:
            _queue.unfinished.pop(0).result()

    def in_turn(execute: Callable[..., Any], *arguments: Any) -> Any:
        catch_up()
        return execute(*arguments)

    with connection.execute_wrapper(in_turn), ThreadPoolExecutor(1) as helper:
        _queue.helper, _queue.unfinished = helper, []
        try:
            yield
            catch_up()
        finally:
            _queue.helper = None
