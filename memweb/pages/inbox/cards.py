"""Inbox items put into words: the rows of the queue, and the open item with what each key will do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.models import Memory
from memories.read import entities
from memories.rules.text import normalised, shortened
from memweb.pages import differences
from reconcile.inbox import listing
from reconcile.inbox.answers import Action
from reconcile.inbox.fates import Fate, fates_if_kept
from reconcile.inbox.merging import place_of_merge
from reconcile.models import Item

Kind = Item.Kind
KIND_NAMES: dict[str, str] = {
    Kind.CONFLICT: "Conflict",
    Kind.POSSIBLE: "Possible contradiction",
    Kind.RESTATEMENT: "Restatement",
    Kind.ENTITY: "Entity question",
}
QUESTIONS: dict[str, str] = {
    Kind.CONFLICT: "Which one is true now?",
    Kind.POSSIBLE: "Do these contradict each other?",
    Kind.RESTATEMENT: "Do these say the same thing?",
    Kind.ENTITY: "Are these two names for one thing?",
}
OUTCOMES: dict[str, str] = {
    Action.KEEP: "Kept one",
    Action.KEEP_NEW: "Kept the newest",
    Action.KEEP_EXISTING: "Kept an earlier one",
    Action.KEEP_BOTH: "Kept all",
    Action.MERGE: "Merged",
    Action.CONFIRM: "Confirmed as a conflict",
    Action.DISMISS: "Dismissed",
    Action.FOLD: "Folded",
}
FATES = {
    Fate.FOLDED: ("agrees and folds into it.", "agree and fold into it."),
    Fate.HISTORY: ("becomes history.", "become history."),
    Fate.RESUMES: ("holds again once this ends.", "hold again once this ends."),
    Fate.REJECTED: ("is rejected as wrong.", "are rejected as wrong."),
}
ROW_CHARS = 160
ROW_LINES = 2
SIDES_SHOWN = 30
EXAMPLES_SHOWN = 2


@dataclass
class Choice:
    """`value` is the action, then the side that it keeps or the word `several`."""

    key: str
    label: str
    effect: str
    value: str


ABOUT_A_FOLD = [
    Choice("1", "Same", "They stay folded.", Action.FOLD),
    Choice("0", "Different", "The folded one comes back, and both stay.", Action.KEEP_BOTH),
]


@dataclass
class Row:
    item: Item
    lines: Sequence[tuple[str, str]]
    more: int
    remains: Sequence[str]
    # The innermost label of each side's context.
    under: str

    @property
    def label(self) -> str:
        return outcome(self.item) if self.item.resolution else KIND_NAMES[self.item.kind]


@dataclass
class Card:
    item: Item
    sides: list[dict[str, Any]]
    choices: list[Choice]
    seen: Sequence[UUID] = ()
    draft: str = ""
    merged: Memory | None = None
    unlisted: int = 0
    says_more: bool = False
    draft_context: Sequence[str] = ()
    kind_name: str = field(init=False)
    heading: str = field(init=False)

    def __post_init__(self) -> None:
        self.kind_name = KIND_NAMES[self.item.kind]
        self.heading = QUESTIONS[self.item.kind] if self.item.is_pending else outcome(self.item)


def outcome(item: Item) -> str:
    if item.kind == Kind.ENTITY and item.resolution == Action.KEEP_BOTH:
        return "Kept apart"
    if item.kind == Kind.RESTATEMENT and item.resolution in (
        Action.KEEP,
        Action.KEEP_NEW,
        Action.KEEP_EXISTING,
    ):
        return OUTCOMES[Action.FOLD]
    return OUTCOMES.get(item.resolution, "Closed")


def rows(items: Sequence[Item]) -> list[Row]:
    sides = listing.sides_of([item for item in items if item.kind != Kind.ENTITY])
    texts = {item: [side.quote for side in views] for item, views in sides.items()}
    for question in listing.view_entity_questions([item for item in items if item.kind == Kind.ENTITY]):
        texts[question.id] = [question.into.name, question.entity.name]
    return [_row(item, texts[item.id], sides.get(item.id, [])) for item in items]


def _row(item: Item, texts: list[str], sides: list[listing.SideView]) -> Row:
    lines = differences.marked([shortened(normalised(text), ROW_CHARS) for text in texts[:ROW_LINES]])
    remains = [side.remains for side in sides if side.remains][:ROW_LINES]
    labels = dict.fromkeys(side.context[-1] for side in sides[:ROW_LINES] if side.context)
    under = " · ".join(shortened(label, ROW_CHARS // ROW_LINES) for label in labels)
    split = [differences.split_at_difference(line) for line in lines]
    return Row(item, split, len(texts) - len(lines), remains, under)


def card(item: Item, every_side: bool = False) -> Card:
    shown = _entity_card(item) if item.kind == Kind.ENTITY else _memory_card(item, every_side)
    if item.is_about_a_fold:
        shown.sides = [side | {"choice": None} for side in shown.sides]
        shown.draft, shown.choices = "", ABOUT_A_FOLD
    return shown


def _memory_card(item: Item, every_side: bool) -> Card:
    views = listing.sides_of([item])[item.id]
    shown = views if every_side else views[:SIDES_SHOWN]
    contexts = [differences.context_of(view.quote, view.content) for view in shown]
    quotes = differences.marked([view.quote for view in shown])
    sides = [
        {
            "memory": view,
            "age": _age(index, views),
            "quote": quotes[index],
            "context": contexts[index],
            "is_kept": view.id == item.kept,
            "choice": _keep(item, views, index),
        }
        for index, view in enumerate(shown)
    ]
    says_more = any(view.remains for view in views)
    place = place_of_merge(views)
    merged = (
        Memory.objects.filter(id=item.kept).first() if item.kept and item.resolution == Action.MERGE else None
    )
    seen = [view.id for view in views]
    choices = _other_choices(item, len(views))
    unlisted = len(views) - len(shown)
    return Card(item, sides, choices, seen, place.quote, merged, unlisted, says_more, place.context)


def _age(index: int, sides: list[listing.SideView]) -> str:
    count = len(sides)
    if all(side.file and side.valid_from == sides[0].valid_from for side in sides):
        # Lines that were read together have no order of time.
        return f"Side {index + 1}"
    if count == 2:
        return ("Newer", "Older")[index]
    return "Newest" if index == 0 else "Oldest" if index == count - 1 else "Earlier"


def _some(count: int, others: int, singular: str, plural: str) -> str:
    if count == 1:
        return f"{'The other one' if others == 1 else 'One'} {singular}"
    return f"{'The other ' if count == others else ''}{count:,} {plural}"


def _keep(item: Item, sides: list[listing.SideView], index: int) -> Choice:
    side, count = sides[index].id, len(sides)
    key = str(index + 1) if index < 9 else ""
    value = f"{Action.KEEP_EXISTING} {side}" if index else str(Action.KEEP_NEW)
    if item.kind == Kind.RESTATEMENT:
        effect = _some(count - 1, count - 1, "folds into it.", "fold into it.")
        return Choice(key, "Keep this wording", effect, value)
    fates = Counter(fate for fate in fates_if_kept(sides[::-1], count - 1 - index, timezone.now()) if fate)
    effects = [_some(many, count - 1, *FATES[fate]) for fate, many in fates.items()]
    return Choice(key, "Keep this", " ".join(effects), value)


def _other_choices(item: Item, count: int) -> list[Choice]:
    both = "both" if count == 2 else "all"
    if item.kind == Kind.POSSIBLE:
        return [
            Choice(
                "0", "Not a contradiction", "Both stay, and this pair is not raised again.", Action.DISMISS
            ),
            Choice(
                "c", "Confirm, decide later", "It moves to Conflicts, and both stay for now.", Action.CONFIRM
            ),
        ]
    choices = [Choice("0", f"Keep {both}", "They stay active and are not raised again.", Action.KEEP_BOTH)]
    if item.slot is not None:
        effect = "This slot is a list. Further values raise no conflict."
        choices.append(Choice("s", "Several values", effect, f"{Action.KEEP_BOTH} several"))
    return choices


def _entity_card(item: Item) -> Card:
    [question] = listing.view_entity_questions([item])
    pair = [question.into, question.entity]
    names = differences.marked([entity.name for entity in pair])
    sides = []
    for index, entity in enumerate(pair):
        naming = entities.memories_naming(entity.id)
        effect = f"“{pair[1 - index].name}” becomes an alias of it."
        sides.append(
            {
                "entity": entity,
                "quote": names[index],
                "mentions": naming.count(),
                "examples": naming[:EXAMPLES_SHOWN],
                "is_kept": entity.id == item.kept,
                "choice": Choice(str(index + 1), "Same, use this name", effect, f"{Action.FOLD} {entity.id}"),
            }
        )
    apart = Choice("0", "Different things", "They stay apart and are not raised again.", Action.KEEP_BOTH)
    return Card(item, sides, [apart], [entity.id for entity in pair])
