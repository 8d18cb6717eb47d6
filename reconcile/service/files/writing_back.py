"""Write-back: making the files say what the answers, merges and corrections imply. Only a person does it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.utils import timezone

from memories.errors import Forbidden, WrongState
from memories.importers.files import name_of
from memories.journal.undo import undo_change
from memories.models import Change
from memories.results import Skip, UndoReport
from memories.rules.repositories import repository_of
from memories.rules.text import digest
from reconcile.models import Hunk, Source
from reconcile.service.access import OWNER, Access
from reconcile.service.files.syncing import chosen_sources, is_a_person, one_at_a_time, refresh
from reconcile.sources import patching, returning, saving
from reconcile.sources.pending import Pending, documents_of, pending_in, void_hunks, written_again
from reconcile.sources.planning import FilePatch, Plan, Skipped, plan

ONLY_A_PERSON = "Only a person can change a file: use `memweb sync --write`, `memweb undo` or the web app."


@dataclass
class FileChange:
    """`diff` is for reading, in whatever encoding the file is."""

    file: str
    statements: int
    diff: str


@dataclass
class WriteBack:
    """`patch` is for `git apply`. `change_id` is null unless files were written.

    `in_logs` counts the outdated statements of dated logs, which stay as they are.
    """

    change_id: UUID | None = None
    patch: str = ""
    files: list[FileChange] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    in_logs: int = 0
    # Sources whose files are left out of `patch`, since git would look for them in the current folder.
    elsewhere: list[str] = field(default_factory=list)

    @property
    def statements(self) -> int:
        return sum(each.statements for each in self.files)

    @property
    def fingerprint(self) -> str:
        return digest(self.patch).hex()


def preview(ref: Path | str | None = None, folder: Path | None = None) -> WriteBack:
    """Files are named from `folder` if it holds their source, and else from that source."""
    return _described(_plans(ref), folder)


def write_back(ref: Path | str | None = None, access: Access = OWNER, seen: str | None = None) -> WriteBack:
    """`seen` is the fingerprint of the preview that was shown. If the patch is another by now, it is refused."""
    if not is_a_person(access):
        raise Forbidden(ONLY_A_PERSON)
    with one_at_a_time():
        plans = _plans(ref)
        if seen is not None and seen != _described(plans).fingerprint:
            raise WrongState("The patch has changed since it was shown. Look at it again.")
        return _carry_out(plans, access)


_Plans = list[tuple[Source, Pending, Plan]]


def _plans(ref: Path | str | None) -> _Plans:
    """A file that is in two sources belongs to the inner one."""
    plans: _Plans = []
    done: set[str] = set()
    for source in reversed(chosen_sources(ref)):
        if not source.paused:
            pending = pending_in(source)
            planned = plan(source, pending)
            planned.patches = [each for each in planned.patches if each.document.path not in done]
            planned.skipped = [each for each in planned.skipped if each.file not in done]
            done.update(each.document.path for each in planned.patches)
            plans.insert(0, (source, pending, planned))
    return plans


def _described(plans: _Plans, folder: Path | None = None) -> WriteBack:
    report = WriteBack()
    here = [source for source, _, _ in plans if folder and _overlap(source.root, folder)]
    for source, pending, planned in plans:
        is_elsewhere = bool(here) and source not in here
        if is_elsewhere and planned.patches:
            report.elsewhere.append(source.path)
        report.in_logs += pending.in_logs
        report.skipped += planned.skipped
        own = source.root if source.root.is_dir() else source.root.parent
        for patch in planned.patches:
            is_near = folder is not None and folder != folder.parent and patch.path.is_relative_to(folder)
            base = folder if folder and is_near else own
            name = name_of(patch.path.relative_to(base))
            readable = patching.unified_diff(name, "".join(patch.lines), "".join(patch.new_lines))
            report.files.append(FileChange(patch.document.path, len(patch.edits), readable))
            report.patch += "" if is_elsewhere else _for_git(patch, base)
    return report


def _overlap(root: Path, folder: Path) -> bool:
    return root.is_relative_to(folder) or folder.is_relative_to(root)


def _for_git(patch: FilePatch, base: Path) -> str:
    try:
        if b"\0" not in patch.old:
            name = name_of(patch.path.relative_to(base))
            return patching.unified_diff(name, patch.old.decode(), patch.new.decode())
    except UnicodeDecodeError:
        pass
    name = name_of(patch.path.relative_to(repository_of(base) or base))
    return patching.binary_diff(name, patch.old, patch.new)


def _carry_out(plans: _Plans, access: Access) -> WriteBack:
    change = Change(kind=Change.Kind.WRITE_BACK, actor=access.actor)
    edits = [edit for _, _, planned in plans for patch in planned.patches for edit in patch.edits]
    if edits:
        change.workspaces = sorted({edit.placement.workspace for edit in edits})
        change.save()
        for source, _, planned in plans:
            _write(source, planned, change, access)
    report = _described(plans)
    if report.files:
        change.finished_at = timezone.now()
        change.save(update_fields=["finished_at"])
        report.change_id = change.id
    elif edits:
        change.delete()
    return report


def _write(source: Source, planned: Plan, change: Change, access: Access, *, is_undo: bool = False) -> None:
    """What could not be written moves from the plan's patches to what it skipped."""
    for patch in list(planned.patches):
        try:
            saving.write(patch, change, is_undo=is_undo)
        except WrongState as error:
            planned.patches.remove(patch)
            planned.skipped += [Skipped(patch.document.path, e.start + 1, str(error)) for e in patch.edits]
    if planned.patches:
        refresh(source, access)


