"""`sync`: the files and folders that the store follows."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.db import connection
from django.utils import timezone

from memories.db.locks import Lock
from memories.db.sql import fetch
from memories.errors import Forbidden, InvalidInput, NotFound, TooLarge, UsageError, WrongState
from memories.ids import parse_id
from memories.importers.choosing.choice import lasting_patterns
from memories.importers.dates import DateOrder
from memories.importers.files import name_of
from memories.models import Memory, UndoEntry
from memories.progress import Progress, silent
from memories.rules.vocabulary import DEFAULT_WORKSPACE, PERSON, WATCHER, Status
from memories.vectors import index_queue
from memories.write.imports import import_records
from reconcile.models import Placement, Source
from reconcile.service.access import OWNER, Access
from reconcile.sources.following import Following
from reconcile.sources.pending import documents_of, pending_in
from reconcile.sources.survey import look_at, real_name
from reconcile.transfer.loading import is_export

WATCHING = Access(actor=WATCHER, has_worker=True)
PROBLEMS_KEPT = 20
PAUSED = "It came in an export, and is not followed until you run `memweb sync` with its path."


@dataclass
class Synced:
    """What one sync of a source did. `files` counts those that it has, and `read` those that had changed."""

    path: str
    workspace: str | None = None
    import_id: UUID | None = None
    files: int = 0
    read: int = 0
    added: int = 0
    edited: int = 0
    moved: int = 0
    retired: int = 0
    # The statements that a write-back would change.
    pending: int = 0
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        counts = {name: getattr(self, name) for name in ("added", "edited", "moved", "retired")}
        return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "nothing changed"


@dataclass
class SyncReport:
    sources: list[Synced]
    # Over all of them. A file can be in two.
    pending: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass
class SourceView:
    """`state` is "ok", "pending", "problems", "missing" or "paused"."""

    id: UUID
    path: str
    workspace: str | None
    state: str
    files: int
    statements: int
    pending: int
    synced_at: datetime | None
    problems: list[str]


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """From reading files to storing what they said, or a slow sync could store text that has been replaced."""
    fetch("SELECT pg_advisory_lock(%s, 0)", [int(Lock.SOURCES)])
    try:
        yield
    finally:
        if connection.is_usable():
            fetch("SELECT pg_advisory_unlock(%s, 0)", [int(Lock.SOURCES)])


def is_a_person(access: Access) -> bool:
    return access.actor == PERSON and access.confined_to is None


def add_source(
    path: Path,
    workspace: str | None = None,
    access: Access = OWNER,
    *,
    format_name: str | None = None,
    date_order: DateOrder | None = None,
    exclude: Sequence[str] = (),
    progress: Progress = silent,
) -> SyncReport:
    """Register a file or folder unless it is registered, and sync it. One that cannot be read is refused."""
    if not is_a_person(access):
        raise Forbidden("Only a person can register a source, with `memweb sync PATH`.")
    name = real_name(path)
    if name != os.path.realpath(path):
        raise InvalidInput(f"{name} has a name that is not valid UTF-8; rename it")
    if not os.path.lexists(name):
        raise InvalidInput(f"{name_of(path)} does not exist")
    if is_export(path, format_name):
        raise UsageError("An export is not a source.", [f"Bring it in with `memweb import {name_of(path)}`."])
    with one_at_a_time():
        source = Source.objects.filter(path=name).first() or Source(path=name, workspace=workspace or "")
        if workspace and workspace != (source.workspace or DEFAULT_WORKSPACE):
            raise WrongState(
                f"{name} is already a source, of workspace {source.workspace or DEFAULT_WORKSPACE}.",
                ["To follow it into another, first run `memweb sync --remove` with its path."],
            )
        source.format, source.date_order = format_name or source.format, date_order or source.date_order
        source.exclude, source.paused = lasting_patterns(path, exclude) or source.exclude, False
        synced = _sync(source, access, progress)
        source.save()
    return _finished([(source, synced)], access, progress)


def sync_sources(
    path: Path | str | None = None, access: Access = OWNER, progress: Progress = silent
) -> SyncReport:
    """One source, or all. One that cannot be read keeps its memories, and does not hold up the others."""
    done = [(source, refresh(source, access, progress)) for source in chosen_sources(path)]
    return _finished(done, access, progress)


def refresh(source: Source, access: Access, progress: Progress = silent) -> Synced:
    if source.paused:
        return Synced(source.path, warnings=[PAUSED])
    stored = Source.objects.filter(id=source.id)
    with one_at_a_time():
        # It may have been removed, or its workspace erased, since it was listed.
        if not stored.exists():
            return Synced(source.path)
        try:
            synced = _sync(source, access, progress)
        except (InvalidInput, TooLarge) as error:
            source.problems = [str(error)]
            synced = Synced(source.path, problems=source.problems)
        stored.update(synced_at=source.synced_at, problems=source.problems)
    return synced


def _sync(source: Source, access: Access, progress: Progress) -> Synced:
    if source.root.exists() and real_name(source.root) != source.path:
        raise InvalidInput(f"{source.path} has become a link; sync the place that it leads to")
    survey, reading = look_at(source)
    synced = Synced(source.path, source.workspace or None, files=len(survey.chosen), read=len(survey.read))
    following = Following(survey, reading)
    if following.has_work or reading.records:
        workspace, actor = source.workspace or None, access.actor
        report = import_records(
            reading, workspace, continue_on_error=True, progress=progress, follower=following, actor=actor
        )
        synced.import_id, synced.warnings = report.import_id, report.warnings
        synced.edited, synced.moved = following.edited, following.moved
        synced.added = report.summary.imported - following.edited
        synced.retired = report.summary.retired - following.superseded
    synced.problems = [str(bad) for bad in reading.bad]
    source.synced_at, source.problems = timezone.now(), synced.problems[:PROBLEMS_KEPT]
    return synced


def _finished(done: list[tuple[Source, Synced]], access: Access, progress: Progress) -> SyncReport:
    report = SyncReport([synced for _, synced in done])
    pending: set[UUID] = set()
    for source, synced in done:
        statements = pending_in(source).statements
        synced.pending = len(statements)
        pending |= statements
    report.pending = len(pending)
    if not access.has_worker and any(synced.import_id for synced in report.sources):
        report.notes += index_queue.index_backlog(progress=progress).notes
    return report


def chosen_sources(ref: Path | str | None) -> list[Source]:
    """The one with this path or id, or all."""
    sources = Source.objects.order_by("path")
    if ref is None:
        return list(sources)
    source_id = parse_id(str(ref))
    if found := list(sources.filter(id=source_id) if source_id else sources.filter(path=real_name(ref))):
        return found
    raise NotFound(f"{name_of(Path(ref))} is not a source.", ["List them with `memweb sync --list`."])


def pending_after(change_id: UUID | None) -> int:
    """How many statements a write-back would change. Counted only if the change retired one of a file's."""
    steps = UndoEntry.objects.filter(change=change_id).values("step")
    retired = Memory.objects.filter(last_change__in=steps, status=Status.ARCHIVED)
    if not retired.exclude(origin="", placements=None).exists():
        return 0
    sources = Source.objects.filter(paused=False)
    return len({statement for source in sources for statement in pending_in(source).statements})


def list_sources() -> list[SourceView]:
    return [view_of(source) for source in chosen_sources(None)]


def view_of(source: Source) -> SourceView:
    standing = Placement.objects.filter(document__in=documents_of(source), stands=True)
    pending = len(pending_in(source).statements)
    states = {
        "paused": source.paused,
        "missing": not os.path.lexists(source.path),
        "problems": source.problems,
        "pending": pending,
    }
    return SourceView(
        source.id,
        source.path,
        source.workspace or None,
        next((name for name, holds in states.items() if holds), "ok"),
        standing.values("document").distinct().count(),
        standing.count(),
        pending,
        source.synced_at,
        [PAUSED] if source.paused else source.problems,
    )


def remove_source(path: Path | str) -> SourceView:
    """Its memories stay, and are recognised if it is registered again."""
    with one_at_a_time():
        [source] = chosen_sources(path)
        view = view_of(source)
        source.delete()
    return view
