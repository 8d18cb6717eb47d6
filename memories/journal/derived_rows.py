"""The derived rows that are written with a memory: its keys, its terms and its entity links."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from memories.db import bulk
from memories.db.sql import array, fetch
from memories.ids import new_id
from memories.models import Backlog, Lookup, Memory, Mention, State
from memories.rules.search.days import date_terms, day_of
from memories.rules.search.inflections import other_stems
from memories.rules.text import digest
from memories.rules.vocabulary import split_entity
from memories.rules.words.terms import hashtags, text_terms

# Name, type and workspace.
EntityKey = tuple[str, str, str]


def register(memories: Sequence[Memory]) -> None:
    """Make new memories findable by keyword and entity, and queue them for embedding."""
    stage = int(Backlog.Stage.VECTOR)
    bulk.copy_rows(Backlog, ["memory_id", "stage"], ((memory.id, stage) for memory in memories))
    _link_entities(memories)
    _write_lookups(memories)


def _write_lookups(memories: Iterable[Memory]) -> None:
    rows = ((m.id, m.workspace, m.text_key, m.slot, _terms(m), _thread(m)) for m in memories)
    bulk.copy_rows(Lookup, ["memory_id", "workspace", "text_key", "slot", "terms", "thread"], rows)


def _terms(memory: Memory) -> str:
    words = [memory.body, *memory.context, *memory.tags]
    words += [split_entity(label)[1] for label in memory.entities]
    if not memory.claim.startswith(memory.title):
        words.append(memory.title)
    if memory.due:
        words.append(str(day_of(memory.due)))
    text = "\n".join(words)
    terms = text_terms(text)
    terms.update(date_terms(text, memory), other_stems(terms), hashtags(memory.body))
    return " ".join(terms)


def _thread(memory: Memory) -> bytes | None:
    if memory.context:
        return digest("\n".join([memory.workspace, memory.structure.get("file", ""), *memory.context]))
    together = memory.session_id or memory.structure.get("file")
    return digest(f"{memory.workspace}\n{together}") if together else None


def rebuild(memories: Sequence[Memory]) -> None:
    ids = [memory.id for memory in memories]
    Lookup.objects.filter(memory__any=ids).delete()
    Mention.objects.filter(memory__any=ids).delete()
    _write_lookups(memories)
    _link_entities(memories)


def labels_differ(before: State, after: State) -> bool:
    return before["tags"] != after["tags"] or before["entities"] != after["entities"]


def wait_for_indexers(ids: Collection[UUID]) -> None:
    """One that is working on these memories would otherwise write their derived rows afterwards."""
    list(Backlog.objects.filter(memory__any=ids).order_by("stage", "pk").select_for_update())


def relink(ids: Collection[UUID]) -> None:
    """Follow a change to the tags or entities of stored memories."""
    if ids:
        wait_for_indexers(ids)
        rebuild(list(Memory.objects.filter(id__any=ids)))


def _link_entities(memories: Iterable[Memory]) -> None:
    """Link memories to entities of exactly the same name, creating those that are new."""
    from memories.rules.words.names import names_in

    mentions: list[tuple[UUID, EntityKey]] = []
    for memory in memories:
        declared = set()
        for kind, name in set(map(split_entity, memory.entities)):
            mentions.append((memory.id, (name, kind, memory.workspace)))
            declared.add(name)
        for name in names_in(memory.masked_body, is_masked=True):
            if name not in declared:
                mentions.append((memory.id, (name, "", memory.workspace)))
    if mentions:
        ids = _entity_ids(dict.fromkeys(key for _, key in mentions))
        bulk.copy_rows(Mention, ["memory_id", "entity_id"], ((memory, ids[key]) for memory, key in mentions))


def _entity_ids(keys: Iterable[EntityKey]) -> dict[EntityKey, UUID]:
    ids = {key: new_id() for key in keys}
    # Sorted, so that a writer and a reindex that create the same names wait in one direction only.
    ordered = sorted(ids)
    columns = [array(column) for column in (*zip(*ordered, strict=True), map(ids.get, ordered))]
    wanted = "unnest(%s::text[], %s::text[], %s::text[], %s::uuid[]) e (name, type, workspace, id)"
    [(added,)] = fetch(
        f"""
        WITH added AS (
            INSERT INTO memories_entity (name, type, workspace, id) SELECT * FROM {wanted}
            ON CONFLICT DO NOTHING RETURNING 1
        )
        SELECT count(*) FROM added
        """,
        columns,
    )
    if added < len(ids):
        known = fetch(
            f"""
            SELECT e.name, e.type, e.workspace, known.id FROM {wanted}, LATERAL (
                SELECT id FROM memories_entity WHERE name = e.name AND type = e.type AND workspace = e.workspace LIMIT 1
            ) known WHERE known.id <> e.id
            """,
            columns,
        )
        ids.update(((name, kind, workspace), entity) for name, kind, workspace, entity in known)
    return ids