def undo_write_back(change: Change, access: Access) -> UndoReport:
    """The answers stay, so the same patch is pending again."""
    if not is_a_person(access):
        raise Forbidden(ONLY_A_PERSON)
    report = UndoReport(change.id, change.kind)
    with one_at_a_time():
        _take_back_own_syncs(change, access)
        live = change.hunks.filter(undone_by=None).select_related("placement", "document")
        left = {hunk.id: hunk for hunk in live if not written_again(hunk)}
        if not left:
            report.already_undone = True
            return report
        skipped: list[Skipped] = []
        for source in reversed(chosen_sources(None)):
            inside = set(documents_of(source).values_list("id", flat=True)) if not source.paused else set()
            hunks = [left.pop(hunk.id) for hunk in list(left.values()) if hunk.document_id in inside]
            planned = plan(source, Pending(put_backs=[[hunk] for hunk in hunks]))
            _write(source, planned, change, access, is_undo=True)
            report.files += [patch.document.path for patch in planned.patches]
            skipped += planned.skipped
        skipped += [
            Skipped(h.document.path, h.start + 1, "it is no longer in a source") for h in left.values()
        ]
        report.skips = [Skip(change.id, f"{e.file}:{e.line}", f"{e.reason.capitalize()}.") for e in skipped]
        report.skipped = len(skipped)
        change.skips = [{"id": str(change.id), "reason": str(each)} for each in skipped]
        if report.files:
            change.undone_at, change.undone_by = timezone.now(), access.actor
        change.save()
    report.state = change.undo_state or report.state
    return report


def _take_back_own_syncs(change: Change, access: Access) -> None:
    """Taking a line out can join its neighbours, which the sync after the write then stored as edits."""
    steps = change.hunks.filter(undone_by=None).values("placement__ended_in")
    during = Change.objects.filter(
        created_at__range=(change.created_at, change.finished_at or change.created_at)
    )
    for sync in during.filter(kind=Change.Kind.IMPORT, entries__step__in=steps).distinct():
        undo_change(sync, None, access.actor)


def with_text_put_back(access: Access, undo: Callable[[], UndoReport]) -> UndoReport:
    """Undo, and then take out of the files what was written there for that change. Call it outside a transaction."""
    known = {hunks[-1].id for found in _void().values() for hunks in found}
    report = undo()
    undone = [report.id, *(change.id for change in report.undone_with)]
    report.notes += returning.fold_into_lines_written_again(undone, access.actor)
    if all(hunks[-1].id in known for found in _void().values() for hunks in found):
        return report
    if not is_a_person(access):
        report.notes.append("No file was changed. A person puts its text back with `memweb sync --write`.")
        return report
    with one_at_a_time():
        plans: _Plans = []
        for source, found in _void().items():
            pending = Pending(put_backs=[hunks for hunks in found if hunks[-1].id not in known])
            plans.append((source, pending, plan(source, pending)))
            known.update(hunks[-1].id for hunks in found)
        written = _carry_out(plans, access)
    report.files += [each.file for each in written.files]
    report.notes += [f"Not put back: {each}." for each in written.skipped]
    return report


def _void() -> dict[Source, list[list[Hunk]]]:
    return {source: void_hunks(source) for source in reversed(chosen_sources(None)) if not source.paused}
