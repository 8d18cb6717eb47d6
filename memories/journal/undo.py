"""The one undo, for batches, imports, decisions and runs."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memories import signals
from memories.db.locks import lock_workspaces
from memories.journal.rewind import ASSERTION, MEMORY, Entry, Obstacle, Rewind, entries_of, steps_of
from memories.models import Assertion, Change, Memory, UndoEntry
from memories.results import ChangeRef, Skip, UndoReport


class _Heir(NamedTuple):
    change: UUID
    step: UUID
    replaces: bool


@transaction.atomic
def undo_change(change: Change, only_step: UUID | None = None, actor: str = "") -> UndoReport:
    """Take back every step whose rows nothing has changed since, newest first.

    Asking again retries the steps that were skipped, and does nothing while their obstacles stand.
    """
    lock_workspaces(change.workspaces)
    change.refresh_from_db()
    chosen = entries_of(change.entries.filter(step=only_step) if only_step else change.entries.all())
    if not chosen and (only_step or (change.undone_at and not change.skips)):
        return UndoReport(change.id, change.kind, already_undone=True)
    rewind, entries, kept = _rewind(change, chosen), chosen, 0
    if heirs := _heirs(chosen):
        entries, kept = _hand_over(chosen, heirs, rewind)
        rewind = _rewind(change, entries)
    own_steps = {entry.step for entry in entries}
    rewind.write()
    # A repair that only went with its subject was not objected to, so it is left out.
    signals.steps_undone.send(Change, steps=list(own_steps - rewind.blocked.keys()))

    counts: dict[str, Any] = {outcome: count for outcome, count in rewind.outcomes.items() if outcome}
    report = UndoReport(change.id, change.kind, kept=kept, **counts)
    _explain_skips(report, rewind, own_steps)
    has_moved = bool(rewind.undone or kept or not chosen)
    if not only_step or not change.entries.filter(undone=False).exists():
        _record(change, report, actor, has_moved=has_moved)
        report.state = str(change.undo_state)
    elif report.skips:
        report.state = "not undone"
    return report


def undo_steps(steps: Collection[UUID]) -> Rewind:
    """Take back steps that have lost their subject, whichever changes they belong to."""
    rewind = Rewind(entries_of(UndoEntry.objects.filter(step__any=steps)))
    rewind.write()
    return rewind


def _rewind(change: Change, entries: list[Entry]) -> Rewind:
    rewind = Rewind(entries)
    while change.kind != Change.Kind.RUN and (repairs := _repairs_in_the_way(rewind, entries)):
        entries = entries + repairs
        rewind = Rewind(entries)
    return rewind


def _hand_over(entries: list[Entry], heirs: dict[UUID, _Heir], trial: Rewind) -> tuple[list[Entry], int]:
    """A memory that another change also wrote stays, and becomes that change's to remove.

    Returns the entries that are left to take back, and how many memories stay.
    """
    handed: dict[UUID, list[Entry]] = defaultdict(list)
    for step in steps_of(entries):
        staying = {entry.id: heirs[entry.row] for entry in step if entry.writes_memory and entry.row in heirs}
        # The heir could not remove it while a change from before its own time is in the way.
        obstacles = [each.later_step or step[0].step for each in trial.blocked.get(step[0].step, ())]
        if any(obstacle < heir.step for obstacle in obstacles for heir in staying.values()):
            continue
        # A writer who asked for last-wins would have replaced the same memories, so those stay replaced.
        whole = [heir for heir in staying.values() if heir.replaces]
        if obstacles and not whole and len(staying) < len(step):
            continue
        for entry in step:
            heir = whole[0] if whole else staying.get(entry.id)
            if heir:
                handed[heir.change].append(entry)
    for change, group in handed.items():
        UndoEntry.objects.filter(id__any=[entry.id for entry in group]).update(change=change)
    gone = {entry.id: entry for group in handed.values() for entry in group}
    kept = sum(entry.writes_memory and entry.row in heirs for entry in gone.values())
    return [entry for entry in entries if entry.id not in gone], kept


def _heirs(entries: list[Entry]) -> dict[UUID, _Heir]:
    """For each memory that the entries wrote, the first other change that repeated it; under last-wins if any."""
    written = [entry.row for entry in entries if entry.writes_memory]
    own = {entry.row for entry in entries if entry.model == ASSERTION}
    repeats = Assertion.objects.filter(memory__any=written, in_force=True, copy=None).exclude(id__any=own)
    rows = list(repeats.order_by("replaces", "-id").values_list("memory", "last_change", "replaces"))
    changes = _changes_of([step for _, step, _ in rows])
    return {
        memory: _Heir(changes[step], step, replaces)
        for memory, step, replaces in rows
        if step and step in changes
    }


def _changes_of(steps: Collection[UUID | None]) -> dict[UUID | None, UUID]:
    entries = UndoEntry.objects.filter(step__any=steps, undone=False)
    return dict(entries.values_list("step", "change")) if steps else {}


def _repairs_in_the_way(rewind: Rewind, entries: list[Entry]) -> list[Entry]:
    """What a run folded by rule goes back with the memories that it was about. An answer never does."""
    later = {obstacle.later_step for obstacles in rewind.blocked.values() for obstacle in obstacles}
    later -= {None, *(entry.step for entry in entries)}
    if not later:
        return []
    by_runs = entries_of(UndoEntry.objects.filter(step__any=later, change__kind=Change.Kind.RUN))
    about_written = rewind.written.union(*(rewind.predecessors[row] for row in rewind.written))
    return [
        entry
        for step in steps_of(by_runs)
        if {each.model for each in step} <= {MEMORY, ASSERTION}
        and any(each.row in about_written for each in step)
        for entry in step
    ]


def _explain_skips(report: UndoReport, rewind: Rewind, own_steps: set[UUID]) -> None:
    if not rewind.blocked:
        return
    obstacles = [obstacle for found in rewind.blocked.values() for obstacle in found]
    # A step that is itself blocked is not the cause; what blocks it is.
    causes = _changes_of({obstacle.later_step for obstacle in obstacles} - rewind.blocked.keys())
    later = Change.objects.filter(id__any=set(causes.values()) - {report.id}).order_by("-created_at")
    report.later = [ChangeRef(change.id, change.kind, change.actor or None) for change in later]
    paths = dict(Memory.objects.filter(id__any=[each.row for each in obstacles]).values_list("id", "path"))
    for step, found in rewind.blocked.items():
        if step in own_steps:
            first, cause = found[0], _root_cause(step, rewind.blocked)
            report.skips.append(
                Skip(first.row, paths.get(first.row), first.reason, causes.get(cause.later_step))
            )
    report.skipped = len(report.skips)


def _root_cause(step: UUID, blocked: dict[UUID, list[Obstacle]]) -> Obstacle:
    """The last obstacle in a row of steps of which each is blocked by the next."""
    cause = blocked[step][0]
    while cause.later_step in blocked and cause.later_step > step:
        step = cause.later_step
        cause = blocked[step][0]
    return cause


def _record(change: Change, report: UndoReport, actor: str, *, has_moved: bool) -> None:
    change.skips = [
        {"id": str(skip.id), "reason": skip.reason, "change": skip.change_id and str(skip.change_id)}
        for skip in report.skips
    ]
    if has_moved:
        change.undone_at, change.undone_by = timezone.now(), actor
    change.save(update_fields=["undone_at", "undone_by", "skips"])
