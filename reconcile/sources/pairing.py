"""Which statement of a file is which since the last import: the same, moved, or edited."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from uuid import UUID

from memories.models import Memory
from memories.rules.text import digest
from memories.write.imports import Arrival
from reconcile.models import Placement
from reconcile.sources import hashes
from reconcile.sources.lineages import Lineages

# How alike two texts must be, out of 100, for one to count as an edit of the other.
IN_ITS_PLACE, UNDER_ITS_HEADING, ELSEWHERE = 35, 65, 80
NEAREST_COMPARED, CHARS_COMPARED = 40, 2000


@dataclass(slots=True, eq=False)
class FileStatement:
    """What a file says now. `placed` is unsaved, and `was` is the placement that it turns out to be."""

    arrival: Arrival
    draft: Memory
    placed: Placement
    was: Placement | None = None


def file_and_line(place: str) -> tuple[str, int]:
    name, _, line = place.rpartition(":")
    return (name, int(line)) if name and line.isdecimal() else (place, 1)


def statement_of(arrival: Arrival, document: UUID) -> FileStatement:
    record, draft = arrival.record, arrival.memory
    first_cell = record.structure.get("key")
    row = record.key or (first_cell and ascii([draft.context, first_cell]))
    placed = Placement(
        document_id=document,
        workspace=draft.workspace,
        line=file_and_line(record.place)[1],
        key=draft.text_key,
        origin=digest(f"{draft.text_key.hex()}\n{record.created_at}"),
        text=hashes.text_hash(draft.body),
        sentences=hashes.packed_marks(draft.body),
        details=arrival.details,
        row=digest(row) if row else None,
        is_retired=arrival.is_retired,
    )
    return FileStatement(arrival, draft, placed)


class Pairing:
    """Sets `was` on the statements. What is left in `old` has gone from the files."""

    def __init__(self, old: Iterable[Placement], statements: list[FileStatement], lineages: Lineages) -> None:
        self.old = sorted(old, key=lambda placement: (placement.line, placement.id))
        self._everything, self._statements, self._lineages = self.old, statements, lineages

    @property
    def new(self) -> list[FileStatement]:
        return [statement for statement in self._statements if not statement.was]

    def pair_unchanged(self) -> None:
        self._by(lambda each: (each.document_id, each.origin, each.details))
        self._by(lambda each: (each.document_id, each.key))

    def pair_all(self) -> None:
        self.pair_unchanged()
        self._by(lambda each: each.origin)
        self._by(lambda each: (each.document_id, each.text), self._as_written_back)
        self._by(lambda each: each.row and (each.document_id, each.row))
        self._by(lambda each: (each.document_id, each.text))
        # What was done on two days is two events, in whatever words.
        self._by(lambda each: each.text, among=[s for s in self.new if not s.draft.structure.get("log")])
        if self.old and self.new:
            self._by_likeness()

    def _as_written_back(self, placement: Placement) -> Hashable:
        return placement.document_id, hashes.text_hash(self._lineages.of(placement).text)

    def _by(
        self,
        key: Callable[[Placement], Hashable],
        old_key: Callable[[Placement], Hashable] | None = None,
        among: list[FileStatement] | None = None,
    ) -> None:
        """Equal ones pair up in the order in which they stand."""
        waiting: dict[Hashable, deque[Placement]] = defaultdict(deque)
        for placement in self.old:
            if value := (old_key or key)(placement):
                waiting[placement.workspace, value].append(placement)
        if not waiting:
            return
        for statement in self.new if among is None else among:
            if equal := waiting.get((statement.placed.workspace, key(statement.placed))):
                statement.was = equal.popleft()
        self._drop_paired()

    def _drop_paired(self) -> None:
        paired = {statement.was.id for statement in self._statements if statement.was}
        self.old = [placement for placement in self.old if placement.id not in paired]

    def _by_likeness(self) -> None:
        """The likest pairs first. Each old statement is compared with the new ones around its former place."""
        follows: dict[FileStatement, UUID | None] = {}
        last_paired: dict[UUID, FileStatement] = {}
        new: dict[tuple[UUID, str], list[FileStatement]] = defaultdict(list)
        for statement in self._statements:
            document = statement.placed.document_id
            if statement.was:
                last_paired[document] = statement
            else:
                before = last_paired.get(document)
                follows[statement] = before.was.id if before and before.was else None
                new[document, statement.placed.workspace].append(statement)
        now_at = {each.was.id: each.placed.line for each in self._statements if each.was}
        scored = []
        last_kept: dict[UUID, Placement] = {}
        for placement in self._everything:
            if placement.id in now_at:
                last_kept[placement.document_id] = placement
                continue
            above = last_kept.get(placement.document_id)
            expected_line = placement.line + (now_at[above.id] - above.line if above else 0)
            candidates = new[placement.document_id, placement.workspace]
            middle = bisect_left(candidates, expected_line, key=lambda each: each.placed.line)
            for statement in candidates[max(middle - NEAREST_COMPARED, 0) : middle + NEAREST_COMPARED]:
                in_place = follows[statement] == (above.id if above else None)
                if likeness := self._likeness(placement, statement, in_place):
                    scored.append((likeness, placement, statement))
        taken = set()
        for _, placement, statement in sorted(scored, key=lambda each: -each[0]):
            if not statement.was and placement.id not in taken:
                statement.was = placement
                taken.add(placement.id)
        self._drop_paired()

    def _likeness(self, placement: Placement, statement: FileStatement, in_place: bool) -> float:
        from rapidfuzz import fuzz

        before, now = hashes.unpacked(placement.sentences), hashes.unpacked(statement.placed.sentences)
        shared = ELSEWHERE * len(before & now) / min(len(before), len(now))
        if not (anchor := self._lineages.anchor(placement)):
            return shared
        texts = anchor.body[:CHARS_COMPARED].lower(), statement.draft.body[:CHARS_COMPARED].lower()
        likeness = max(shared, fuzz.ratio(*texts), fuzz.token_sort_ratio(*texts))
        least = ELSEWHERE
        if anchor.context == statement.draft.context:
            least = IN_ITS_PLACE if in_place else UNDER_ITS_HEADING
        return likeness + in_place if likeness >= least else 0
