"""Searches let the saves of their own process go first."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memories.inputs.ops import Op
from memories.write.batch import batches
from reconcile.service import turns, writing
from tests.support import found, write

pytestmark = pytest.mark.usefixtures("store")


def on_a_thread(work, *arguments):
    try:
        return work(*arguments)
    finally:
        connection.close()


@pytest.fixture
def held_save(monkeypatch):
    """Starts a save that stops before it writes, until the event is set."""
    write("The kiln is in the shed.")
    arrived, released, write_batch = threading.Event(), threading.Event(), batches.write_batch

    def held(*arguments, **options):
        arrived.set()
        released.wait()
        write_batch(*arguments, **options)

    monkeypatch.setattr(batches, "write_batch", held)
    with ThreadPoolExecutor(1) as pool:
        save = pool.submit(on_a_thread, writing.write_one, Op(body="The kiln needs a new lid."))
        assert arrived.wait(60)
        yield released
        released.set()
        save.result()


def test_a_search_waits_for_a_save_that_is_under_way(held_save, monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 60)
    threading.Timer(0.5, held_save.set).start()
    assert "The kiln needs a new lid." in found("kiln")


def test_a_save_that_is_stuck_does_not_stop_searches(held_save):
    assert found("kiln") == ["The kiln is in the shed."]
