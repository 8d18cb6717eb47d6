"""The tools that list and answer what waits in the inbox."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from pydantic import AliasChoices, Field

from memories.errors import WrongState
from memories.inputs.fields import Text
from memories.rules.text import shortened
from memories.rules.times.moments import local
from memweb import schemas
from memweb.mcp import replies
from memweb.mcp.caller import Caller
from memweb.mcp.replies import Reply
from reconcile.inbox import listing
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Item
from reconcile.service.answering import Decided, answer_item
from reconcile.service.files.syncing import pending_after

# In the order of listing.
SECTIONS = {
    Item.Kind.CONFLICT: "conflicts",
    Item.Kind.POSSIBLE: "possible",
    Item.Kind.RESTATEMENT: "restatements",
    Item.Kind.ENTITY: "entity_questions",
}
MOST_ITEMS = 100
SIDES_SHOWN = 6
PATCH_WAITS = "A file still has the old text. Tell the user that `memweb sync --write` updates it."
CLASHES_SHOWN = 5
REMAINS_CHARS = 300


class InboxPage(schemas.Page):
    limit: schemas.Limit = 20


class Resolve(schemas.Resolution):
    conflict_id: Text = Field(validation_alias=AliasChoices("conflict_id", "conflictId", "id"))


class AnswerPossible(schemas.Verdict):
    id: Text


def everything_waiting(caller: Caller, asked: InboxPage) -> Reply:
    return _waiting(caller, asked, list(SECTIONS))


def possible_contradictions(caller: Caller, asked: InboxPage) -> Reply:
    return _waiting(caller, asked, [Item.Kind.POSSIBLE])


def _waiting(caller: Caller, asked: InboxPage, kinds: Sequence[Item.Kind]) -> Reply:
    pending = Item.objects.pending().ranked()
    if workspaces := caller.reach.to_read(asked.workspace):
        pending = pending.filter(workspace__in=workspaces)
    limit, to_pass = min(asked.limit or MOST_ITEMS, MOST_ITEMS), asked.offset
    items: list[Item] = []
    for kind in kinds:
        of_kind = pending.filter(kind=kind)
        items += of_kind[to_pass : to_pass + limit + 1 - len(items)]
        to_pass = to_pass and max(to_pass - of_kind.count(), 0)
    views = list(_views(items))
    shown, next_offset = replies.page((view for _, view, _ in views), limit, asked.offset)
    reply: Reply = {SECTIONS[kinds[0]]: []}
    for item, view, sides in views[: len(shown)]:
        caller.seen[item.id] = sides
        reply.setdefault(SECTIONS[Item.Kind(item.kind)], []).append(view)
    return reply | {"next_offset": next_offset}


def _views(items: list[Item]) -> Iterator[tuple[Item, Reply, list[UUID]]]:
    """Each item as it is shown, with the ids of all its sides."""
    about_entities = [item for item in items if item.kind == Item.Kind.ENTITY]
    questions = {view.id: view for view in listing.view_entity_questions(about_entities)}
    sides = listing.sides_of([item for item in items if item.id not in questions])
    for item in items:
        view: Reply = {"id": item.id, "reason": item.reason or None}
        if question := questions.get(item.id):
            pair = {"entity": question.entity, "into": question.into}
            view |= {key: replies.filled(each, "id", "name", "type", "aliases") for key, each in pair.items()}
            yield item, view, [each.id for each in pair.values()]
        elif len(sides[item.id]) > 1:
            newest, *others = map(_side, sides[item.id][:SIDES_SHOWN])
            if item.kind == Item.Kind.POSSIBLE:
                view |= {
                    "new_memory": newest,
                    "old_memory": others[0],
                    "confidence": round(item.confidence, 2),
                }
            else:
                view |= {"incoming": newest, "candidates": others}
                view["more_candidates"] = max(len(sides[item.id]) - SIDES_SHOWN, 0) or None
            yield item, view, [side.id for side in sides[item.id]]


def _side(side: listing.SideView) -> Reply:
    return {
        **replies.filled(side, "id", "path", "context"),
        "quote": shortened(side.quote, replies.LISTED_CHARS),
        "also_goes": side.also_goes and shortened(side.also_goes, REMAINS_CHARS),
        "remains": side.remains and shortened(side.remains, REMAINS_CHARS),
        "source": side.source or side.file,
        "valid_from": local(side.valid_from).date() if side.dated else None,
        "valid_until": side.valid_until,
        "asserted_at": local(side.asserted_at).date(),
    }


def clashes_of(caller: Caller, own: UUID) -> Reply:
    """For a memory that was just written: the items that hold it, with the sides that say otherwise, and advice."""
    holding = Item.objects.pending().filter(
        sides__memory=own, kind__in=[Item.Kind.CONFLICT, Item.Kind.POSSIBLE]
    )
    items = list(holding.ranked()[:CLASHES_SHOWN])
    found = []
    for item_id, sides in listing.sides_of(items).items():
        caller.seen[item_id] = [side.id for side in sides]
        if mine := next((side for side in sides if side.id == own), None):
            others = [_side(side) for side in sides if side.value_group != mine.value_group]
            # Of a single sentence there is nothing to say that its writer does not know.
            yours = {key: _side(mine)[key] for key in ("quote", "remains")} if mine.remains else None
            found.append({"conflict_id": item_id, "yours": yours, "others": others[:SIDES_SHOWN]})
    return {"clashes": found, "advice": _advice(own, found)} if found else {}


def _advice(own: UUID, found: list[Reply]) -> str:
    ids = ", then ".join(str(clash["conflict_id"]) for clash in found)
    return (
        f"This is stored, but may clash with what was known. Call resolve_conflict with conflict_id {ids}. "
        f"If yours is true now, pass action keep and candidate_id {own}. If one of `others` is, pass keep and "
        "its id. If all are true, pass keep_both. If you cannot tell, ask the user or leave it."
    )


def resolve(caller: Caller, asked: Resolve) -> Reply:
    decided = _answer(caller, asked.conflict_id, asked.answer())
    notes = [PATCH_WAITS] if pending_after(decided.decision_id) else None
    remaining = [{"path": each.path, **replies.excerpt(each.content)} for each in decided.remaining]
    return vars(schemas.Resolved.of(decided)) | {"remaining": remaining or None, "notes": notes}


def answer_possible(caller: Caller, asked: AnswerPossible) -> schemas.PossibleAnswered:
    return schemas.PossibleAnswered.of(_answer(caller, asked.id, asked.answer()))


def _answer(caller: Caller, ref: str, answer: Answer) -> Decided:
    item = caller.wherever_found(lambda access: listing.find_item(ref, access.confined_to))
    if answer.seen is None:
        answer = replace(answer, seen=caller.seen.get(item.id))
    if item.kind == Item.Kind.ENTITY and answer.action == Action.KEEP:
        answer = replace(answer, action=Action.FOLD)
    try:
        return answer_item(item.id, answer, caller.access(item.workspace))
    except WrongState as refusal:
        refusal.suggestions.append("Call list_conflicts to see what waits now, before you answer again.")
        raise
