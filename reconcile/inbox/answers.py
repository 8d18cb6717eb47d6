"""The answers that an inbox item can be given."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from memories.errors import InvalidInput
from reconcile.models import Item


class Action(StrEnum):
    KEEP = "keep"
    KEEP_NEW = "keep_new"
    KEEP_EXISTING = "keep_existing"
    KEEP_BOTH = "keep_both"
    MERGE = "merge"
    CONFIRM = "confirm"
    DISMISS = "dismiss"
    FOLD = "fold"


RESOLUTIONS = (Action.KEEP, Action.KEEP_NEW, Action.KEEP_EXISTING, Action.KEEP_BOTH, Action.MERGE)
QUESTION_ANSWERS = {"same": Action.FOLD, "different": Action.KEEP_BOTH}
ACTIONS: dict[str, tuple[Action, ...]] = {
    Item.Kind.CONFLICT: RESOLUTIONS,
    Item.Kind.POSSIBLE: (*RESOLUTIONS, Action.CONFIRM, Action.DISMISS),
    Item.Kind.RESTATEMENT: (*RESOLUTIONS, Action.FOLD),
    Item.Kind.ENTITY: (Action.FOLD, Action.KEEP_BOTH),
}


@dataclass(frozen=True)
class Answer:
    """`candidate` is the side to keep, and `seen` all that were shown: if those differ now, it is refused.

    Both are ids or paths. A loser loses the sentence at issue, or with `whole`, all of its text.
    """

    action: Action
    candidate: str | None = None
    content: str | None = None
    several_values: bool = False
    seen: Collection[UUID | str] | None = None
    whole: bool = False
    by_model: str = ""
    rationale: str = ""


def closed_message(item: Item | None) -> str:
    if item is None:
        return "It was erased."
    if item.status == Item.Status.RESOLVED:
        return f"It was already answered{f' by {item.decided_by}' if item.decided_by else ''}: {item.resolution}."
    if item.status == Item.Status.WITHDRAWN:
        return "It was withdrawn: the change that raised it was undone, or its sides are about different subjects."
    return "It closed itself: there is nothing left to choose between."


def action_named(name: str) -> Action:
    try:
        return Action(name)
    except ValueError:
        raise InvalidInput(f"action: must be one of {', '.join(Action)}") from None
