"""Filing a conflict when a single-valued slot has more than one value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from memories.db import bulk
from memories.ids import new_id
from memories.models import Memory
from memories.read import slots
from memories.rules.subjects import GENERAL, Subject, differ, subject_of
from memories.rules.times import windows
from reconcile.detection.rules.single_values import is_single_valued
from reconcile.detection.rules.stances import states_a_value
from reconcile.inbox import closing
from reconcile.inbox.asked import Asked, AskedBefore
from reconcile.inbox.new_sides import NewSide, add_sides, slot_sides
from reconcile.models import Item, Side

SLOT_REASON = "They give different values to something that has only one."
SLOT_RULE = "frame rule"


class SlotClash(NamedTuple):
    """Values of one slot that hold at the same time, and the open conflict that they belong in, if any."""

    memories: list[Memory]
    open_item: UUID | None
    unlisted: list[Memory]


def _has_one_value(memory: Memory) -> bool:
    if not (memory.is_active and memory.frame is not None and is_single_valued(memory.frame)):
        return False
    return states_a_value(memory.context, memory.structure, memory.claim)


def disputed_groups(memories: Iterable[Memory]) -> list[list[Memory]]:
    """The memories that give one subject's slot different values at the same time."""
    return [group for members in _crowded(memories).values() for group in _disputes_in(members)]


def _crowded(memories: Iterable[Memory]) -> dict[bytes, list[Memory]]:
    return {slot: members for slot, members in slots.by_slot(memories).items() if slot and len(members) > 1}


def _disputes_in(members: list[Memory]) -> list[list[Memory]]:
    groups = _widest(slots.by_subject(list(filter(_has_one_value, members))))
    return [group for group in groups if len({memory.value for memory in group}) > 1]


def _widest(subjects: list[list[Memory]]) -> list[list[Memory]]:
    """Plain writes belong to every subject, so one subject's group can lie within another's and add nothing."""
    groups = [group for subject in subjects for group in windows.overlapping_groups(subject)]
    if len(subjects) == 1:
        return groups
    holding: dict[UUID, list[set[UUID]]] = defaultdict(list)
    widest = set()
    for number, group in sorted(enumerate(groups), key=lambda each: -len(each[1])):
        ids = {memory.id for memory in group}
        if not any(ids <= wider for wider in holding[group[0].id]):
            widest.add(number)
            for memory_id in ids:
                holding[memory_id].append(ids)
    return [group for number, group in enumerate(groups) if number in widest]


def unsettled_clashes(memories: Iterable[Memory]) -> Iterator[SlotClash]:
    """The clashes among `memories` that no item covers in full and no answer has allowed."""
    crowded = _crowded(memories)
    for slot in slots.several_valued(crowded.keys()):
        del crowded[slot]
    groups = [group for members in crowded.values() for group in _disputes_in(members)]
    asked_before = AskedBefore(
        [memory.id for slot in {group[0].slot for group in groups} if slot for memory in crowded[slot]]
    )
    if not asked_before.items:
        yield from (SlotClash(group, None, group) for group in groups)
        return
    about: dict[Asked, set[Subject]] = defaultdict(set)
    general = []
    for memory in (memory for members in crowded.values() for memory in members):
        if (subject := subject_of(memory.context)) == GENERAL:
            general.append(memory.id)
        else:
            for asked in asked_before.items.get(memory.id, ()):
                about[asked].add(subject)
    # A plain write has an item with each subject. A group reaches its own through its other members.
    of_subjects = set(about)
    lead_to = asked_before.items | {each: asked_before.items[each] - of_subjects for each in general}
    offered: set[Asked] = set()
    for group in groups:
        nearby = {asked for memory in group for asked in lead_to.get(memory.id, ())}
        values: dict[Asked, set[str]] = defaultdict(set)
        for memory in group:
            for asked in asked_before.items[memory.id] & nearby:
                values[asked].add(memory.value)
        # A plain write can clash with Ana's value and with Ben's, which must not meet in one item.
        ours = {subject_of(memory.context) for memory in group if memory.context}
        joinable = (
            asked
            for asked in values
            if asked.is_open
            and asked.is_slot
            and not (ours and asked in offered)
            and not any(differ(own, theirs) for own in ours for theirs in about[asked])
        )
        open_item = max(joinable, key=lambda asked: (not asked.is_moot, asked.id), default=None)
        if open_item:
            offered.add(open_item)
            if unlisted := [memory for memory in group if open_item not in asked_before.items[memory.id]]:
                yield SlotClash(group, open_item.id, unlisted)
        elif {memory.value for memory in group} not in values.values():
            yield SlotClash(group, None, group)


