"""The versions of a memory."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from memories.db.sql import by_index, fetch
from memories.models import Memory
from memories.read.browsing import MemoryView, find_memory, view_all

Link = Literal["continues_id", "superseded_by_id"]


@by_index()
def earlier_versions(ids: Sequence[UUID]) -> list[Memory]:
    """All that these memories superseded, directly or not."""
    return list(
        Memory.objects.raw(
            """
            WITH RECURSIVE earlier AS (
                SELECT id FROM memories_memory WHERE superseded_by_id = ANY(%s::uuid[])
                UNION SELECT m.id FROM earlier, LATERAL (
                    SELECT id FROM memories_memory WHERE superseded_by_id = earlier.id OFFSET 0
                ) m
            )
            SELECT * FROM memories_memory WHERE id = ANY(ARRAY(SELECT id FROM earlier))
            """,
            [list(ids)],
        )
    )


@by_index()
def ids_along(memory: Memory, link: Link) -> list[UUID]:
    """Where following one link leads, nearest first."""
    rows = fetch(
        f"""
        WITH RECURSIVE chain AS (
            SELECT id, {link} AS next FROM memories_memory WHERE id = %s
            UNION SELECT m.* FROM chain, LATERAL (
                SELECT id, {link} FROM memories_memory WHERE id = chain.next OFFSET 0
            ) m
        )
        SELECT id FROM chain
        """,
        [memory.id],
    )
    return [each for (each,) in rows[1:]]


def versions_of(memory: Memory) -> list[Memory]:
    """Every version in the memory's history, oldest first, ending with the one that replaced the rest."""
    later = ids_along(memory, "superseded_by_id")
    last = Memory.objects.get(id=later[-1]) if later else memory
    found = {version.id: version for version in (last, *earlier_versions([last.id]))}
    # What remains of a memory goes back to the version that still had the lost sentence.
    while forerunners := {each.continues_id for each in found.values() if each.continues_id} - found.keys():
        found |= Memory.objects.in_bulk(forerunners)
    earlier = [version for version in found.values() if version != last]
    return [*sorted(earlier, key=lambda version: (version.valid_from, version.arrival)), last]


def history(ref: str, workspace: str | None = None) -> list[MemoryView]:
    return view_all(versions_of(find_memory(ref, workspace)))
