"""`import`: a file or folder in any known format, stored as one change and then indexed."""

from collections.abc import Sequence
from pathlib import Path

from django.db.models import Q

from memories.errors import UsageError
from memories.importers.choosing.choice import NOTE_FORMATS, NoFiles, choose_files
from memories.importers.dates import DateOrder
from memories.importers.files import JSON_SUFFIXES, TABLE_SUFFIXES
from memories.importers.formats import read_path
from memories.importers.records import Reading
from memories.models import Memory
from memories.progress import Progress, silent
from memories.results import ImportReport
from memories.rules.vocabulary import DEFAULT_WORKSPACE, Status
from memories.vectors import index_queue
from memories.write.imports import import_records
from reconcile.models import Document, Placement, Source
from reconcile.sources.following import Following
from reconcile.sources.survey import Survey, real_name
from reconcile.sources.unplaced import ORIGIN_PREFIX
from reconcile.transfer.importing import restore_export
from reconcile.transfer.loading import is_export


def import_path(
    path: Path,
    format_name: str | None = None,
    *,
    workspace: str | None = None,
    date_order: DateOrder | None = None,
    exclude: Sequence[str] = (),
    dry_run: bool = False,
    continue_on_error: bool = False,
    index: bool = True,
    progress: Progress = silent,
) -> ImportReport:
    if is_export(path, format_name):
        if workspace:
            raise UsageError("An export keeps its own workspaces.", ["Leave out --workspace."])
        report = restore_export(path, dry_run=dry_run)
    else:
        survey = Survey(path, workspace)
        reading = survey.reading(format_name, date_order, exclude)
        report = import_records(
            reading,
            workspace,
            dry_run=dry_run,
            continue_on_error=continue_on_error,
            progress=progress,
            follower=Following(survey, reading),
        )
    return report if dry_run else _indexed(report, index, progress)


def holds_notes(path: Path, format_name: str | None) -> bool:
    """Other programs' records and tables have scopes of their own."""
    if format_name:
        return format_name in NOTE_FORMATS
    suffixes = {file.suffix.lower() for file in choose_files(path).files}
    return suffixes.isdisjoint((*JSON_SUFFIXES, *TABLE_SUFFIXES, ".html")) and not is_export(path)


def _source_around(path: Path) -> Source | None:
    real = Path(real_name(path))
    return Source.objects.filter(path__any=[str(real), *map(str, real.parents)]).order_by("path").last()


def workspace_holding(path: Path, format_name: str | None) -> str | None:
    """What was asked for when these notes were stored, if they are. The default leaves it to the files."""
    if source := _source_around(path):
        return source.workspace or DEFAULT_WORKSPACE
    real = real_name(path)
    files = Document.objects.filter(Q(path=real) | Q(path__startswith=f"{real}/"))
    standing = Placement.objects.filter(document__in=files, stands=True, memory__status=Status.ACTIVE)
    if latest := standing.order_by("id").values_list("document__workspace", flat=True).last():
        return latest
    try:
        return DEFAULT_WORKSPACE if _was_imported(path, format_name) else None
    except NoFiles:
        return None


def _was_imported(path: Path, format_name: str | None) -> bool:
    """Notes that were imported before files were followed are known only by their text."""
    unplaced = Memory.objects.kept().filter(placements=None, origin__lt=ORIGIN_PREFIX).exclude(origin="")
    if not unplaced.exists():
        return False
    survey = Survey(path, None)
    reading = survey.reading(format_name, None, ())
    following = Following(survey, reading)
    report = import_records(reading, dry_run=True, continue_on_error=True, follower=following)
    return following.knows_most or bool(report.summary.retired)


def names_a_workspace(path: Path, format_name: str | None) -> bool:
    try:
        return any("workspace" in record.fields for record in read_path(path, format_name).records)
    except NoFiles:
        return False


def import_reading(reading: Reading) -> ImportReport:
    return _indexed(import_records(reading), True, silent)


def _indexed(report: ImportReport, now: bool, progress: Progress) -> ImportReport:
    if now:
        report.notes += index_queue.index_backlog(progress=progress).notes
    elif report.summary.imported:
        report.notes.append("New memories are found by keyword only, until the worker or a run indexes them.")
    return report
