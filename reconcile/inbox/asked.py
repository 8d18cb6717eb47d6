"""Which memories have already been put to a person together."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from uuid import UUID

from reconcile.models import Item, Side


class Asked(NamedTuple):
    id: UUID
    kind: str
    is_open: bool
    is_moot: bool
    is_slot: bool

    @property
    def is_pending(self) -> bool:
        return self.is_open and not self.is_moot


class AskedBefore:
    """The items on record that have any of some memories as a side."""

    def __init__(self, memory_ids: Collection[UUID]) -> None:
        self.items: dict[UUID, set[Asked]] = defaultdict(set)
        if not memory_ids:
            return
        sides = Side.objects.filter(memory__any=memory_ids).exclude(item__status=Item.Status.WITHDRAWN)
        # "Different" says nothing on whether both are true, so a conflict may still be raised.
        sides = sides.exclude(item__model=Item.EARLIER_FOLD)
        columns = ("memory_id", "item_id", "item__kind", "item__status", "item__moot", "item__slot")
        for memory, item, kind, status, moot, slot in sides.values_list(*columns):
            self.items[memory].add(Asked(item, kind, status == Item.Status.OPEN, moot, slot is not None))

    def add(self, item: Item, memory_ids: Iterable[UUID]) -> None:
        for memory in memory_ids:
            self.items[memory].add(Asked(item.id, item.kind, True, False, item.slot is not None))

    def with_any(self, memory_ids: Iterable[UUID]) -> set[Asked]:
        return {asked for memory in memory_ids for asked in self.items[memory]}

    def with_all(self, memory_ids: Iterable[UUID]) -> set[Asked]:
        return set.intersection(*(self.items[memory] for memory in memory_ids))

    def in_pending_conflict(self, memory_id: UUID) -> bool:
        return any(a.kind == Item.Kind.CONFLICT and a.is_pending for a in self.items[memory_id])
