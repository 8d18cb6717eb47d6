"""The stored memories nearest to a vector. Every answer is exact, whatever the filter."""

from uuid import UUID

import numpy as np
from django.db.models import FloatField, QuerySet
from django.db.models.expressions import RawSQL

from memories import mirror, similarity, vectors
from memories.models import Embedding, Memory

Neighbours = list[tuple[UUID, float]]

# Up to this many queries are asked one by one; for more it is cheaper to load the vectors.
FEW_QUERIES = 4
OVERFETCH = (2, 60)


def nearest(
    model: str, query: np.ndarray, among: QuerySet[Memory], k: int, floor: float = -1.0
) -> Neighbours:
    """The k memories of `among` with the highest cosine, if it is at least `floor`, best first."""
    if mirror.enabled:
        vectors_in_memory = mirror.mirror_of(model)
        for factor in OVERFETCH:
            ranked, exhausted = vectors_in_memory.ranked(query, floor, k * factor)
            allowed = set(among.filter(id__any=ranked).values_list("id", flat=True)) if ranked else set()
            found = [pair for pair in ranked.items() if pair[0] in allowed]
            if len(found) >= k or exhausted:
                return found[:k]
    return scan(model, query, among, k, floor)


def scan(model: str, query: np.ndarray, among: QuerySet[Memory], k: int, floor: float = -1.0) -> Neighbours:
    """`nearest`, by pgvector alone."""
    distance = RawSQL("vector <#> %s::vector", [vectors.as_literal(query)], FloatField())
    embeddings = Embedding.objects.filter(model=model, memory__in=among.values("id"))
    rows = (
        embeddings.annotate(distance=distance).order_by("distance").values_list("memory_id", "distance")[:k]
    )
    return [(memory_id, -distance) for memory_id, distance in rows if -distance >= floor]


def nearest_many(
    model: str, queries: np.ndarray, among: QuerySet[Memory], k: int, floor: float = -1.0
) -> list[Neighbours]:
    """`nearest` for each query. A query that is itself stored finds itself first."""
    if len(queries) <= FEW_QUERIES:
        return [nearest(model, query, among, k, floor) for query in queries]
    return nearest_in(vectors.load(model, among), queries, k, floor)


def nearest_in(stored: vectors.VectorSet, queries: np.ndarray, k: int, floor: float) -> list[Neighbours]:
    rows, cosines = similarity.top_k(queries, stored.matrix, k)
    return [
        [(stored.ids[row], cosine) for row, cosine in zip(line, scores, strict=True) if cosine >= floor]
        for line, scores in zip(rows.tolist(), cosines.tolist(), strict=True)
    ]
