"""A new version of a memory takes its place in the items about the sentences that it still holds.

So an open question stays open, and an answer or dismissal stays in force. A version that has moved to another
subject takes no place, so its item closes until that is undone.
"""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from memories.models import Memory
from memories.rules.prose import excerpts
from memories.rules.subjects import are_apart
from memories.write.displacing import sentence_at_issue
from reconcile.inbox import closing
from reconcile.models import Item, Side

# A side's context before this write, and after it.
Move = tuple[Sequence[str], Sequence[str]]


def inherit_items(created: Sequence[Memory]) -> None:
    heirs: dict[UUID, list[Memory]] = defaultdict(list)
    for memory in created:
        if memory.continues_id and memory.is_active:
            heirs[memory.continues_id].append(memory)
    if not heirs:
        return
    listed = Side.objects.filter(memory__any=heirs).exclude(item__status=Item.Status.WITHDRAWN)
    sides = list(listed.select_related("memory").order_by("id"))
    moved = {s.item_id for s in sides if any(heir.context != s.memory.context for heir in heirs[s.memory_id])}
    moves = _moves_in(moved, heirs)
    inherited = []
    for side in sides:
        sentence = sentence_at_issue(side.memory, side.quote)
        for heir in heirs[side.memory_id]:
            if excerpts.holds(heir.body, sentence) and not _has_left(side.memory, heir, moves[side.item_id]):
                quote = "" if sentence == heir.claim else sentence
                inherited.append(Side(item_id=side.item_id, memory_id=heir.id, quote=quote, value=side.value))
    if inherited:
        # An imported export brings these sides along.
        Side.objects.bulk_create(inherited, ignore_conflicts=True)
        closing.follow_memories({side.memory_id for side in inherited})


def _moves_in(items: set[UUID], heirs: dict[UUID, list[Memory]]) -> dict[UUID, set[Move]]:
    moves: dict[UUID, set[Move]] = defaultdict(set)
    for side in Side.objects.filter(item__any=items).select_related("memory") if items else ():
        for version in (side.memory, *heirs.get(side.memory_id, ())):
            if version.is_active:
                moves[side.item_id].add((tuple(side.memory.context), tuple(version.context)))
    return moves


def _has_left(memory: Memory, heir: Memory, others: set[Move]) -> bool:
    """Sides that were apart already do not count: the detector raised their item all the same."""
    return are_apart(heir.context, memory.context) or any(
        are_apart(heir.context, after) and not are_apart(memory.context, before) for before, after in others
    )
