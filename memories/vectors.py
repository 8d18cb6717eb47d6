"""Moving vectors between PostgreSQL and NumPy, in binary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from memories import bulk
from memories.models import Embedding, Memory

ROWS_PER_CHUNK = 8192
_COPY_HEADER_BYTES = 19
_VECTOR_HEADER_BYTES = 4


@dataclass
class VectorSet:
    """Row i of `matrix` belongs to `ids[i]`."""

    ids: list[UUID]
    matrix: np.ndarray


def as_literal(vector: np.ndarray) -> str:
    return bulk.to_json(vector.tolist())


def store(model: str, memories: Sequence[Memory], matrix: np.ndarray) -> None:
    """Save or replace vectors. Call it last in a transaction: its lock makes serials commit in order."""
    bulk.fetch("SELECT pg_advisory_xact_lock(%s, 0)", [int(bulk.Lock.VECTOR_SERIAL)])
    ids = bulk.array(memory.id for memory in memories)
    bulk.fetch("DELETE FROM memories_embedding WHERE memory_id = ANY(%s::uuid[])", [ids])
    [(last,)] = bulk.fetch(
        "SELECT setval('memories_vector_serial', nextval('memories_vector_serial') + %s)", [len(memories)]
    )
    header = np.array([matrix.shape[1], 0], ">u2").tobytes()
    serials = range(last - len(memories), last)
    rows = (
        (memory.id, memory.workspace, model, serial, header + row.tobytes())
        for memory, serial, row in zip(memories, serials, matrix.astype(">f4"), strict=True)
    )
    bulk.copy_rows(Embedding, ["memory_id", "workspace", "model", "serial", "vector"], rows)


def read_chunks(embeddings: QuerySet[Embedding]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of ids (16 bytes a row) and vectors, for embeddings of one model."""
    sql, params = embeddings.values_list("memory_id", "vector").query.sql_with_params()
    with (
        connection.wrap_database_errors,
        connection.cursor() as cursor,
        cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT BINARY)", params) as copy,
    ):
        # PostgreSQL sends one row a message, the first behind the header; a two-byte trailer comes last.
        messages, skip = iter(copy), _COPY_HEADER_BYTES
        while chunk := b"".join(islice(messages, ROWS_PER_CHUNK))[skip:]:
            skip = 0
            if len(chunk) > 2:
                size = int.from_bytes(chunk[22:26]) - _VECTOR_HEADER_BYTES
                row = np.dtype([("_", "V6"), ("id", "V16"), ("__", "V8"), ("vector", ">f4", size // 4)])
                table = np.frombuffer(chunk, row, len(chunk) // row.itemsize)
                yield table["id"].copy(), table["vector"].astype(np.float32)


def load(model: str, memories: QuerySet[Memory]) -> VectorSet:
    """The vectors of `memories` that `model` made, in no particular order."""
    ids: list[UUID] = []
    blocks = []
    for keys, block in read_chunks(Embedding.objects.filter(model=model, memory__in=memories.values("id"))):
        ids += [UUID(bytes=key) for key in keys.tolist()]
        blocks.append(block)
    return VectorSet(ids, np.concatenate(blocks) if blocks else np.zeros((0, 0), np.float32))
