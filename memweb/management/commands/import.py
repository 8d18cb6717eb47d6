from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from memories.results import ImportReport
from memories.rules.text import counted
from memweb.cli import import_flags, text
from memweb.cli.command import MemwebCommand, workspace_name
from memweb.cli.output import Result, progress_bars
from memweb.cli.placing import placed
from reconcile.service.files.importing import import_path


class Command(MemwebCommand):
    help = "Bring in memories from another program, notes, a table or an export, as one change."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="A file or a folder.")
        import_flags.add_choice(parser)
        parser.add_argument(
            "--workspace",
            type=workspace_name,
            help="Where to put them. If the input has several scopes, only the records without one.",
        )
        parser.add_argument("--dry-run", action="store_true", help="Report what would be imported.")
        parser.add_argument(
            "--continue-on-error", action="store_true", help="Import the good records even if others are bad."
        )
        parser.add_argument(
            "--no-index", action="store_true", help="Leave embedding to the worker or the next run."
        )

    def run(self, options: Namespace) -> Result:
        placing = placed(options.path, options.workspace, options.format, keep=not options.dry_run)
        with placing as place, progress_bars() as progress:
            report = import_path(
                options.path,
                options.format,
                workspace=place.workspace,
                date_order=options.date_order,
                exclude=options.exclude,
                dry_run=options.dry_run,
                continue_on_error=options.continue_on_error,
                index=not options.no_index,
                progress=progress,
            )
        report.notes += place.notes
        return Result("import.report", report, lambda: _lines(report), failed=bool(report.failures))


def _lines(report: ImportReport) -> Iterator[str]:
    summary = report.summary
    yield from import_flags.listed("Bad records", report.failures)
    yield from import_flags.listed("Warnings", report.warnings)
    yield f"Read {counted(summary.total, 'record')} in {counted(report.files, 'file')} ({report.format})."
    if summary.imported:
        names = report.workspaces
        where = f"workspace {names[0]}" if len(names) == 1 else f"{len(names):,} workspaces"
        history = f", {summary.archived:,} of them as history" if summary.archived else ""
        done = "Would import" if report.dry_run else "Imported"
        yield f"{done} {counted(summary.imported, 'memory', 'memories')} into {where}{history}."
    others = {"already present": summary.already_present, "since retired in the source": summary.retired}
    if tally := text.tally(others | {"failed": summary.failed}):
        yield f"{tally}."
    yield from text.notes(report.notes)
    yield text.undo_hint(report.import_id) if report.import_id else "Nothing was changed."
