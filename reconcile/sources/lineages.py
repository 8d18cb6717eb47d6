"""What the store has made of a statement since it was imported, and so what its file should now say."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django.utils import timezone

from memories.importers.markdown.phrasing import prohibits
from memories.models import Change, Memory, UndoEntry
from memories.rules.prose import excerpts
from memories.rules.prose.sentences import sentences_of
from memories.rules.vocabulary import FOLDS, Cause
from reconcile.models import Placement
from reconcile.sources import hashes


@dataclass(slots=True)
class Lineage:
    # Empty if the statement should go.
    text: str
    # The active memory that stands for it.
    current: Memory | None = None
    # The versions that ended on the way there.
    passed: list[UUID] = field(default_factory=list)
    is_folded: bool = False
    # An answer folded or merged it into `current`, so one file need not say both.
    is_joined: bool = False


class Lineages:
    """Loads all that some placements lead to, a generation at a time. Each memory has one instance."""

    def __init__(self, placements: Iterable[Placement] = ()) -> None:
        self.memories: dict[UUID | None, Memory] = {}
        self._continuations: dict[UUID | None, list[UUID]] = defaultdict(list)
        self._kinds: dict[UUID | None, str] = {}
        self._known: dict[UUID, Lineage] = {}
        self._now = timezone.now()
        self.load(placement.memory_id for placement in placements)

    def load(self, ids: Iterable[UUID | None]) -> None:
        while wanted := {each for each in ids if each and each not in self.memories}:
            found = list(Memory.objects.filter(id__any=wanted))
            self.memories.update((memory.id, memory) for memory in found)
            ended = [memory for memory in found if not memory.is_active]
            if not ended:
                return
            steps = UndoEntry.objects.filter(step__any={m.last_change for m in ended if m.last_change})
            self._kinds.update(steps.values_list("step", "change__kind"))
            later = Memory.objects.kept().filter(continues__any=[memory.id for memory in ended])
            ids = [memory.superseded_by_id for memory in ended]
            for forerunner, continuation in later.values_list("continues", "id"):
                self._continuations[forerunner].append(continuation)
                ids.append(continuation)

    def anchor(self, placement: Placement) -> Memory | None:
        """None if it was erased."""
        return self.memories.get(placement.memory_id)

    def of(self, placement: Placement) -> Lineage:
        if placement.id not in self._known:
            self._known[placement.id] = self._traced(placement)
        return self._known[placement.id]

    def _traced(self, placement: Placement) -> Lineage:
        memory = self.anchor(placement)
        lineage = Lineage(memory.body if memory else "")
        # Whether the statement says just what `memory` says, if in other words.
        says_the_same = True
        while memory and not memory.is_active:
            if placement.is_retired or memory.id in lineage.passed or not self._was_decided(memory):
                return lineage
            lineage.passed.append(memory.id)
            following = self._continuation(memory)
            if memory.cause in FOLDS and following:
                says_the_same = False
            elif memory.cause in FOLDS:
                following = self.memories.get(memory.superseded_by_id)
                says_the_same = says_the_same and following is not None and _are_alike(memory, following)
                lineage.is_folded = True
                lineage.is_joined |= self._kinds.get(memory.last_change) == Change.Kind.DECISION
            else:
                body = following.body if following else ""
                if not following:
                    following, body = self._joined_with(memory)
                    lineage.is_joined |= following is not None
                if says_the_same:
                    lineage.text = body
                elif lineage.text:
                    lineage.text = hashes.carried_over(lineage.text, hashes.marks(memory.body), body)
                says_the_same = says_the_same and following is not None and body == following.body
            memory = following
        lineage.current = memory
        return lineage

    def _was_decided(self, memory: Memory) -> bool:
        """Not if it merely ran out, nor while it still holds."""
        if memory.cause in FOLDS:
            return True
        if memory.cause == Cause.ARCHIVED:
            return self._kinds.get(memory.last_change) == Change.Kind.ARCHIVE
        still_holds = memory.valid_until is not None and memory.valid_until > max(
            self._now, memory.valid_from
        )
        return memory.cause != Cause.UNDONE and not still_holds

    def _continuation(self, memory: Memory) -> Memory | None:
        later = [self.memories[each] for each in self._continuations[memory.id]]
        return max(later, key=lambda each: (each.is_active, each.arrival), default=None)

    def _joined_with(self, memory: Memory) -> tuple[Memory | None, str]:
        """The memory, and the text, that a merge or correction put in its place without continuing it."""
        successor, kind = self.memories.get(memory.superseded_by_id), self._kinds.get(memory.last_change)
        if successor and kind == Change.Kind.CORRECTION:
            return successor, successor.body
        if not successor or kind != Change.Kind.DECISION or successor.created_at != memory.retired_at:
            return None, ""
        # Under "Never", or out from under it, the merged text would say the opposite.
        if any(map(prohibits, memory.context)) != any(map(prohibits, successor.context)):
            return None, ""
        # The other sentences of the side that a merge continues belong to that side's file.
        self.load([successor.continues_id])
        continued = self.memories.get(successor.continues_id)
        return successor, excerpts.not_in(successor.body, continued.body) if continued else successor.body


def _are_alike(copy: Memory, keeper: Memory) -> bool:
    """A keeper of several sentences may say more than the copy did."""
    return copy.cause == Cause.DUPLICATE or len(sentences_of(keeper.body)) == 1
