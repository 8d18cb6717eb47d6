"""Search: keyword and vector scores, fused, over what was valid at one moment."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import FloatField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from memories import indexing, limits
from memories.claims import fold, sentences, shortened
from memories.errors import InvalidInput, ModelUnavailable, TooLarge
from memories.keywords import FOCUS, MIN_COVERAGE, Keywords
from memories.models import Memory
from memories.reading import Filters, check_text, successor_paths
from memories.terms import query_terms, text_terms

MIN_POOL = 30
MIN_COSINE = 0.25
# Next to a good hit, one that scores under this share of it is padding.
MIN_SHARE_OF_BEST = 0.35
SNIPPET_CHARS = 240


@dataclass
class Hit:
    id: UUID
    path: str
    title: str
    claim: str
    snippet: str
    content: str
    workspace: str
    type: str
    status: str
    tags: list[str]
    score: float
    created_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    superseded_by: str | None
    disputed_by: list[str] = field(default_factory=list)


class Candidate(NamedTuple):
    """The columns that a hit needs. Most candidates are dropped, so whole memories would be wasted on them."""

    id: UUID
    path: str
    title: str
    claim: str
    body: str
    workspace: str
    type: str
    status: str
    tags: list[str]
    created_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    superseded_by_id: UUID | None
    coverage: float
    cosine: float | None


class Ranking(NamedTuple):
    """At least as many as were asked for, if there are that many, best first."""

    scored: list[tuple[Candidate, float]]
    degraded: bool
    notes: list[str]


def rank(query: str, filters: Filters, limit: int, prefix: bool = False) -> Ranking:
    if len(query) > limits.QUERY_CHARS:
        raise TooLarge(f"query: is over the limit of {limits.QUERY_CHARS:,} characters")
    if not query.strip():
        raise InvalidInput("query: is empty")
    check_text("query", query)
    among = _searchable(filters)
    pool = max(MIN_POOL, 2 * limit) if limit else None
    keywords = Keywords(query, filters.workspace, prefix)
    candidates = set(keywords.best(among, pool))
    close, cosine, notes = _by_meaning(query, among, pool, filters.workspace)
    candidates.update(close)

    memories = Memory.objects.filter(id__any=candidates, lookup__isnull=False)
    scoring = memories.annotate(coverage=keywords.score(), cosine=cosine)
    rows = map(Candidate._make, scoring.values_list(*Candidate._fields) if candidates else ())
    scored = [
        (memory, memory.coverage if memory.cosine is None else (memory.coverage + max(memory.cosine, 0)) / 2)
        for memory in rows
        if memory.id in close or memory.coverage >= MIN_COVERAGE * (1 - FOCUS)
    ]
    scored.sort(key=lambda pair: (round(pair[1], 6), pair[0].created_at, pair[0].id.int), reverse=True)
    return Ranking(
        [pair for pair in scored if pair[1] >= scored[0][1] * MIN_SHARE_OF_BEST], bool(notes), notes
    )


def _searchable(filters: Filters) -> QuerySet[Memory]:
    moment = filters.as_of or timezone.now()
    if filters.include_archived:
        begun = filters.apply().kept()
        return begun.filter(valid_from__lte=moment) if filters.as_of else begun
    return filters.apply().valid_at(moment)


def _by_meaning(
    query: str, among: QuerySet[Memory], pool: int | None, workspace: str | None
) -> tuple[set[UUID], RawSQL, list[str]]:
    """The memories near the query, an expression for any memory's cosine, and what was not checked."""
    no_cosine = RawSQL("NULL::float", [], FloatField())
    try:
        from memories.embedder import load_embedder

        embedder = load_embedder()
        model, vector = embedder.name, embedder.embed([query])[0]
    except ModelUnavailable as error:
        return set(), no_cosine, [f"Searched by keyword only. {error}"]
    from memories import neighbours, vectors

    notes = []
    if indexing.lacks_vectors(workspace):
        notes.append("Some memories have no vector from this model yet and are found by keyword only.")
    if not embedder.can_read(query):
        return set(), no_cosine, notes
    close = neighbours.nearest(model, vector, among, pool or among.count() or 1, MIN_COSINE)
    cosine = RawSQL(
        "SELECT -(vector <#> %s::vector) FROM memories_embedding WHERE memory_id = memories_memory.id AND model = %s",
        [vectors.as_literal(vector), model],
        FloatField(),
    )
    return {memory_id for memory_id, _ in close}, cosine, notes


def as_hits(scored: list[tuple[Candidate, float]], query: str) -> list[Hit]:
    successors = successor_paths(memory.superseded_by_id for memory, _ in scored)
    terms = set(query_terms(query))
    return [
        Hit(
            id=memory.id,
            path=memory.path,
            title=memory.title,
            claim=memory.claim,
            snippet=_snippet(memory.body, terms),
            content=memory.body,
            workspace=memory.workspace,
            type=memory.type,
            status=memory.status,
            tags=memory.tags,
            score=round(score, 4),
            created_at=memory.created_at,
            valid_from=memory.valid_from,
            valid_until=memory.valid_until,
            superseded_by=successors.get(memory.superseded_by_id),
        )
        for memory, score in scored
    ]


def _snippet(body: str, terms: set[str]) -> str:
    """A short body whole; of a long one, the part from the sentence that holds most of the query."""
    if len(body) > SNIPPET_CHARS:
        best = max(sentences(body), key=lambda sentence: len(terms & text_terms(sentence)), default="")
        body = body[max(body.find(best), 0) :]
    return shortened(fold(body[: SNIPPET_CHARS * 2]), SNIPPET_CHARS)
