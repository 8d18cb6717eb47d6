"""An item with nothing left to decide closes itself, and reopens if its sides come back."""

from collections.abc import Collection
from uuid import UUID

from memories import bulk


def follow_memories(ids: Collection[UUID]) -> int:
    """Returns how many open items this closed."""
    rows = bulk.fetch(
        """
        UPDATE reconcile_item item SET moot = tally.moot FROM (
            SELECT side.item_id,
                count(DISTINCT coalesce(side.value, uuid_send(m.id))) FILTER (WHERE m.status = 'active') < 2 AS moot
            FROM reconcile_side side JOIN memories_memory m ON m.id = side.memory_id
            WHERE side.item_id = ANY(ARRAY(SELECT item_id FROM reconcile_side WHERE memory_id = ANY(%s::uuid[])))
            GROUP BY side.item_id
        ) tally
        WHERE item.id = tally.item_id AND item.moot <> tally.moot
        RETURNING item.moot AND item.status = 'open'
        """,
        [bulk.array(ids)],
    )
    return sum(closed for (closed,) in rows)


def follow_entities() -> int:
    rows = bulk.fetch(
        """
        UPDATE reconcile_item item SET moot = NOT item.moot FROM memories_entity a, memories_entity b
        WHERE a.id = item.entity_id AND b.id = item.into_id AND item.entity_id IS NOT NULL
            AND item.moot <> (coalesce(a.merged_into_id, a.id) = coalesce(b.merged_into_id, b.id))
        RETURNING item.moot AND item.status = 'open'
        """
    )
    return sum(closed for (closed,) in rows)
