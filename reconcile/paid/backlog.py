"""Which beliefs are due for a paid re-check, and which memories each is compared with."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID
from zlib import crc32

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from memories.models import Memory
from memories.terms import text_terms

if TYPE_CHECKING:
    from memories.vectors import VectorSet

BELIEFS_PER_RUN = 200
NEIGHBOURS = 20
DUE_AFTER = timedelta(days=30)
WORD_DIMENSIONS = 512


def due_beliefs() -> QuerySet[Memory]:
    """Longest unchecked first."""
    due = Memory.objects.comparable().exclude(recheck__checked_at__gt=timezone.now() - DUE_AFTER)
    return due.order_by(F("recheck__tried_at").asc(nulls_first=True), "created_at", "id")


class Neighbourhoods:
    """Loads each workspace's vectors once."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.note = note
        self.loaded: dict[str, VectorSet] = {}

    def of(self, beliefs: Sequence[Memory]) -> dict[UUID, list[UUID]]:
        """A belief that was written after its workspace was loaded is left out, and so stays due."""
        from memories import similarity

        by_workspace: dict[str, set[UUID]] = defaultdict(set)
        for belief in beliefs:
            by_workspace[belief.workspace].add(belief.id)
        nearest = {}
        for workspace, wanted in by_workspace.items():
            if workspace not in self.loaded:
                self.loaded[workspace] = self._load(workspace)
            stored = self.loaded[workspace]
            asking = [row for row, memory in enumerate(stored.ids) if memory in wanted]
            found, _ = similarity.top_k(stored.matrix[asking], stored.matrix, NEIGHBOURS + 1)
            for row, line in zip(asking, found.tolist(), strict=True):
                nearest[stored.ids[row]] = [stored.ids[other] for other in line if other != row][:NEIGHBOURS]
        return nearest

    def _load(self, workspace: str) -> "VectorSet":
        from memories import vectors

        among = Memory.objects.comparable().filter(workspace=workspace)
        stored = vectors.load(settings.MEMWEB_EMBED_MODEL, among)
        # A few without a vector are being indexed just now, and are compared on their own turn.
        count = among.count()
        if len(stored.ids) >= (0.9 * count if settings.MEMWEB_EMBED and count > NEIGHBOURS else count):
            return stored
        if count > NEIGHBOURS + 1:
            self.note("Some memories have no vector, so neighbours were chosen by the words that they share.")
        return _word_vectors(among)


def _word_vectors(among: QuerySet[Memory]) -> "VectorSet":
    import numpy as np

    from memories.vectors import VectorSet

    rows = list(among.order_by("id").values_list("id", "body"))
    holders: dict[str, list[int]] = defaultdict(list)
    for row, (_, body) in enumerate(rows):
        for term in text_terms(body):
            holders[term].append(row)
    matrix = np.zeros((len(rows), WORD_DIMENSIONS), np.float32)
    for term, held_by in holders.items():
        if len(held_by) > 1:
            sign, column = divmod(crc32(term.encode()) % (2 * WORD_DIMENSIONS), WORD_DIMENSIONS)
            matrix[held_by, column] += (1 - 2 * sign) * np.log1p(len(rows) / len(held_by))
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    return VectorSet([memory for memory, _ in rows], matrix)
