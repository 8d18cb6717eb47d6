"""Inbox items as every interface shows them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count

from memories.errors import NotFound
from memories.ids import id_to_find
from memories.models import Memory
from memories.read.browsing import page
from memories.read.entities import EntityView, view_entities
from memories.rules.prose import excerpts
from memories.rules.times.order import newest_first
from memories.rules.vocabulary import Cause
from memories.write.displacing import sentence_at_issue
from memories.write.families import Families
from reconcile.models import Item, Side


@dataclass
class SideView:
    """`quote` is the sentence at issue. If this side loses, `also_goes` goes with it, and `remains` stays.

    Sides that agree have the same `value_group`.
    """

    id: UUID
    path: str
    content: str
    context: list[str]
    quote: str
    also_goes: str | None
    remains: str | None
    value_group: int
    status: str
    source: str | None
    file: str | None
    session_id: str | None
    created_at: datetime
    asserted_at: datetime
    dated: bool
    valid_from: datetime
    valid_until: datetime | None


@dataclass
class ConflictView:
    """A conflict or a group of likely restatements. `incoming` is the newest side."""

    id: UUID
    kind: str
    workspace: str
    incoming: SideView
    candidates: list[SideView]
    reason: str
    confidence: float
    raised_at: datetime
    resolution: str | None
    kept: UUID | None
    decided_at: datetime | None
    decided_by: str | None
    rationale: str | None


@dataclass
class PossibleView:
    id: UUID
    workspace: str
    new_memory: SideView
    old_memory: SideView
    new_quote: str
    old_quote: str
    reason: str
    confidence: float
    model: str
    raised_at: datetime


@dataclass
class EntityQuestionView:
    id: UUID
    workspace: str
    entity: EntityView
    into: EntityView
    reason: str
    confidence: float
    raised_at: datetime


def side_views(sides: Sequence[Side]) -> list[SideView]:
    groups: dict[object, int] = {}
    return [_view(side, groups.setdefault(side.value or side.memory_id, len(groups))) for side in sides]


def _view(side: Side, value_group: int) -> SideView:
    memory = side.memory
    quote = sentence_at_issue(memory, side.quote)
    is_whole = quote == memory.body
    also_goes = "" if is_whole else excerpts.going_with(memory.body, quote)
    remains = "" if is_whole else excerpts.without(memory.body, [quote])
    return SideView(
        id=memory.id,
        path=memory.path,
        content=memory.body,
        context=memory.context,
        quote=quote,
        also_goes=also_goes or None,
        remains=remains or None,
        value_group=value_group,
        status=memory.status,
        source=memory.source or None,
        file=memory.structure.get("file"),
        session_id=memory.session_id or None,
        created_at=memory.created_at,
        asserted_at=memory.asserted_at,
        dated=memory.dated,
        valid_from=memory.valid_from,
        valid_until=memory.valid_until,
    )


def sides_of(items: Sequence[Item]) -> dict[UUID, list[SideView]]:
    """Newest first: the active sides of a pending item, and of any other, all that took part."""
    listed: dict[UUID, dict[Memory, Side]] = defaultdict(dict)
    for side in Side.objects.filter(item__any=[item.id for item in items]).select_related("memory"):
        listed[side.item_id][side.memory] = side
    views = {}
    for item in items:
        took_part = [memory for memory in listed[item.id] if _took_part(item, memory)]
        shown = _first_versions(took_part)
        if len(shown) < 2:
            shown = _first_versions(listed[item.id])
        views[item.id] = side_views([listed[item.id][memory] for memory in newest_first(shown)])
    return views


def _took_part(item: Item, memory: Memory) -> bool:
    if item.is_about_a_fold:
        return True
    if memory.is_active or item.is_pending:
        return memory.is_active
    if item.decided_at and memory.retired_at:
        return memory.retired_at >= item.decided_at
    return memory.cause != Cause.UNDONE


def _first_versions(memories: Collection[Memory]) -> list[Memory]:
    """A later version inherits its forerunner's side, and is no further side."""
    ids = {memory.id for memory in memories}
    return [memory for memory in memories if memory.continues_id not in ids]


