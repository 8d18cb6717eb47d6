"""Embeds a large batch in the background, while it is being written and while its first vectors are stored."""

import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from memories import indexing, slots
from memories.models import Memory

if TYPE_CHECKING:
    import numpy as np


@contextmanager
def embedding(memories: Sequence[Memory]) -> Iterator[indexing.Known]:
    """Gives `index_backlog` its `known`. What is not asked for by the end of the block is dropped."""
    stored = slots.holders_of_text({memory.text_key for memory in memories}).values()
    wanted = {memory.text_key: memory for memory in memories}
    for key in stored:
        wanted.pop(key, None)
    stop = threading.Event()
    places: dict[bytes, tuple[Future[np.ndarray], int]] = {}

    def embed(chunk: list[Memory]) -> "np.ndarray":
        from memories.embedder import load_embedder

        return load_embedder().embed([indexing.text_for_vector(memory) for memory in chunk], stop)

    def take(keys: Collection[bytes]) -> "dict[bytes, np.ndarray]":
        taken = {key: places.pop(key) for key in keys if key in places}
        return {key: matrix.result()[row] for key, (matrix, row) in taken.items()}

    helper, queue = ThreadPoolExecutor(1), list(wanted.values())
    try:
        for start in range(0, len(queue), indexing.CHUNK):
            chunk = queue[start : start + indexing.CHUNK]
            matrix = helper.submit(embed, chunk)
            places.update((memory.text_key, (matrix, row)) for row, memory in enumerate(chunk))
        yield take
    finally:
        stop.set()
        helper.shutdown(cancel_futures=True)
