"""What is stored under the same frame or text as a new memory."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from memories.models import Memory, SlotMark
from memories.vocabulary import Cause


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


def active_in(slots: Collection[bytes | None]) -> list[Memory]:
    return list(Memory.objects.active().filter(lookup__slot__any=slots)) if slots else []


def superseded_in(slots: Collection[bytes | None]) -> list[Memory]:
    return list(Memory.objects.filter(cause=Cause.SUPERSEDED, lookup__slot__any=slots)) if slots else []


def active_with_text(text_keys: Collection[bytes]) -> list[Memory]:
    return list(Memory.objects.active().filter(lookup__text_key__any=text_keys))


def several_valued(slots: Collection[bytes | None]) -> set[bytes]:
    """Those of `slots` that a person has marked as holding several values."""
    return {
        bytes(slot)
        for slot in SlotMark.objects.filter(in_force=True, slot__any=slots).values_list("slot", flat=True)
    }


def _value(memory: Memory) -> Hashable:
    return memory.frame and memory.frame.value.casefold()


def same_value(a: Memory, b: Memory) -> bool:
    return _value(a) == _value(b)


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
            if not same_value(self.newest, memory):
                self.other_value = self.newest
        self.newest = memory

    def with_other_value(self, memory: Memory) -> Memory | None:
        return self.other_value if self.newest and same_value(self.newest, memory) else self.newest

    def with_other_text(self, memory: Memory) -> Memory | None:
        return self.other_text if self.newest and self.newest.text_key == memory.text_key else self.newest
