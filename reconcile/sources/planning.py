"""From what is pending in a source to edits of its files' lines, as the files are now."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from memories.errors import InvalidInput, MemwebError
from memories.importers.files import MAX_DOCUMENT_BYTES, text_file
from memories.importers.markdown.phrasing import without_bold
from memories.importers.markdown.prohibitions import with_prohibitions
from memories.rules.encodings import decode, encode_like
from memories.write.imports import drafted
from reconcile.models import Document, Hunk, Placement, Source
from reconcile.sources import patching
from reconcile.sources.lineages import Lineages
from reconcile.sources.pairing import FileStatement, Pairing
from reconcile.sources.pending import Pending, Rewrite
from reconcile.sources.rewriting import CannotRewrite, lines_of, rewritten
from reconcile.sources.rewriting_rows import rewritten_row
from reconcile.sources.standing_under import Outline
from reconcile.sources.summaries import outdated_summaries
from reconcile.sources.survey import look_at, real_name

EDITED = "it was edited since the last sync"
FORBIDS = "its file would forbid other things than the store does; edit it by hand"
ERASED = "it holds text that was erased here; take that out by hand"


@dataclass
class Skipped:
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


@dataclass(slots=True, eq=False)
class Edit:
    """Lines `start` up to `end`, from 0, become `after`. It carries out a rewrite, or takes hunks back."""

    start: int
    end: int
    after: str
    placement: Placement
    rewrite: Rewrite | None = None
    takes_back: list[Hunk] = field(default_factory=list)
    context: list[str] = field(default_factory=list)

    @property
    def order(self) -> tuple[int, bool, int]:
        """Lines that come back go before the line that now has their place, in their former order."""
        return self.start, self.end > self.start, self.takes_back[0].rank if self.takes_back else -1


class FilePatch:
    """Raises InvalidInput, with the reason, for a file that is not to be written."""

    def __init__(self, document: Document) -> None:
        self.document, self.path = document, Path(document.path)
        self.edits: list[Edit] = []
        if real_name(self.path) != document.path:
            raise InvalidInput("a link now stands in its path")
        try:
            if self.path.stat().st_size > MAX_DOCUMENT_BYTES or not self.path.is_file():
                raise InvalidInput("only notes are rewritten")
            self.old = self.path.read_bytes()
        except OSError as error:
            raise InvalidInput(f"it cannot be read: {error.strerror}") from None
        if not os.access(self.path, os.W_OK) or not self.path.stat().st_mode & 0o222:
            raise InvalidInput("it is read-only")
        text, self._encoding = decode(self.old)
        if encode_like(text, self.old) != self.old:
            raise InvalidInput(f"its bytes would not survive being written as {self._encoding}")
        self.lines = lines_of(text)
        self.places = patching.places_now(bytes(document.outline), self.lines)
        first = self.lines[0] if self.lines else ""
        self.line_end = first[len(first.rstrip("\r\n")) :] or "\n"

    def add(self, edit: Edit) -> None:
        try:
            edit.after.encode(self._encoding)
        except UnicodeEncodeError:
            raise CannotRewrite(f"the new text cannot be written in {self._encoding}") from None
        if any(edit.start < other.end and other.start < edit.end for other in self.edits):
            raise CannotRewrite("it shares a line with another change; write back again")
        self.edits.append(edit)

    @property
    def new_lines(self) -> list[str]:
        lines, done = [], 0
        for edit in sorted(self.edits, key=lambda edit: edit.order):
            lines += [*self.lines[done : edit.start], *lines_of(edit.after)]
            done = edit.end
        lines += self.lines[done:]
        # A line that came back to the end of a file, or after it, may lack its ending.
        ended = [line if line.endswith(("\n", "\r")) else line + self.line_end for line in lines[:-1]]
        return ended + lines[-1:]

    @property
    def new(self) -> bytes:
        return encode_like("".join(self.new_lines), self.old)


@dataclass
class Plan:
    patches: list[FilePatch] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def plan(source: Source, pending: Pending) -> Plan:
    wanted: dict[UUID, list[Rewrite | list[Hunk]]] = defaultdict(list)
    for hunks in pending.put_backs:
        wanted[hunks[0].document_id].append(hunks)
    for rewrite in pending.rewrites:
        wanted[rewrite.placement.document_id].append(rewrite)
    documents = Document.objects.in_bulk([*wanted, *(each.document_id for each in pending.erased)])
    planned = Plan(skipped=[Skipped(documents[p.document_id].path, p.line, ERASED) for p in pending.erased])

    def skip(document: Document, each: Rewrite | list[Hunk], reason: object) -> None:
        placement = each.placement if isinstance(each, Rewrite) else each[0].placement
        planned.skipped.append(Skipped(document.path, placement.line, str(reason)))

    patches = []
    for document in sorted(map(documents.__getitem__, wanted), key=lambda each: each.path):
        try:
            patches.append(FilePatch(document))
        except InvalidInput as error:
            for each in wanted[document.id]:
                skip(document, each, error)
    statements, read = _statements_in(source, patches) if pending.rewrites else ({}, set())
    for patch in patches:
        for each in wanted[patch.document.id]:
            try:
                if not isinstance(each, Rewrite):
                    patch.add(_putting_back(patch, each))
                elif patch.document.path in read:
                    patch.add(_rewriting(patch, each, statements))
                else:
                    skip(patch.document, each, "its file is not one that this source reads")
            except CannotRewrite as error:
                skip(patch.document, each, error)
        for edit, reason in _keeping_places(patch):
            planned.skipped.append(Skipped(patch.document.path, edit.placement.line, str(reason)))
        if any(edit.rewrite for edit in patch.edits):
            planned.skipped += _summaries_left(patch)
    planned.patches = [patch for patch in patches if patch.edits]
    return planned


def _summaries_left(patch: FilePatch) -> list[Skipped]:
    old, new = (text_file(patch.path, data).text for data in (patch.old, patch.new))
    reason = f"it may still say what {patch.path.name} no longer does; edit it by hand"
    return [Skipped(str(file), line, reason) for file, line in outdated_summaries(patch.path, old, new)]


def _keeping_places(patch: FilePatch) -> Iterator[tuple[Edit, CannotRewrite]]:
    """A removed line that others stand under leaves its marker. Yields the edits that it had to drop."""
    removals = {edit.start: edit for edit in patch.edits if edit.rewrite and not edit.rewrite.text}
    if not removals:
        return
    outline, going = Outline(patch.path.name, patch.lines), set(removals)
    for start, edit in sorted(removals.items(), reverse=True):
        try:
            edit.after = outline.in_place_of(start, edit.end, going, edit.after)
        except CannotRewrite as error:
            patch.edits.remove(edit)
            going.remove(start)
            yield edit, error


def _statements_in(source: Source, patches: list[FilePatch]) -> tuple[dict[UUID, FileStatement], set[str]]:
    """By placement, those that still stand as at the last sync, wherever in their file. Then the source's files."""
    try:
        survey, reading = look_at(source, {patch.document.path for patch in patches})
    except MemwebError:
        return {}, set()
    arrivals = [each for each in drafted(reading, source.workspace or None) if not each.has_own_identity]
    statements = [survey.statement_of(arrival) for arrival in arrivals]
    old = Placement.objects.filter(document__any=[patch.document.id for patch in patches], stands=True)
    Pairing(old, statements, Lineages()).pair_unchanged()
    return {statement.was.id: statement for statement in statements if statement.was}, survey.chosen


