"""Sides on their way into an item. A large write adds thousands, so they are plain rows."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from memories.db import bulk
from memories.models import Memory
from memories.rules.text import digest
from reconcile.models import Side


class NewSide(NamedTuple):
    item_id: UUID
    memory_id: UUID
    quote: str = ""
    value: bytes | memoryview | None = None


def slot_sides(item_id: UUID, memories: Iterable[Memory]) -> list[NewSide]:
    return [NewSide(item_id, memory.id, value=digest(memory.value)) for memory in memories]


def add_sides(sides: Iterable[NewSide]) -> None:
    bulk.copy_rows(Side, NewSide._fields, sides)
