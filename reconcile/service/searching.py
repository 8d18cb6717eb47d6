"""Search that knows about the inbox: disputed hits are marked, and the newer of two comes first."""

from collections import defaultdict
from dataclasses import dataclass, replace
from uuid import UUID

from memories.db.sql import array, fetch
from memories.read.browsing import Filters
from memories.read.ranking.rounds import Ranking, rank
from memories.read.ranking.scoring import Scored
from memories.read.search import Hit, as_hits
from memories.read.workspaces import unknown_workspace
from memories.rules.times.order import newest_first
from reconcile.service import turns

DISPUTES_SHOWN = 20


@dataclass
class SearchResult:
    hits: list[Hit]
    degraded: bool
    notes: list[str]


def search(
    query: str,
    filters: Filters,
    limit: int = 10,
    offset: int = 0,
    *,
    prefix: bool = False,
    suggest: bool = False,
) -> SearchResult:
    """A limit of 0 means all. With `prefix`, the last word may be unfinished.

    With `suggest`, a misspelt workspace gets a note that names another, so it is not for a confined caller.
    """
    scored, degraded, notes = ranked(query, filters, limit and offset + limit, prefix)
    hits = as_hits(scored[offset:])
    if suggest and not hits:
        notes = notes + about_workspaces(filters)
    return SearchResult(hits, degraded, notes)


def ranked(query: str, filters: Filters, most: int, prefix: bool = False) -> Ranking:
    turns.wait_for_saves()
    return rank(query, filters, most, _newer_first, prefix)


def about_workspaces(filters: Filters) -> list[str]:
    return [note for name in filters.workspaces or () if (note := unknown_workspace(name))]


def disputes(ids: list[UUID]) -> dict[UUID, dict[UUID, str]]:
    """For each memory, the ids and paths of the other sides of its open conflicts and possible contradictions."""
    # Subqueries, so that the plan is index lookups even before the planner has statistics.
    rows = fetch(
        """
        SELECT mine.memory_id, rival.id, rival.path FROM reconcile_side mine, LATERAL (
            SELECT * FROM (
                SELECT other.memory_id AS id,
                    (SELECT path FROM memories_memory WHERE id = other.memory_id AND status = 'active')
                FROM reconcile_side other
                WHERE other.item_id = mine.item_id AND other.memory_id <> mine.memory_id
                    AND (other.value = mine.value) IS NOT TRUE
                ORDER BY other.memory_id DESC OFFSET 0
            ) sides WHERE path IS NOT NULL LIMIT %s
        ) rival
        WHERE mine.memory_id = ANY(%s::uuid[]) AND (
            SELECT status = 'open' AND NOT moot AND kind IN ('conflict', 'possible')
            FROM reconcile_item WHERE id = mine.item_id
        ) AND (SELECT status = 'active' FROM memories_memory WHERE id = mine.memory_id)
        """,
        [DISPUTES_SHOWN, array(ids)],
    )
    rivals: dict[UUID, dict[UUID, str]] = defaultdict(dict)
    for memory, rival, path in rows:
        rivals[memory][rival] = path
    return rivals


def _newer_first(scored: list[Scored]) -> list[Scored]:
    """Marks disputed hits. Each is preceded by its newer rivals, which take its score so that scores still fall."""
    found = {hit.memory.id: hit for hit in scored}
    rivals = disputes(list(found))
    for hit in scored:
        hit.disputed_by = list(rivals[hit.memory.id].values())
    ordered: dict[UUID, Scored] = {}
    for hit in scored:
        if hit.memory.id in ordered:
            continue
        group, reached = [hit.memory], {hit.memory.id}
        for member in group:
            for rival in (found[each].memory for each in rivals[member.id] if each in found):
                is_newer = newest_first([member, rival])[0] is rival
                if is_newer and rival.id not in reached and rival.id not in ordered:
                    group.append(rival)
                    reached.add(rival.id)
        ordered.update((each.id, replace(found[each.id], score=hit.score)) for each in newest_first(group))
    return list(ordered.values())
