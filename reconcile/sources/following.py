"""Making the store follow files that are read again: edits supersede, moves keep, and deletions retire."""

from collections import defaultdict
from uuid import UUID

from django.utils import timezone

from memories.db import bulk
from memories.importers.markdown.phrasing import prohibits
from memories.importers.records import Reading
from memories.journal.record import Journal
from memories.models import Assertion, Memory
from memories.rules.subjects import are_apart
from memories.write import retiring
from memories.write.imports import Arrival
from reconcile.models import Document, Placement
from reconcile.sources import hashes
from reconcile.sources.lineages import Lineage, Lineages
from reconcile.sources.pairing import FileStatement, Pairing
from reconcile.sources.survey import Survey, is_gone
from reconcile.sources.unplaced import ORIGIN_PREFIX, Unplaced

DELETED = "Deleted from its file."
EMPTIED = "its text has gone, so its description was not imported; delete the file if that is outdated too"
ERASED = "it holds text that was erased here, which was not imported again"


class Following:
    """The `Follower` of one import."""

    def __init__(self, survey: Survey, reading: Reading) -> None:
        self.deleted: list[Memory] = []
        self.edited = self.moved = self.superseded = 0
        self._survey, self._reading = survey, reading
        # One whose statements have all ended needs no more attention.
        standing = Placement.objects.filter(document__any=[each.id for each in survey.deleted()], stands=True)
        self._gone = list(Document.objects.filter(id__in=standing.values("document")).defer("outline"))
        self._documents = [each.id for each in (*survey.read.values(), *self._gone)]
        self._statements: list[FileStatement] = []
        self._ended: list[Placement] = []
        # The placements that end with a step of the journal, by the memory or the arrival of that step.
        self._ending_with: dict[Memory | Arrival, list[Placement]] = defaultdict(list)
        self._relocated: dict[UUID, Memory] = {}

    @property
    def has_work(self) -> bool:
        return bool(self._documents)

    @property
    def knows_most(self) -> bool:
        """After `match`: whether the store had most of the statements, if in other words or since retired."""
        return 2 * sum(each.was is not None for each in self._statements) > len(self._statements)

    def workspaces(self) -> set[str]:
        standing = Placement.objects.filter(document__any=self._documents, stands=True)
        return set(standing.values_list("workspace", flat=True).distinct())

    def match(self, arrivals: list[Arrival]) -> None:
        statements = map(self._survey.statement_of, arrivals)
        self._statements = [each for each in statements if not self._sums_up_lost_text(each)]
        old = list(Placement.objects.filter(document__any=self._documents, stands=True))
        self._lineages = Lineages(old)
        self._unplaced = Unplaced(self._survey, self._statements, self._lineages)
        pairing = Pairing([*old, *self._unplaced.left_over], self._statements, self._lineages)
        pairing.pair_all()
        # What is missing from a file that was read only in part may still be there.
        self._in_part = {
            each.id for bad in self._reading.bad if (each := self._survey.document_at(bad.place))
        }
        self._ended = [placement for placement in pairing.old if placement.document_id not in self._in_part]
        self._meet_again(pairing.new)

        edits = []
        for statement in self._statements:
            statement.draft.origin = ORIGIN_PREFIX + statement.placed.origin.hex()
            if statement.was and self._is_edit(statement, statement.was):
                edits.append((statement, statement.was))
            elif statement.was:
                self._keep(statement, statement.was)
                self._carry_on(statement)
        self._leave_out_erased([each for each in old if each.holds_erased])
        self._ended += [was for _, was in edits]
        self._find_holders()
        for statement, was in edits:
            self._supersede(statement, was)
        self._find_deleted({was.id for _, was in edits})

    def _sums_up_lost_text(self, statement: FileStatement) -> bool:
        """A description stands in for a file that never had text, and not for one that was emptied."""
        if not statement.draft.structure.get("summary"):
            return False
        earlier = Placement.objects.filter(document=statement.placed.document_id)
        if all(each and each.get("summary") for each in earlier.values_list("memory__structure", flat=True)):
            return False
        self._reading.warn(statement.arrival.record.place, EMPTIED)
        statement.arrival.is_new = False
        return True

    def _meet_again(self, new: list[FileStatement]) -> None:
        """A statement may be known from a copy of the folder, from before a move, or from before a deletion."""
        known = Placement.objects.filter(origin__any={each.placed.origin for each in new})
        here = Document.objects.under(self._survey.real_root, self._survey.scope)
        known = known.exclude(stands=True, document__in=here)
        by_origin: dict[object, list[Placement]] = defaultdict(list)
        for placement in known.select_related("document").defer("document__outline").order_by("stands", "id"):
            by_origin[placement.origin].append(placement)
        self._lineages.load(each.memory_id for equal in by_origin.values() for each in equal)
        taken = {each.was.memory_id for each in self._statements if each.was}
        own_paths = {document.id: document.path for document in self._survey.read.values()}
        for statement in new:
            equal = by_origin.get(statement.placed.origin, [])
            while equal and not statement.was:
                other = equal.pop()
                if other.memory_id is None or other.memory_id not in taken:
                    self._take_over(statement, other, own_paths[statement.placed.document_id])
                    taken.add(statement.placed.memory_id)

    def _take_over(self, statement: FileStatement, other: Placement, path: str) -> None:
        lineage, anchor = self._lineages.of(other), self._lineages.anchor(other)
        is_intact = hashes.text_hash(lineage.text) == other.text
        if other.stands and (other.document.path == path or is_gone(other.document.path)):
            statement.was = other
        elif (
            anchor
            and is_intact
            and (other.stands or anchor.is_active)
            and other.details == statement.placed.details
        ):
            statement.arrival.memory, statement.arrival.is_new = anchor, False
            statement.placed.memory_id = anchor.id
            statement.was = statement.placed
        elif anchor and anchor.reason == DELETED and not statement.draft.continues_id:
            statement.draft.continues_id = anchor.id

    def _is_edit(self, statement: FileStatement, was: Placement) -> bool:
        """Also takes out of the draft what has lost in the store and still stands in the file."""
        placed, draft = statement.placed, statement.draft
        anchor = self._lineages.anchor(was)
        is_back = was.is_retired and not placed.is_retired and anchor is not None and not anchor.is_active
        if (was.key, was.details) == (placed.key, placed.details):
            return is_back
        lineage = self._lineages.of(was)
        same_context = anchor is None or anchor.context == draft.context
        if anchor and not same_context and _says_otherwise(anchor.context, draft.context):
            return True
        body = draft.body
        if hashes.text_hash(lineage.text) != was.text:
            body = hashes.carried_over(body, hashes.unpacked(was.sentences), lineage.text)
        is_as_stored = same_context and was.details == placed.details and not is_back
        if not body or (is_as_stored and hashes.text_hash(body) == hashes.text_hash(lineage.text)):
            return False
        placed.holds_erased = was.holds_erased and body != draft.body
        _reword(draft, body)
        return True

    def _keep(self, statement: FileStatement, was: Placement) -> None:
        placed, lineage = statement.placed, self._lineages.of(was)
        has_moved = (was.document_id, was.line) != (placed.document_id, placed.line)
        self.moved += has_moved
        placed.id, placed.memory_id = was.id, was.memory_id
        if was.key == placed.key and not was._state.adding:
            placed.text, placed.sentences = was.text, was.sentences
        own = None if lineage.is_folded else lineage.current
        placed.holds_erased = was.holds_erased and placed.text != hashes.text_hash(lineage.text)
        if placed.holds_erased:
            self._reading.warn(statement.arrival.record.place, ERASED)
        statement.arrival.is_new = False
        statement.arrival.memory = own or self._lineages.anchor(was) or statement.draft
        for memory in filter(None, {own, self._lineages.anchor(was)}):
            # A memory that two copies of a folder share stays where it was first found.
            if has_moved or memory.source == statement.draft.source or was.key != placed.key:
                self._relocate(memory, statement.draft.source, statement.draft.structure)

    def _carry_on(self, statement: FileStatement) -> None:
        """If an answer retired all of a memory that had no placement, its undisputed sentences go on."""
        if rest := self._unplaced.not_at_issue(statement):
            _reword(statement.draft, rest)
            statement.draft.continues_id = statement.placed.memory_id
            statement.arrival.memory, statement.arrival.is_new = statement.draft, True

    def _relocate(self, memory: Memory, source: str, structure: dict[str, object]) -> None:
        """A place is no part of what a memory says, so this is not journalled and stands in no undo's way."""
        if (memory.source, memory.structure) != (source, structure):
            memory.source, memory.structure = source, structure
            self._relocated[memory.id] = memory

    def _leave_out_erased(self, erased: list[Placement]) -> None:
        """Wherever in the changed files an erased sentence has been put."""
        unwanted: set[bytes] = set()
        for placement in erased:
            unwanted |= hashes.unpacked(placement.sentences) - hashes.marks(self._lineages.of(placement).text)
        if not unwanted:
            return
        for statement in self._statements:
            if statement.arrival.is_new and unwanted & hashes.unpacked(statement.placed.sentences):
                self._reading.warn(statement.arrival.record.place, ERASED)
                statement.placed.holds_erased = True
                body = hashes.less(statement.draft.body, unwanted)
                statement.arrival.is_new = bool(body)
                _reword(statement.draft, body or statement.draft.body)

    def _find_holders(self) -> None:
        """A memory that another line still stands for outlives the end of one of its lines."""
        self._holders: dict[UUID, Placement] = {}
        ending = {lineage.current.id for lineage in map(self._lineages.of, self._ended) if lineage.current}
        if not ending:
            return
        standing = Placement.objects.filter(stands=True).exclude(id__any=[each.id for each in self._ended])
        others = [
            *standing.filter(memory__any=ending),
            *standing.diverged().filter(workspace__any={each.workspace for each in self._ended}),
            *(each.placed for each in self._statements if each.was and each.was._state.adding),
        ]
        self._lineages.load(placement.memory_id for placement in others)
        for placement in others:
            if current := self._lineages.of(placement).current:
                self._holders.setdefault(current.id, placement)

    def _left_by(self, placement: Placement, lineage: Lineage) -> Memory | None:
        """The memory that nothing stands for once this placement has ended."""
        current = lineage.current
        if current and (holder := self._holders.get(current.id)):
            if (folded := self._lineages.anchor(holder)) and folded is not current and not lineage.is_folded:
                self._relocate(current, folded.source, folded.structure)
            elif not lineage.is_folded:
                self._relocate(current, f"{holder.document.path}:{holder.line}", current.structure)
            return None
        is_from_elsewhere = current and lineage.is_folded and not current.origin.startswith(ORIGIN_PREFIX)
        return None if is_from_elsewhere else current

    def _supersede(self, statement: FileStatement, was: Placement) -> None:
        arrival, draft = statement.arrival, statement.draft
        self.edited += arrival.is_new
        self._ending_with[arrival].append(was)
        current = self._left_by(was, self._lineages.of(was))
        if not current or not arrival.is_new or current in self._ending_with:
            return
        arrival.rewrites, draft.continues_id = current, current.id
        self._ending_with[current] = []
        self.superseded += 1
        draft.importance = draft.importance or current.importance
        if (current.body, current.task_status) == (draft.body, draft.task_status):
            draft.asserted_at = current.asserted_at
        elif not draft.structure.get("log"):
            draft.asserted_at = timezone.now()

    def _find_deleted(self, edited: set[UUID]) -> None:
        """What a writer has also said outside any file stays."""
        ending = [lineage.current.id for lineage in map(self._lineages.of, self._ended) if lineage.current]
        repeats = Assertion.objects.filter(memory__any=ending, in_force=True)
        said_elsewhere = set(
            repeats.exclude(copy__origin__startswith=ORIGIN_PREFIX).values_list("memory", flat=True)
        )
        for placement in self._ended:
            lineage = self._lineages.of(placement)
            current = None if placement.id in edited else self._left_by(placement, lineage)
            if current and current.id in said_elsewhere:
                continue
            # A correction or merge that the file never had does not go with the line that it replaced.
            if current and (
                lineage.is_folded or hashes.marks(current.body) <= hashes.unpacked(placement.sentences)
            ):
                if current not in self._ending_with:
                    self.deleted.append(current)
                self._ending_with[current].append(placement)

    def retire_deleted(self, journal: Journal) -> None:
        for memory in self.deleted:
            retiring.archive(journal.step(), memory, DELETED)

    def remember(self) -> None:
        self._unplaced.give_context()
        for ending, placements in self._ending_with.items():
            for placement in placements:
                placement.ended_in = ending.step if isinstance(ending, Arrival) else ending.last_change
        for placement in self._ended:
            placement.stands = False
        new = [placement for placement in self._ended if placement._state.adding]
        changed = [placement for placement in self._ended if not placement._state.adding]
        for statement in self._statements:
            placed, was = statement.placed, statement.was
            if statement.arrival.is_new:
                placed.memory_id = placed.memory_id or statement.draft.id
            stored = statement.draft if statement.arrival.is_new else self._lineages.anchor(placed)
            placed.differs = stored is None or hashes.text_hash(stored.body) != placed.text
            if not was or was.id != placed.id or was._state.adding:
                new.append(placed)
            elif was.as_json() != placed.as_json():
                changed.append(placed)
        self._survey.remember(self._gone, self._in_part)
        bulk.insert(new)
        bulk.update(Placement, [placement.as_json() for placement in changed])
        bulk.refresh_statistics(len(new), "reconcile_placement (stands, memory_id, document_id)")
        places = [
            {"id": m.id, "source": m.source, "structure": m.structure} for m in self._relocated.values()
        ]
        bulk.update(Memory, places)


def _says_otherwise(before: list[str], after: list[str]) -> bool:
    """Whether the same words are another statement under their new labels."""
    return are_apart(before, after) or any(map(prohibits, before)) != any(map(prohibits, after))


def _reword(draft: Memory, body: str) -> None:
    if body != draft.body:
        draft.reword(body)
