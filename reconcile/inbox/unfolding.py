"""Answers about a fold that a run made without proof. The fold stands until a person says "different"."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from memories.errors import InvalidInput, WrongState
from memories.journal.record import Journal, Step
from memories.models import Entity, Memory, UndoEntry
from memories.rules.vocabulary import FOLDS, Status
from memories.write import retiring
from reconcile.inbox.answers import Action, Answer, closed_message
from reconcile.models import Finding, Item


def folded_among(memories: Sequence[Memory]) -> Memory | None:
    ids = {memory.id for memory in memories}
    return next((each for each in memories if each.cause in FOLDS and each.superseded_by_id in ids), None)


def decide_memory(journal: Journal, copy: Memory, answer: Answer) -> tuple[Step, UUID | None]:
    if answer.action not in (Action.FOLD, Action.KEEP_BOTH):
        raise InvalidInput("action: these are folded already, so answer fold (same) or keep_both (different)")
    step = journal.step()
    if answer.action == Action.FOLD:
        return step, copy.superseded_by_id
    Finding.remember_unfolded(
        Finding.Kind.RETIRE, copy.cause, copy.workspace, [copy.id, copy.superseded_by_id]
    )
    retiring.reactivate(step, copy, _end_before_the_fold(copy))
    return step, None


def _end_before_the_fold(copy: Memory) -> datetime | None:
    entries = UndoEntry.objects.filter(row=copy.id, before__status=Status.ACTIVE).order_by("-id")
    if before := entries.values_list("before", flat=True).first():
        return datetime.fromisoformat(before["valid_until"]) if before["valid_until"] else None
    # An export has no journal. A copy was folded only into a memory that held for all of its time.
    keeper = copy.superseded_by
    end = keeper.valid_until if keeper and keeper.is_active else None
    return end and max(end, copy.valid_from)


def decide_name(
    journal: Journal, item: Item, pair: Sequence[Entity], answer: Answer
) -> tuple[Step, UUID | None]:
    roots = {entity.merged_into_id or entity.id for entity in pair}
    if len(roots) > 1:
        raise WrongState(closed_message(item))
    step = journal.step()
    if answer.action == Action.FOLD:
        return step, roots.pop()
    step.update(next(entity for entity in pair if entity.merged_into_id), merged_into_id=None)
    return step, None