def _lies_within(memory: Memory, side: Memory) -> bool:
    return memory.context == side.context and windows.contains(side, memory)


def _joining_at_once(newest: dict[bytes | None, list[Memory]], created: list[Memory]) -> Iterator[NewSide]:
    """A memory whose window lies within that of a pending conflict's side clashes with nothing outside it.

    So a slot with thousands of values need not be read for each one more.
    """
    asked_before = AskedBefore([memory.id for group in newest.values() for memory in group])
    several_valued = slots.several_valued(newest.keys())
    for slot, group in slots.by_slot(created).items():
        if slot in several_valued or any(map(windows.is_empty, group)):
            continue
        around = [side.id for side in newest[slot] if all(_lies_within(memory, side) for memory in group)]
        pending = [a.id for a in asked_before.with_any(around) if a.is_slot and a.is_pending]
        # With contexts, several items are about several subjects.
        if len(pending) == 1 or (pending and not any(memory.context for memory in newest[slot])):
            yield from slot_sides(max(pending), group)


def _not_yet_listed(sides: list[NewSide], memories: Iterable[Memory]) -> list[NewSide]:
    """A memory can reach one item through two subjects, or have inherited its place from a forerunner."""
    unique = {(side.item_id, side.memory_id): side for side in sides}
    if unique and (heirs := [memory.id for memory in memories if memory.continues_id]):
        for listed in Side.objects.filter(memory__any=heirs).values_list("item", "memory"):
            unique.pop(listed, None)
    return list(unique.values())


def file_slot_conflicts(created: Sequence[Memory]) -> None:
    """These need no undo entry: when the write is undone, they close themselves."""
    # A list files nothing, so however long it is, it is not read.
    new = {memory.id: memory for memory in created if _has_one_value(memory)}
    if not new:
        return
    peers = slots.by_slot(slots.newest_in({memory.slot for memory in new.values()}, excluding=new))
    long = {slot: newest for slot, newest in peers.items() if len(newest) == slots.NEWEST_READ}
    sides = list(_joining_at_once(long, [memory for memory in new.values() if memory.slot in long]))
    placed = {side.memory_id for side in sides}
    rest = [memory for memory in new.values() if memory.id not in placed] if placed else list(new.values())
    older = slots.active_in({memory.slot for memory in rest if memory.slot in long}, excluding=new)
    older += [memory for slot, group in peers.items() if slot not in long for memory in group]
    items, joined = [], []
    for clash in unsettled_clashes([*older, *rest]):
        if not any(memory.id in new for memory in clash.unlisted):
            continue
        item_id, first = clash.open_item or new_id(), clash.unlisted[0]
        if clash.open_item:
            joined.append(first.id)
        else:
            items.append((item_id, first.workspace, first.slot))
        sides += slot_sides(item_id, clash.unlisted)
    conflict = Item(kind=Item.Kind.CONFLICT.value, reason=SLOT_REASON, model=SLOT_RULE)
    bulk.insert_like(conflict, ["id", "workspace", "slot"], items)
    add_sides(_not_yet_listed(sides, new.values()))
    bulk.refresh_statistics(
        len(sides), "reconcile_item (kind, status, moot)", "reconcile_side (item_id, memory_id)"
    )
    if joined:
        closing.follow_memories(joined)
