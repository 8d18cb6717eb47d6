import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from memories.errors import UsageError
from memories.progress import Progress
from memories.rules.text import counted
from memweb.cli import import_flags, patch_text, text
from memweb.cli.command import MemwebCommand, workspace_name
from memweb.cli.output import Result, flags_in, progress_bars
from memweb.cli.placing import placed
from memweb.terminal import harmless
from reconcile.service.files import syncing, writing_back
from reconcile.service.files.syncing import SourceView, SyncReport
from reconcile.service.files.writing_back import WriteBack

NO_SOURCES = "There are no sources. Register a file or folder with `memweb sync PATH`."


class Command(MemwebCommand):
    help = "Follow files and folders, and write answers back to them."
    json_was_named = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", nargs="?", type=Path, metavar="PATH", help="A file or folder. Without it, every source."
        )
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--list", action="store_true", help="List the sources.")
        action.add_argument("--remove", action="store_true", help="Stop following PATH. Its memories stay.")
        action.add_argument("--diff", action="store_true", help="Print the pending patch, for `git apply`.")
        action.add_argument("--write", action="store_true", help="Apply the pending patch to the files.")
        parser.add_argument("--workspace", type=workspace_name, help="Where a new source's memories go.")
        import_flags.add_choice(parser)

    def run_arguments(self, name: str, arguments: list[str]) -> int:
        self.json_was_named = "--json" in flags_in(arguments)
        return super().run_arguments(name, arguments)

    def run(self, options: Namespace) -> Result | None:
        registers = options.path and not (options.list or options.remove or options.diff or options.write)
        if not registers and (options.workspace or options.format or options.date_order or options.exclude):
            raise UsageError(
                "--workspace, --exclude, --format and --date-order go only with `memweb sync PATH`."
            )
        if options.list:
            sources = [syncing.view_of(source) for source in syncing.chosen_sources(options.path)]
            lines = (line for source in sources for line in _source_lines(source))
            return Result("source.list", {"sources": sources}, lambda: text.or_else(lines, NO_SOURCES))
        if options.remove:
            if not options.path:
                raise UsageError("--remove needs the PATH of a source.", ["See `memweb sync --list`."])
            removed = syncing.remove_source(options.path)
            line = f"{removed.path} is no longer followed. Its memories stay."
            return Result("source.removed", removed, lambda: [line])
        if options.diff:
            return self._diff(writing_back.preview(options.path, Path.cwd()))
        if options.write:
            written = writing_back.write_back(options.path)
            return Result("sync.written", written, lambda: _written_lines(written))
        with progress_bars() as progress:
            report = _register(options, progress) if registers else syncing.sync_sources(progress=progress)
        failed = any(synced.problems for synced in report.sources)
        return Result("sync.report", report, lambda: text.or_else(_sync_lines(report), NO_SOURCES), failed)

    def _diff(self, pending: WriteBack) -> Result | None:
        """A pipe or file gets the patch and nothing else, byte for byte."""
        if self.json_was_named or sys.stdout.isatty():
            diffs = [line for each in pending.files for line in each.diff.splitlines()]
            lines = [*(diffs or ["Nothing to write back."]), *_left_lines(pending)]
            return Result("sync.patch", pending, lambda: lines)
        sys.stdout.buffer.write(pending.patch.encode())
        sys.stdout.flush()
        others = [f"Left out: {path}. Run this there for its patch." for path in pending.elsewhere]
        for line in (*_left_lines(pending), *others):
            print(harmless(line), file=sys.stderr)
        return None


def _register(options: Namespace, progress: Progress) -> SyncReport:
    with placed(options.path, options.workspace, options.format) as place:
        report = syncing.add_source(
            options.path,
            place.workspace,
            format_name=options.format,
            date_order=options.date_order,
            exclude=options.exclude,
            progress=progress,
        )
    report.notes += place.notes
    return report


def _source_lines(source: SourceView) -> Iterator[str]:
    held = f"{counted(source.statements, 'statement')} in {counted(source.files, 'file')}"
    where = f", workspace {source.workspace}" if source.workspace else ""
    synced = f", synced {text.when(source.synced_at)}" if source.synced_at else ""
    state = f"{source.pending:,} to write back" if source.state == "pending" else source.state
    yield f"{source.path}  {state}: {held}{where}{synced}"
    yield from (f"  {problem}" for problem in source.problems)


def _sync_lines(report: SyncReport) -> Iterator[str]:
    for synced in report.sources:
        yield from import_flags.listed("Not read", synced.problems)
        yield from import_flags.listed("Warnings", synced.warnings)
        files = f" in {counted(synced.files, 'file')}" if synced.files else ""
        where = f", workspace {synced.workspace}" if synced.workspace else ""
        yield f"{synced.path}: {synced.outcome}{files}{where}."
        if synced.import_id:
            yield text.undo_hint(synced.import_id)
    yield from text.notes(report.notes)
    yield from patch_text.waiting(report.pending)


def _written_lines(written: WriteBack) -> Iterator[str]:
    for each in written.files:
        yield f"Wrote {each.file}: {counted(each.statements, 'statement')} changed."
    yield from _left_lines(written)
    yield text.undo_hint(written.change_id) if written.change_id else "No file was changed."


def _left_lines(report: WriteBack) -> Iterator[str]:
    yield from (f"Skipped {each}." for each in report.skipped)
    if report.in_logs:
        yield f"Left as history: {counted(report.in_logs, 'statement')} in dated logs."
