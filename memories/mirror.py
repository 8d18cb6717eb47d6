"""A long-lived process keeps all vectors in memory, which makes one exact search a single product."""

import threading
from uuid import UUID

import numpy as np

from memories import bulk, similarity, vectors
from memories.models import Embedding

# Set by the web server and the MCP server. A command asks pgvector instead: it would load them for one query.
enabled = False


class Mirror:
    """Only ever grows. It may name memories that are gone, so callers check its answers in the database."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.lock = threading.Lock()
        self.serial = -1
        self.size = 0
        self.ids = np.zeros(0, "V16")
        self.matrix = np.zeros((0, 0), np.float32)

    def refresh(self) -> None:
        [(latest,)] = bulk.fetch(
            "SELECT coalesce(max(serial), 0) FROM memories_embedding WHERE model = %s", [self.model]
        )
        with self.lock:
            if latest > self.serial:
                new = Embedding.objects.filter(model=self.model, serial__gt=self.serial, serial__lte=latest)
                expected = 0 if self.size else new.count()
                for ids, block in vectors.read_chunks(new):
                    self._append(ids, block, expected)
                self.serial = latest

    def _append(self, ids: np.ndarray, block: np.ndarray, expected: int) -> None:
        end = self.size + len(ids)
        if end > len(self.ids):
            # Pages that are never written cost nothing, so the spare room is free.
            room = max(end, expected) * 2
            grown_ids, grown = np.zeros(room, "V16"), np.zeros((room, block.shape[1]), np.float32)
            if self.size:
                grown_ids[: self.size], grown[: self.size] = self.ids[: self.size], self.matrix[: self.size]
            self.ids, self.matrix = grown_ids, grown
        self.ids[self.size : end], self.matrix[self.size : end] = ids, block
        self.size = end

    def ranked(self, query: np.ndarray, floor: float, most: int) -> tuple[dict[UUID, float], bool]:
        """Up to `most` memories at a cosine of `floor` or more, best first, and whether those are all."""
        with self.lock:
            ids, matrix = self.ids[: self.size], self.matrix[: self.size]
        if not len(ids):
            return {}, True
        rows, cosines = similarity.top_k(query[None], matrix, most)
        close = cosines[0] >= floor
        keys = ids[rows[0][close]].tolist()
        scores = cosines[0][close].tolist()
        return {UUID(bytes=key): score for key, score in zip(keys, scores, strict=True)}, len(keys) < most


_mirrors: dict[str, Mirror] = {}


def mirror_of(model: str) -> Mirror:
    mirror = _mirrors.get(model) or _mirrors.setdefault(model, Mirror(model))
    mirror.refresh()
    return mirror
