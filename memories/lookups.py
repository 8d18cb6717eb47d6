"""The derived rows that are written with a memory: its keys, its terms and its entity links."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from memories import bulk, limits
from memories.ids import new_id
from memories.models import Backlog, Lookup, Memory, Mention, State
from memories.terms import text_terms
from memories.vocabulary import split_entity


def register(memories: Sequence[Memory]) -> None:
    """Make new memories findable by keyword, and queue them for indexing."""
    write_lookups(memories)
    link_entities(memories, find_names=False)
    stage = int(Backlog.Stage.NAMES)
    bulk.copy_rows(Backlog, ["memory_id", "stage"], ((memory.id, stage) for memory in memories))


def write_lookups(memories: Iterable[Memory]) -> None:
    rows = ((m.id, m.workspace, m.text_key, m.slot, _terms(m)) for m in memories)
    bulk.copy_rows(Lookup, ["memory_id", "workspace", "text_key", "slot", "terms"], rows)


def _terms(memory: Memory) -> str:
    """A tsvector in text form. Terms hold no quote or backslash, so they need no escaping."""
    words = [memory.body, *memory.tags, *(split_entity(label)[1] for label in memory.entities)]
    if memory.title != memory.claim:
        words.append(memory.title)
    return " ".join(f"'{term}'" for term in text_terms("\n".join(words)))


def rebuild(memories: Sequence[Memory]) -> None:
    ids = [memory.id for memory in memories]
    Lookup.objects.filter(memory__any=ids).delete()
    Mention.objects.filter(memory__any=ids).delete()
    write_lookups(memories)


def labels_differ(before: State, after: State) -> bool:
    return before["tags"] != after["tags"] or before["entities"] != after["entities"]


def relink(ids: Collection[UUID]) -> None:
    """Follow a change to the tags or entities of stored memories."""
    if ids:
        # Waits for an indexer that is working on them.
        list(Backlog.objects.filter(memory__any=ids).order_by("stage", "pk").select_for_update())
        memories = list(Memory.objects.filter(id__any=ids))
        rebuild(memories)
        link_entities(memories, find_names=True)


def link_entities(memories: Iterable[Memory], *, find_names: bool) -> None:
    """Link memories to entities of exactly the same name, creating those that are new."""
    from memories.names import names_in

    links: list[tuple[UUID, tuple[str, str, str]]] = []
    for memory in memories:
        named = {split_entity(label) for label in memory.entities}
        if find_names:
            declared = {name for _, name in named}
            found = (name for name in names_in(memory.body) if len(name) <= limits.NAME_CHARS)
            named.update(("", name) for name in found if name not in declared)
        links += [(memory.id, (name, kind, memory.workspace)) for kind, name in named]
    if not links:
        return
    ids = {key: new_id() for key in dict.fromkeys(key for _, key in links)}
    # Sorted, so that two writers who create the same names wait for each other in one direction only.
    stored = bulk.fetch(
        """
        WITH wanted AS (
            SELECT (e->>0)::uuid AS id, e->>1 AS name, e->>2 AS type, e->>3 AS workspace
            FROM jsonb_array_elements(%s::jsonb) e
        )
        INSERT INTO memories_entity (id, name, type, workspace) SELECT * FROM wanted ON CONFLICT DO NOTHING
        RETURNING 1
        """,
        [bulk.to_json([(ids[key], *key) for key in sorted(ids)])],
    )
    if len(stored) < len(ids):
        known = bulk.fetch(
            """
            SELECT known.* FROM jsonb_array_elements(%s::jsonb) e, LATERAL (
                SELECT name, type, workspace, id FROM memories_entity
                WHERE name = e->>0 AND type = e->>1 AND workspace = e->>2 LIMIT 1
            ) known
            """,
            [bulk.to_json(list(ids))],
        )
        ids.update({(name, kind, workspace): entity for name, kind, workspace, entity in known})
    bulk.fetch(
        "INSERT INTO memories_mention (memory_id, entity_id) SELECT * FROM unnest(%s::uuid[], %s::uuid[]) "
        "ON CONFLICT DO NOTHING",
        [[memory for memory, _ in links], [ids[key] for _, key in links]],
    )
