"""`audit`: which statements in some files contradict or repeat each other. It needs no store."""

from dataclasses import dataclass, field
from pathlib import Path

from memories.errors import ModelUnavailable
from memories.importers.records import Reading
from memories.progress import Progress, silent
from memories.results import BadRecord
from memories.vectors.index_queue import try_embedder
from memories.write.imports import unstored
from reconcile.detection.model.judge import Judge, load_judge, start_loading_judge
from reconcile.scanning.groups import Group, Quote
from reconcile.scanning.scan import NOT_ENGLISH, RULES_ONLY
from reconcile.transfer.importing import active_in_export

__all__ = ["AuditReport", "Group", "Quote", "audit"]


@dataclass
class AuditReport:
    """`unchecked` says which checks did not run, or not in full. Only without it does none found mean clean."""

    format: str
    files: int
    memories: int
    contradictions: list[Group]
    restatements: list[Group]
    unchecked: list[str]
    warnings: list[str]
    failures: list[BadRecord]
    doubtful: list[Group] = field(default_factory=list)


def audit(source: Reading | Path, progress: Progress = silent) -> AuditReport:
    # First, since it takes longer than all that comes before its first question.
    start_loading_judge()
    from reconcile.detection import sweep
    from reconcile.detection.vectors import SentenceVectors
    from reconcile.scanning.in_memory import Audited

    if isinstance(source, Path):
        memories, reading = active_in_export(source), Reading(formats=["memweb"], files=1)
    else:
        memories, reading = unstored(source, progress), source
    embedder, no_embedder = try_embedder()
    unchecked = [f"Statements were compared by shared words only. {no_embedder}"] if no_embedder else []
    audited = Audited(memories)
    questions = audited.questions(SentenceVectors(embedder), progress)
    judge: Judge | None = None
    try:
        judge = load_judge()
    except ModelUnavailable as error:
        unchecked.append(f"{RULES_ONLY} {error}")
    if foreign := sum(not statement.is_english for statement in audited.copies):
        unchecked.append(NOT_ENGLISH.format(count=foreign))
    pairs = sweep.judged(questions, judge, progress)
    return AuditReport(
        ", ".join(reading.formats),
        reading.files,
        len(memories),
        audited.contradictions(pairs),
        audited.restatements(pairs),
        unchecked,
        reading.warnings,
        reading.bad,
        audited.doubtful(pairs),
    )