def _rewriting(patch: FilePatch, rewrite: Rewrite, statements: dict[UUID, FileStatement]) -> Edit:
    if not (statement := statements.get(rewrite.placement.id)):
        raise CannotRewrite(EDITED)
    structure = statement.arrival.record.structure
    if "lines" not in structure:
        raise CannotRewrite("only notes are rewritten; edit it by hand")
    start, end = structure["lines"][0] - 1, structure["lines"][1]
    old, new = statement.draft.body, rewrite.text
    for prefix in structure.get("inserted", ()):
        old, new = (_without_inserted(text, prefix, patch.lines[start:end]) for text in (old, new))
    raw = "".join(patch.lines[start:end])
    if without_bold(raw) != raw and without_bold(old) == old:
        # The line keeps its own bold type, and a second set of marks would run into that.
        new = without_bold(new)
    is_row = structure["form"] == "row"
    after = rewritten_row(raw, old, new) if is_row else rewritten(raw, old, new, patch.line_end)
    for label in map(str.rstrip, structure.get("inserted", ())):
        if with_prohibitions(after)[0].count(label) != rewrite.text.count(label):
            raise CannotRewrite(FORBIDS)
    if after == raw:
        raise CannotRewrite("its text differs only in layout")
    return Edit(start, end, after, rewrite.placement, rewrite, context=statement.draft.context)


def _without_inserted(text: str, prefix: str, lines: list[str]) -> str:
    """The reader puts a heading such as "Never" before each sentence under it. The file may have that too."""
    own = [line.partition(prefix)[2].strip() for line in lines if prefix in line]
    first, *rest = text.split(prefix)
    kept = (
        prefix + part if any(each and part.startswith(each[:40]) for each in own) else part for part in rest
    )
    after_a_fence = rf"^([ \t]*(?:```|~~~).*?) {re.escape(prefix.rstrip())}$"
    return re.sub(after_a_fence, r"\1", first + "".join(kept), flags=re.MULTILINE)


def _putting_back(patch: FilePatch, hunks: list[Hunk]) -> Edit:
    newest, oldest = hunks[0], hunks[-1]
    place = patch.places[newest.start]
    before, after = lines_of(oldest.before), lines_of(newest.after)

    def stands_at(start: int, lines: list[str]) -> bool:
        found = patch.lines[start : start + len(lines)]
        return [line.rstrip("\r\n") for line in found] == [line.rstrip("\r\n") for line in lines]

    was_there = bytes(patch.document.outline)[2 * newest.start :].startswith(patching.outline_of(before))
    if before and stands_at(place, before) and not was_there:
        return Edit(place, place + len(before), oldest.before, newest.placement, takes_back=hunks)
    if after and not stands_at(place, after):
        starts = [start for start in range(len(patch.lines)) if stands_at(start, after)]
        if not starts:
            raise CannotRewrite("it was edited since it was written back")
        place = min(starts, key=lambda start: abs(start - place))
    return Edit(place, place + len(after), oldest.before, newest.placement, takes_back=hunks)
