"""Auditing files from start to end. It writes nothing but its cache and the outputs that were asked for."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memories.errors import InvalidInput, MemwebError, UsageError
from memories.importers.choosing.choice import choose_files, no_files_in
from memories.importers.dates import DateOrder
from memories.importers.files import name_of
from memories.importers.formats import FORMATS, read_choice
from memories.importers.records import Reading, Record
from memories.rules.repositories import repository_of
from memories.write.imports import refusal
from reconcile.service.auditing import AuditReport
from reconcile.service.linting import cache
from reconcile.service.linting.baseline import Baseline
from reconcile.service.linting.report import LintReport
from reconcile.service.linting.sarif import sarif_of
from reconcile.service.linting.secrets_found import Secrets
from reconcile.transfer.loading import is_export, read_export

Audit = Callable[[Reading | Path], AuditReport]


@dataclass
class LintOptions:
    format: str | None = None
    date_order: DateOrder | None = None
    exclude: Sequence[str] = ()
    all: bool = False
    baseline: Path | None = None
    update_baseline: bool = False
    sarif: Path | None = None
    no_cache: bool = False


def current_project() -> Path:
    """The top of the repository, or else the current folder, as a path from here."""
    return Path(os.path.relpath(repository_of(Path()) or Path()))


def lint(paths: Sequence[Path], options: LintOptions, audit: Audit) -> LintReport:
    """With no paths, it audits the current project."""
    if options.update_baseline and not options.baseline:
        raise UsageError("--update-baseline needs the file to write.", ["Add --baseline FILE."])
    baseline = options.baseline and Baseline(options.baseline, may_be_new=options.update_baseline)
    _check_outputs(options)
    secrets = Secrets()
    try:
        report = _audited(paths, options, secrets, audit)
    except InvalidInput as error:
        raise type(error)(secrets.hidden(str(error)), secrets.hidden(error.suggestions)) from None
    if baseline and options.update_baseline:
        is_whole = not report.failures and cache.had_its_models(report)
        report.doubtful = report.doubtful if options.all else []
        _write(baseline.path, baseline.document_for(report, secrets.marks, is_whole=is_whole))
        report.baseline_updated = True
    if baseline:
        baseline.remove_accepted(report, secrets.marks)
    if not options.all:
        report.doubtful_not_listed, report.doubtful = len(report.doubtful), []
    if options.sarif:
        _write(options.sarif, sarif_of(report, current_project().resolve()))
    return report


def _audited(paths: Sequence[Path], options: LintOptions, secrets: Secrets, audit: Audit) -> LintReport:
    if export := next((path for path in paths if is_export(path, options.format)), None):
        if len(paths) > 1:
            raise UsageError(f"{name_of(export)} is an export, which is audited by itself.")
        found, names = _audit_export(export, secrets, audit), [name_of(export)]
    else:
        reading = _read(paths, options, secrets)
        refused = {bad.place for bad in reading.bad}
        names = [name for name in reading.names if name not in refused]
        reading.files = len(names)
        if not reading.records:
            found = AuditReport(
                ", ".join(reading.formats), reading.files, 0, [], [], [], reading.warnings, []
            )
        elif options.no_cache:
            found = audit(reading)
        else:
            found = cache.cached(reading, lambda: audit(reading))
    return LintReport(**vars(secrets.hidden(found)), read=names, secrets=secrets.hidden(secrets.found))


def _read(paths: Sequence[Path], options: LintOptions, secrets: Secrets) -> Reading:
    reading = Reading(options.date_order, on_note=secrets.scan_note)
    seen: set[str] = set()

    def is_first_time(path: Path) -> bool:
        is_first = (real := os.path.realpath(path)) not in seen
        seen.add(real)
        return is_first

    for path in paths or [current_project()]:
        choice = choose_files(path, options.format, options.exclude, reading)
        if not choice.files:
            nothing = no_files_in(path, options.format, FORMATS)
            # A hook runs in repositories that have no agent files yet, and on files that are all excluded.
            if len(paths) == 1 and not options.exclude:
                raise nothing
            reading.warn(name_of(path), "holds nothing to read")
        read_choice(choice, reading, is_first_time, is_one_file=not path.is_dir())
    if reading.bad and not reading.records:
        raise refusal(reading.bad)
    for record in reading.records:
        secrets.scan_record(record)
    for record in reading.records:
        record.fields.pop("source", None)
        record.fields = secrets.hidden(record.fields)
        if len(paths) > 1 and "file" in record.structure:
            # Two folders may each hold an AGENTS.md.
            record.structure["file"] = record.place.rpartition(":")[0]
    return reading


def _audit_export(path: Path, secrets: Secrets, audit: Audit) -> AuditReport:
    for place, memory in read_export(path)["memory"]:
        secrets.scan_record(
            Record(place, {"body": memory.body, "title": memory.title, "context": memory.context})
        )
    report = audit(path)
    for group in (*report.contradictions, *report.restatements, *report.doubtful):
        for quote in group.statements:
            quote.quote, quote.content = (
                secrets.hidden_in(quote.quote, quote.content),
                secrets.hidden(quote.content),
            )
    return report


def _check_outputs(options: LintOptions) -> None:
    """A slip such as `audit --sarif AGENTS.md` must not cost the user a file."""
    if (sarif := options.sarif) and sarif.is_file() and os.access(sarif, os.R_OK):
        with sarif.open("rb") as file:
            head = file.read(1024).strip()
        if head and not (head.startswith(b"{") and b"sarif" in head):
            raise UsageError(
                f"{name_of(sarif)} exists and is not a SARIF file.", ["Name another file for --sarif."]
            )


def _write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise MemwebError(f"{name_of(path)} cannot be written: {error.strerror}.") from None
