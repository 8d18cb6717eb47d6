"""Which statements of a source are no longer what the store says. No file is read here."""

from collections import defaultdict
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet

from memories.rules.vocabulary import DEFAULT_WORKSPACE
from reconcile.models import Document, Hunk, Placement, Source
from reconcile.sources import hashes
from reconcile.sources.lineages import Lineage, Lineages


@dataclass(slots=True)
class Rewrite:
    """An empty `text` takes the statement out. `retired` is the memory whose end calls for it."""

    placement: Placement
    text: str
    retired: UUID | None


@dataclass
class Pending:
    rewrites: list[Rewrite] = field(default_factory=list)
    # For each statement, the hunks to take back, newest first.
    put_backs: list[list[Hunk]] = field(default_factory=list)
    erased: list[Placement] = field(default_factory=list)
    in_logs: int = 0

    @property
    def statements(self) -> set[UUID]:
        """By placement, so that a file in two sources can be counted once."""
        rewritten = {rewrite.placement.id for rewrite in self.rewrites}
        return rewritten | {hunks[0].placement_id for hunks in self.put_backs}


def documents_of(source: Source) -> QuerySet[Document]:
    return Document.objects.under(source.path, source.workspace or DEFAULT_WORKSPACE)


def pending_in(source: Source) -> Pending:
    pending = Pending(put_backs=void_hunks(source))
    going_back = {hunks[0].placement_id for hunks in pending.put_backs}
    standing = Placement.objects.filter(document__in=documents_of(source), stands=True)
    placements = list(standing.diverged().order_by("line", "id"))
    lineages = Lineages(placements)
    spare = _spare(placements, standing, lineages)
    for placement in placements:
        lineage, anchor = lineages.of(placement), lineages.anchor(placement)
        text = "" if placement.id in spare else lineage.text
        if hashes.text_hash(text) == placement.text or placement.id in going_back:
            continue
        if placement.holds_erased or anchor is None:
            pending.erased.append(placement)
        elif anchor.structure.get("log"):
            pending.in_logs += 1
        else:
            pending.rewrites.append(Rewrite(placement, text, lineage.passed[-1] if lineage.passed else None))
    return pending


def _spare(placements: list[Placement], standing: QuerySet[Placement], lineages: Lineages) -> set[UUID]:
    """Statements that an answer joined with another of the same file. In another file, both are needed."""
    leading_to = [(each, lineage.current.id) for each in placements if (lineage := lineages.of(each)).current]
    joined = [(each, current) for each, current in leading_to if lineages.of(each).is_joined]
    if not joined:
        return set()
    said = set(
        standing.filter(memory__any={current for _, current in joined}).values_list("document", "memory")
    )
    said |= {(each.document_id, current) for each, current in leading_to if not lineages.of(each).is_joined}
    spare = set()
    for placement, current in joined:
        if (placement.document_id, current) in said:
            spare.add(placement.id)
        said.add((placement.document_id, current))
    return spare


def void_hunks(source: Source) -> list[list[Hunk]]:
    """What was written back for an answer, merge or correction that has since been undone."""
    live = Hunk.objects.filter(document__in=documents_of(source), undone_by=None, placement__ended_in=None)
    by_placement: dict[Placement, list[Hunk]] = defaultdict(list)
    for hunk in live.exclude(retired=None).select_related("placement").order_by("-id"):
        by_placement[hunk.placement].append(hunk)
    lineages = Lineages(by_placement)
    void = []
    for placement, hunks in by_placement.items():
        if _was_deleted_by_hand(placement, hunks[0]):
            continue
        if taken_back := _taken_back(placement, hunks, lineages.of(placement)):
            void.append(taken_back)
    return [hunks for hunks in void if not written_again(hunks[-1])]


def _was_deleted_by_hand(placement: Placement, newest: Hunk) -> bool:
    """A removal by a write-back leaves the placement's text as it was. A rewrite does not."""
    return not placement.stands and placement.text.hex() != newest.placed_before["text"]


def _taken_back(placement: Placement, hunks: list[Hunk], lineage: Lineage) -> list[Hunk]:
    is_wanted_again = not placement.stands and bool(lineage.text) and not lineage.is_joined
    void: list[Hunk] = []
    for hunk in hunks:
        if hunk.retired in lineage.passed and (void or not is_wanted_again):
            break
        void.append(hunk)
    return void


def written_again(hunk: Hunk) -> Placement | None:
    """The statement, if someone put it back by hand and has not deleted it since, as a change of branch does."""
    origin = bytes.fromhex(hunk.placed_before["origin"])
    later = list(Placement.objects.filter(document=hunk.document_id, id__gt=hunk.id, origin=origin))
    lineages = Lineages(later)
    for placement in later:
        lineage = lineages.of(placement)
        has_lost_again = not lineage.text
        if placement.stands or lineage.current or has_lost_again:
            return placement
    return None
