"""Carrying out findings that have been screened."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from memories.db import bulk
from memories.db.locks import lock_workspaces
from memories.journal.record import Journal
from memories.models import Memory
from memories.rules.subjects import are_apart
from memories.rules.vocabulary import Cause
from memories.write import repeats, retiring
from memories.write.displacing import sentence_at_issue
from reconcile.inbox import closing, filing
from reconcile.inbox.new_sides import NewSide, add_sides, slot_sides
from reconcile.models import Finding, Item, Side
from reconcile.runs.screening import Screen

Kind, Category = Finding.Kind, Finding.Category
CAUSES: dict[str, Cause] = {
    Category.DUPLICATE: Cause.DUPLICATE,
    Category.RESTATEMENT: Cause.RESTATEMENT,
    Category.STILL_ACTIVE: Cause.SUPERSEDED,
}


class Applier:
    """Applies findings one at a time, then writes what they filed with `finish`."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.possible: list[Item] = []
        self.sides: list[NewSide] = []
        self.joined: list[UUID] = []

    def apply(self, journal: Journal, finding: Finding) -> None:
        if finding.kind == Kind.ALARM:
            return
        if finding.kind == Kind.POSSIBLE:
            self.file_possible(finding)
        elif finding.kind == Kind.RETIRE:
            self._retire(journal, finding)
        elif finding.kind == Kind.FOLD:
            step, families = journal.step(), self.screen.families
            families.fold(step, families.root(finding.subjects[0]), families.root(finding.subjects[1]))
            finding.step = step.id
        elif open_item := self.open_item_for(finding):
            self._join(open_item, finding)
        else:
            step = journal.step()
            step.create(self._item(finding))
            finding.step = step.id
        finding.applied = True

    def file_possible(self, finding: Finding) -> None:
        """It is a finding and not a change, so it is not in the journal and undo leaves it."""
        self.possible.append(self._item(finding))

    def finish(self) -> None:
        bulk.insert(self.possible)
        add_sides(self.sides)
        if self.joined:
            closing.follow_memories(self.joined)

    def open_item_for(self, finding: Finding) -> UUID | None:
        """A further wording or value joins the open item about the others, and asks nothing new."""
        if finding.kind == Kind.QUESTION and not finding.is_about_entities:
            items = [
                a
                for a in self.screen.asked_before.with_any(finding.subjects)
                if a.kind == Item.Kind.RESTATEMENT
            ]
        elif self._is_slot_conflict(finding):
            items = [a for a in self.screen.asked_before.with_any(finding.subjects) if a.is_slot]
        else:
            return None
        pending = sorted((asked.id for asked in items if asked.is_pending), reverse=True)
        return next((item_id for item_id in pending if self._is_about_the_same(item_id, finding)), None)

    def _is_about_the_same(self, item_id: UUID, finding: Finding) -> bool:
        """An item can share a memory with the finding and yet be about another sentence or subject."""
        stored = Side.objects.filter(item=item_id).values_list("memory", "quote", "memory__context")
        sides = list(stored) + [
            (side.memory_id, side.quote, self.screen.memories[side.memory_id].context)
            for side in self.sides
            if side.item_id == item_id
        ]
        quotes = dict(zip(finding.subjects, finding.quotes, strict=False))
        for memory, quote, _ in sides:
            if memory in quotes and quotes[memory] != sentence_at_issue(self.screen.memories[memory], quote):
                return False
        ours = {tuple(memory.context) for memory in self._memories(finding)}
        theirs = {tuple(context) for _, _, context in sides}
        return not any(are_apart(a, b) for a in ours for b in theirs)

    def _memories(self, finding: Finding) -> list[Memory]:
        return [self.screen.memories[subject] for subject in finding.subjects]

    def _is_slot_conflict(self, finding: Finding) -> bool:
        if finding.kind != Kind.CONFLICT:
            return False
        slots = {memory.slot for memory in self._memories(finding)}
        return len(slots) == 1 and None not in slots

    def _retire(self, journal: Journal, finding: Finding) -> None:
        loser, keeper = self._memories(finding)
        step = journal.step()
        if finding.category != Category.STILL_ACTIVE:
            repeats.absorb(step, keeper, loser)
        retiring.supersede(step, loser, keeper, CAUSES[finding.category], finding.reason)
        finding.step = step.id

    def _join(self, item_id: UUID, finding: Finding) -> None:
        listed = self.screen.asked_before.items
        [asked] = [each for each in self.screen.asked_before.with_any(finding.subjects) if each.id == item_id]
        new = [memory for memory in self._memories(finding) if asked not in listed[memory.id]]
        self.sides += self._sides(item_id, finding, new)
        for memory in new:
            listed[memory.id].add(asked)
        self.joined.append(finding.subjects[0])
        finding.item = item_id

    def _item(self, finding: Finding) -> Item:
        item = Item(
            workspace=finding.workspace,
            reason=finding.reason,
            confidence=finding.confidence,
            model=finding.model,
        )
        finding.item = item.id
        if finding.is_about_entities:
            item.kind = Item.Kind.ENTITY.value
            item.entity_id, item.into_id = (self.screen.families.root(each).id for each in finding.subjects)
            self.screen.asked_entities[frozenset((item.entity_id, item.into_id))] = item.status
            return item
        memories = self._memories(finding)
        item.kind = Item.Kind.RESTATEMENT.value if finding.kind == Kind.QUESTION else str(finding.kind)
        if self._is_slot_conflict(finding):
            item.slot, item.model = memories[0].slot, filing.SLOT_RULE
        self.sides += self._sides(item.id, finding, memories)
        self.screen.asked_before.add(item, finding.subjects)
        return item

    def _sides(self, item_id: UUID, finding: Finding, memories: list[Memory]) -> list[NewSide]:
        if self._is_slot_conflict(finding):
            return slot_sides(item_id, memories)
        quotes = dict(zip(finding.subjects, finding.quotes, strict=False))
        return [NewSide(item_id, memory.id, quotes.get(memory.id, "")) for memory in memories]


@transaction.atomic
def file_possible(findings: Sequence[Finding]) -> int:
    """Put possible contradictions that were found outside a run in the inbox. Returns how many were new."""
    if not findings:
        return 0
    lock_workspaces({finding.workspace for finding in findings})
    screen = Screen(findings)
    applier = Applier(screen)
    for finding in findings:
        if screen.admits(finding):
            applier.file_possible(finding)
    applier.finish()
    return len(applier.possible)