def view_conflicts(items: Sequence[Item]) -> list[ConflictView]:
    sides = sides_of(items)
    return [
        ConflictView(
            id=item.id,
            kind=item.kind,
            workspace=item.workspace,
            incoming=sides[item.id][0],
            candidates=sides[item.id][1:],
            reason=item.reason,
            confidence=item.confidence,
            raised_at=item.raised_at,
            resolution=item.resolution or None,
            kept=item.kept,
            decided_at=item.decided_at,
            decided_by=item.decided_by or None,
            rationale=item.rationale or None,
        )
        for item in items
        if len(sides[item.id]) > 1
    ]


def _pending(kind: str, workspace: str | None, limit: int, offset: int) -> list[Item]:
    return page(Item.objects.within(workspace).pending().filter(kind=kind).ranked(), limit, offset)


def conflicts(workspace: str | None, limit: int, offset: int = 0) -> list[ConflictView]:
    return view_conflicts(_pending(Item.Kind.CONFLICT, workspace, limit, offset))


def pending_with(memory_id: UUID) -> dict[str, list[UUID]]:
    """The pending items that the memory is a side of, by kind, most confident first."""
    rows = Item.objects.pending().filter(sides__memory=memory_id).ranked().values_list("kind", "id")
    return {kind: [item_id for its_kind, item_id in rows if its_kind == kind] for kind in Item.Kind.values}


def resolved_conflicts(workspace: str | None, limit: int, offset: int = 0) -> list[ConflictView]:
    items = Item.objects.within(workspace).answered().filter(kind=Item.Kind.CONFLICT)
    return view_conflicts(page(items.order_by("-decided_at", "-id"), limit, offset))


def restatements(workspace: str | None, limit: int, offset: int = 0) -> list[ConflictView]:
    return view_conflicts(_pending(Item.Kind.RESTATEMENT, workspace, limit, offset))


def possible(workspace: str | None, limit: int, offset: int = 0) -> list[PossibleView]:
    items = _pending(Item.Kind.POSSIBLE, workspace, limit, offset)
    sides = sides_of(items)
    return [_view_possible(item, *sides[item.id]) for item in items if len(sides[item.id]) == 2]


def _view_possible(item: Item, new: SideView, old: SideView) -> PossibleView:
    return PossibleView(
        id=item.id,
        workspace=item.workspace,
        new_memory=new,
        old_memory=old,
        new_quote=new.quote,
        old_quote=old.quote,
        reason=item.reason,
        confidence=item.confidence,
        model=item.model,
        raised_at=item.raised_at,
    )


def view_entity_questions(items: Sequence[Item]) -> list[EntityQuestionView]:
    """A pending question names the entities as they are folded now; an answered one, as they were asked."""
    families = Families([each for item in items for each in (item.entity_id, item.into_id)])
    views = {view.id: view for view in view_entities(list(families.entities.values()))}

    def shown(item: Item, entity_id: UUID | None) -> EntityView:
        as_folded = item.is_pending and not item.is_about_a_fold
        return views[(families.root(entity_id) if as_folded else families.entities[entity_id]).id]

    return [
        EntityQuestionView(
            i.id, i.workspace, shown(i, i.entity_id), shown(i, i.into_id), i.reason, i.confidence, i.raised_at
        )
        for i in items
    ]


def entity_questions(workspace: str | None, limit: int, offset: int = 0) -> list[EntityQuestionView]:
    return view_entity_questions(_pending(Item.Kind.ENTITY, workspace, limit, offset))


def pending_counts(workspace: str | None = None) -> dict[str, int]:
    counted = Item.objects.within(workspace).pending().values_list("kind").annotate(Count("id"))
    return dict.fromkeys(Item.Kind.values, 0) | dict(counted)


def find_item(ref: str | UUID, workspace: str | None = None) -> Item:
    item = Item.objects.within(workspace).filter(id=id_to_find(ref)).first()
    if item is None:
        raise NotFound(f"No inbox item has the id {str(ref)[:80]!r}.", ["List them with `memweb conflicts`."])
    return item
