"""What lies near each op of a batch that is about to be written: stored memories and earlier ops."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memories.errors import ModelUnavailable
from memories.models import Backlog, Memory
from memories.progress import Progress, silent
from memories.read import slots
from memories.vectors import index_queue, matrices, neighbours, storage
from memories.vectors.embedder import Embedder, load_embedder
from memories.vectors.scope import Scope
from memories.write.batch.entries import Entry


class Near(NamedTuple):
    """A stored memory, or the unsaved memory of the earlier op at `batch_index`."""

    memory: Memory
    batch_index: int | None
    cosine: float

    @property
    def path(self) -> str | None:
        return self.memory.path if self.batch_index is None else None


@dataclass
class BatchVectors:
    model: str
    by_text: dict[bytes, np.ndarray]
    passages: storage.PassageVectors

    def store(self, memories: list[Memory]) -> None:
        # What remains of a displaced memory was no op, and waits in the backlog.
        if ops := [memory for memory in memories if memory.text_key in self.by_text]:
            matrix = np.stack([self.by_text[memory.text_key] for memory in ops])
            storage.store(self.model, ops, matrix, self.passages)


def embed_batch(entries: list[Entry], most_backlog: int | None, progress: Progress = silent) -> BatchVectors:
    """Embed the ops, once the store's own vectors are complete. Raises ModelUnavailable if they cannot be."""
    embedder = load_embedder()
    workspaces = {entry.memory.workspace for entry in entries}
    waiting = Backlog.objects.filter(memory__workspace__any=workspaces).values_list("memory_id", flat=True)
    backlog = list(waiting[: most_backlog + 1] if most_backlog else waiting)
    if most_backlog and len(backlog) > most_backlog:
        raise ModelUnavailable("The store is still being indexed.")
    if backlog:
        indexed = index_queue.index_backlog(only=backlog, progress=progress)
        if indexed.not_embedded_because:
            raise ModelUnavailable(indexed.not_embedded_because)
    if index_queue.has_foreign_vectors(workspaces):
        raise ModelUnavailable("Some vectors come from another model. Run `memweb reindex`.")
    memories = [entry.memory for entry in entries]
    known = _stored_vectors(embedder, memories)
    for start in range(0, len(memories), index_queue.CHUNK):
        chunk = memories[start : start + index_queue.CHUNK]
        matrix = index_queue.embed_memories(embedder, chunk, known)
        known.update(zip((memory.text_key for memory in chunk), matrix, strict=True))
        progress("Embedding", start + len(chunk), len(memories))
    return BatchVectors(embedder.name, known, index_queue.embed_passages(embedder, memories))


def _stored_vectors(embedder: Embedder, memories: list[Memory]) -> dict[bytes, np.ndarray]:
    """A text that is already stored needs no model call."""
    keys = slots.holders_of_text({memory.text_key for memory in memories})
    return {keys[memory_id]: row for memory_id, row in storage.of_memories(embedder.name, keys).items()}


def nearby(entries: list[Entry], embedded: BatchVectors, k: int, floor: float) -> dict[Entry, list[Near]]:
    """For each op, its k nearest among the active memories and earlier ops of its workspace, best first."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.memory.workspace].append(entry)
    in_store: dict[Entry, neighbours.Neighbours] = {}
    in_batch: dict[Entry, list[Near]] = {}
    for workspace, group in groups.items():
        matrix = np.stack([embedded.by_text[entry.memory.text_key] for entry in group])
        among = Scope.comparable_in(workspace)
        in_store.update(
            zip(group, neighbours.nearest_many(embedded.model, matrix, among, k, floor), strict=True)
        )
        rows, cosines = matrices.top_k(matrix, matrix, k, before=np.arange(len(group)))
        for entry, line, scores in zip(group, rows.tolist(), cosines.tolist(), strict=True):
            earlier = (
                (group[row], cosine) for row, cosine in zip(line, scores, strict=True) if cosine >= floor
            )
            in_batch[entry] = [Near(other.memory, other.result.index, cosine) for other, cosine in earlier]
    ids = {memory_id for found in in_store.values() for memory_id, _ in found}
    memories: dict[UUID, Memory] = {m.id: m for m in Memory.objects.filter(id__any=ids)} if ids else {}
    result = {}
    for entry in entries:
        stored = [
            Near(memories[other], None, cosine) for other, cosine in in_store[entry] if other in memories
        ]
        result[entry] = sorted(stored + in_batch[entry], key=lambda near: -near.cosine)[:k]
    return result
