"""What is stored under the same frame or text as a new memory."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from uuid import UUID

from memories.db.sql import array
from memories.models import Lookup, Memory, SlotMark
from memories.rules import subjects
from memories.rules.vocabulary import Cause

NEWEST_READ = 8


def _grouped(
    memories: Iterable[Memory], key: Callable[[Memory], bytes | None]
) -> dict[bytes | None, list[Memory]]:
    groups = defaultdict(list)
    for memory in sorted(memories, key=lambda memory: memory.arrival):
        groups[key(memory)].append(memory)
    return groups


def by_slot(memories: Iterable[Memory]) -> dict[bytes | None, list[Memory]]:
    """Oldest first; a missing slot gives an empty list."""
    return _grouped(memories, lambda memory: memory.slot)


def by_text(memories: Iterable[Memory]) -> dict[bytes | None, list[Memory]]:
    return _grouped(memories, lambda memory: memory.text_key)


def by_subject(memories: list[Memory]) -> list[list[Memory]]:
    """Groups within which no two contexts are apart. A memory without a context is in every group."""
    places: dict[subjects.Subject, list[int]] = defaultdict(list)
    for place, memory in enumerate(memories):
        places[subjects.subject_of(memory.context)].append(place)
    if len(places) < 2:
        return [memories]
    meets = subjects.meetings(places)
    groups: list[list[Memory]] = []
    placed: set[subjects.Subject] = set()
    for first in sorted(places, key=lambda subject: (subject == subjects.GENERAL, -len(subject.labels))):
        if first not in placed:
            group = {first}
            for other in sorted(meets[first], key=lambda subject: places[subject][0]):
                if group <= meets[other]:
                    group.add(other)
            placed |= group
            groups.append([memories[at] for at in sorted(at for each in group for at in places[each])])
    return groups


def active_in(slots: Collection[bytes | None], excluding: Collection[UUID] = ()) -> list[Memory]:
    active = Memory.objects.active()
    return list(active.filter(lookup__slot__any=slots).exclude(id__any=excluding)) if slots else []


def newest_in(slots: Collection[bytes | None], excluding: Collection[UUID] = ()) -> list[Memory]:
    """Up to NEWEST_READ active memories of each slot, so that a long one does not slow a write."""
    sql = """
        SELECT * FROM memories_memory WHERE id = ANY(ARRAY(
            SELECT id FROM (
                SELECT m.id, row_number() OVER (PARTITION BY l.slot ORDER BY m.created_at DESC, m.id DESC) AS place
                FROM memories_memory m JOIN memories_lookup l ON l.memory_id = m.id
                WHERE m.status = 'active' AND l.slot = ANY(%s::bytea[]) AND l.memory_id <> ALL(%s::uuid[])
            ) ranked WHERE place <= %s
        ))
    """
    params = [array(slots), array(excluding), NEWEST_READ]
    return list(Memory.objects.raw(sql, params)) if slots else []


def rivals_in(slots: Collection[bytes | None]) -> list[Memory]:
    """Enough of each slot's active memories for `Rivals`."""
    newest = newest_in(slots)
    unanimous = [
        slot
        for slot, group in by_slot(newest).items()
        if len(group) == NEWEST_READ and not Rivals(group).other_value
    ]
    return newest + active_in(unanimous)


def superseded_in(slots: Collection[bytes | None]) -> list[Memory]:
    return list(Memory.objects.filter(cause=Cause.SUPERSEDED, lookup__slot__any=slots)) if slots else []


def active_with_text(text_keys: Collection[bytes]) -> list[Memory]:
    return list(Memory.objects.active().filter(lookup__text_key__any=text_keys)) if text_keys else []


def holders_of_text(text_keys: Collection[bytes]) -> dict[UUID, bytes]:
    """The memories, active or not, that have one of these texts."""
    holders = Lookup.objects.filter(text_key__any=text_keys).values_list("memory", "text_key")
    return {memory: bytes(key) for memory, key in holders} if text_keys else {}


def several_valued(slots: Collection[bytes | None]) -> set[bytes]:
    """Those of `slots` that a person has marked as holding several values."""
    marks = SlotMark.objects.filter(in_force=True, slot__any=slots)
    return {bytes(mark.slot) for mark in marks} if slots else set()


class Rivals:
    """Remembers just enough of a slot's memories to name the newest one that differs from any other."""

    def __init__(self, memories: Iterable[Memory] = ()) -> None:
        self.newest: Memory | None = None
        self.other_value: Memory | None = None
        self.other_text: Memory | None = None
        for memory in memories:
            self.add(memory)

    def add(self, memory: Memory) -> None:
        if self.newest and self.newest.text_key != memory.text_key:
            self.other_text = self.newest
            if self.newest.value != memory.value:
                self.other_value = self.newest
        self.newest = memory

    def with_other_value(self, memory: Memory) -> Memory | None:
        return self.other_value if self.newest and self.newest.value == memory.value else self.newest

    def with_other_text(self, memory: Memory) -> Memory | None:
        return self.other_text if self.newest and self.newest.text_key == memory.text_key else self.newest
