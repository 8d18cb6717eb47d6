"""The derived rows that are written with a memory: its keys, its terms and its entity links."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from memories import bulk
from memories.ids import new_id
from memories.models import Backlog, Lookup, Memory, Mention, State
from memories.terms import text_terms
from memories.vocabulary import split_entity


def register(memories: Sequence[Memory]) -> None:
    """Make new memories findable by keyword and entity, and queue them for embedding."""
    _write_lookups(memories)
    _link_entities(memories)
    stage = int(Backlog.Stage.VECTOR)
    bulk.copy_rows(Backlog, ["memory_id", "stage"], ((memory.id, stage) for memory in memories))


def _write_lookups(memories: Iterable[Memory]) -> None:
    rows = ((m.id, m.workspace, m.text_key, m.slot, _terms(m)) for m in memories)
    bulk.copy_rows(Lookup, ["memory_id", "workspace", "text_key", "slot", "terms"], rows)


def _terms(memory: Memory) -> str:
    """A tsvector in text form. Terms hold no quote or backslash, so they need no escaping."""
    words = [memory.body, *memory.tags, *(split_entity(label)[1] for label in memory.entities)]
    if memory.title != memory.claim[: len(memory.title)]:
        words.append(memory.title)
    return " ".join(f"'{term}'" for term in text_terms("\n".join(words)))


def rebuild(memories: Sequence[Memory]) -> None:
    ids = [memory.id for memory in memories]
    Lookup.objects.filter(memory__any=ids).delete()
    Mention.objects.filter(memory__any=ids).delete()
    _write_lookups(memories)
    _link_entities(memories)


def labels_differ(before: State, after: State) -> bool:
    return before["tags"] != after["tags"] or before["entities"] != after["entities"]


def relink(ids: Collection[UUID]) -> None:
    """Follow a change to the tags or entities of stored memories."""
    if ids:
        # Waits for an indexer that is working on them.
        list(Backlog.objects.filter(memory__any=ids).order_by("stage", "pk").select_for_update())
        rebuild(list(Memory.objects.filter(id__any=ids)))


def _link_entities(memories: Iterable[Memory]) -> None:
    """Link memories to entities of exactly the same name, creating those that are new."""
    from memories.names import names_in

    mentions: dict[tuple[str, str, str], list[UUID]] = defaultdict(list)
    for memory in memories:
        named = {split_entity(label) for label in memory.entities}
        declared = {name for _, name in named}
        named.update(("", name) for name in names_in(memory.body) if name not in declared)
        for kind, name in named:
            mentions[name, kind, memory.workspace].append(memory.id)
    if not mentions:
        return
    ids = {key: new_id() for key in mentions}
    # Sorted, so that a writer and a reindex that create the same names wait in one direction only.
    wanted = [(*key, ids[key], mentions[key]) for key in sorted(mentions)]
    bulk.fetch(
        """
        INSERT INTO memories_entity (name, type, workspace, id)
        SELECT e->>0, e->>1, e->>2, (e->>3)::uuid FROM jsonb_array_elements(%(wanted)s::jsonb) e
        ON CONFLICT DO NOTHING;
        INSERT INTO memories_mention (memory_id, entity_id)
        SELECT memory::uuid, known.id FROM jsonb_array_elements(%(wanted)s::jsonb) e, LATERAL (
            SELECT id FROM memories_entity WHERE name = e->>0 AND type = e->>1 AND workspace = e->>2 LIMIT 1
        ) known, jsonb_array_elements_text(e->4) memory
        """,
        {"wanted": bulk.to_json(wanted)},
    )
