"""`apply`: check a batch, report what it clashes with, and write it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings

from memories.errors import InvalidInput, MemwebError, ModelUnavailable, with_code
from memories.inputs.ops import Line, Op, OpDefaults
from memories.progress import Progress, silent
from memories.results import NearDuplicate, OpResult, Summary
from memories.rules.times.moments import local
from memories.vectors import index_queue
from memories.write.batch import batches, head_start
from memories.write.batch.batches import Batch
from reconcile.inbox import listing
from reconcile.models import Item
from reconcile.service import turns
from reconcile.service.access import OWNER, Access

if TYPE_CHECKING:
    from memories.write.batch.nearby import BatchVectors

LAST_WINS = "last-wins"
NEAR_DUPLICATE_COSINE = 0.92
NEAR_DUPLICATES_LISTED = 20
# A server indexes this many memories within a request, and leaves more to the worker.
INDEXED_IN_REQUEST = 200


@dataclass(frozen=True)
class WriteOptions:
    continue_on_error: bool = False
    detect_conflicts: bool = False
    detect_near_duplicates: bool = False
    detect_contradictions: bool = False
    consolidate: str | None = None


@dataclass
class BatchReport:
    """`batch_id` is null if nothing could be written. `notes` says which checks did not run, and why."""

    batch_id: UUID | None
    near_duplicates_degraded: bool
    summary: Summary
    results: list[OpResult]
    notes: list[str] = field(default_factory=list)


# With slots like its base: orjson would otherwise write only the fields that are in `__dict__`.
@dataclass(slots=True)
class Written(OpResult):
    """With the open conflict and possible contradictions that hold the memory, and which checks did not run."""

    possible_ids: tuple[UUID, ...] = ()
    batch_id: UUID | None = None
    near_duplicates_degraded: bool = False
    notes: tuple[str, ...] = ()


def apply(
    lines: Iterable[Line],
    options: WriteOptions,
    defaults: OpDefaults | None = None,
    access: Access = OWNER,
    progress: Progress = silent,
) -> BatchReport:
    if options.consolidate not in (None, LAST_WINS):
        raise InvalidInput(f"consolidate: must be {LAST_WINS}")
    defaults = defaults or OpDefaults()
    defaults = defaults.model_copy(update={"workspace": access.scope(defaults.workspace)})
    batch = batches.check_batch(
        lines, defaults, continue_on_error=options.continue_on_error, confined_to=access.confined_to
    )

    notes: list[str] = []
    embedded = None
    wants_vectors = options.detect_near_duplicates or options.detect_contradictions
    if wants_vectors and batch.entries and not batch.abandoned:
        from memories.write.batch.nearby import embed_batch

        try:
            embedded = embed_batch(batch.entries, INDEXED_IN_REQUEST if access.has_worker else None, progress)
        except ModelUnavailable as error:
            notes.append(f"Nothing was compared by meaning. {error}")
    degraded = options.detect_near_duplicates and bool(notes)
    if embedded and options.detect_near_duplicates:
        notes += _report_near_duplicates(batch, embedded)
    judged = None
    if embedded and options.detect_contradictions:
        from reconcile.scanning import at_write

        try:
            judged = at_write.report_contradictions(batch, embedded, progress)
        except ModelUnavailable as error:
            notes.append(f"Contradictions were not checked. {error}")

    is_large = len(batch.entries) > INDEXED_IN_REQUEST
    indexes_here = not access.has_worker or not (embedded or is_large)
    embeds_ahead = settings.MEMWEB_EMBED and is_large and indexes_here and not (embedded or batch.abandoned)
    with head_start.embedding([entry.memory for entry in batch.entries] if embeds_ahead else []) as known:
        batches.write_batch(
            batch,
            access.actor,
            detect_conflicts=options.detect_conflicts,
            last_wins=bool(options.consolidate),
            embedded=embedded,
        )
        if batch.id and judged:
            at_write.remember(batch, judged)
        if batch.id and indexes_here:
            only = [entry.memory.id for entry in batch.entries] if access.has_worker else None
            indexed = index_queue.index_backlog(only=only, known=known, progress=progress)
            notes = notes or indexed.notes
    _report_open_conflicts(batch.results)
    return BatchReport(
        batch.id, degraded, batch.summary(), batch.results, notes + _not_yet_valid(batch.results)
    )


def _report_open_conflicts(results: list[OpResult]) -> None:
    """A repeat files nothing, so its writer would not otherwise hear that the memory is disputed."""
    if repeated := [result for result in results if result.deduped and result.id]:
        conflicts = Item.objects.pending().filter(kind=Item.Kind.CONFLICT).order_by("-id")
        holding = conflicts.filter(sides__memory__any=[result.id for result in repeated])
        by_memory: dict[UUID | None, UUID] = dict(holding.values_list("sides__memory", "id"))
        for result in repeated:
            result.conflict_id = by_memory.get(result.id)


def _not_yet_valid(results: list[OpResult]) -> list[str]:
    starts = [result.not_valid_before for result in results if result.not_valid_before]
    if not starts:
        return []
    first = f"{local(min(starts)):%Y-%m-%d %H:%M %Z}"
    if len(starts) == 1:
        return [f"One memory is not valid yet. Search leaves it out until {first}."]
    return [
        f"{len(starts):,} memories are not valid yet. Search leaves each out until its start; the first is {first}."
    ]


def write_one(op: Op, access: Access = OWNER, *, detect_contradictions: bool = True) -> Written:
    """One memory, with every check. Raises what a batch would report as a failed op."""
    options = WriteOptions(
        detect_conflicts=True, detect_near_duplicates=True, detect_contradictions=detect_contradictions
    )
    with turns.saving():
        report = apply([Line("Not saved", op)], options, access=access)
    if failure := failure_of(report):
        raise failure
    [result] = report.results
    assert result.id
    pending = listing.pending_with(result.id)
    result.conflict_id = next(iter(pending[Item.Kind.CONFLICT]), None)
    return Written(
        **values_of(result),
        possible_ids=tuple(pending[Item.Kind.POSSIBLE]),
        batch_id=report.batch_id,
        near_duplicates_degraded=report.near_duplicates_degraded,
        notes=tuple(report.notes),
    )


def values_of(result: OpResult) -> dict[str, Any]:
    return {each.name: getattr(result, each.name) for each in fields(result)}


def failure_of(report: BatchReport) -> MemwebError | None:
    """Why a batch wrote nothing, if an op is to blame."""
    failed = next((result for result in report.results if result.error), None)
    if failed is None or report.batch_id:
        return None
    return with_code(str(failed.code))(str(failed.error), ["Nothing was written."])


def _report_near_duplicates(batch: Batch, embedded: "BatchVectors") -> list[str]:
    """Returns what was not checked."""
    from memories.vectors.embedder import load_embedder
    from memories.write.batch.nearby import nearby
    from reconcile.detection.rules.guards import diverges

    plain = [entry for entry in batch.entries if not entry.memory.article_html]
    embedder = load_embedder()
    readable = [entry for entry in plain if embedder.can_read(entry.memory.body)]
    for entry in readable:
        entry.result.near_duplicates = []
    facts = [entry for entry in readable if entry.memory.is_fact]
    for entry, found in nearby(facts, embedded, NEAR_DUPLICATES_LISTED, NEAR_DUPLICATE_COSINE).items():
        entry.result.near_duplicates = [
            NearDuplicate(
                near.path,
                near.batch_index,
                round(min(near.cosine, 1.0), 4),
                near.memory.claim,
                diverges(entry.memory.body, near.memory.body),
                near.memory.context,
            )
            for near in found
        ]
    if unread := len(plain) - len(readable):
        return [f"Ops in a script that {embedder.name} cannot read ({unread:,}) got no near-duplicate check."]
    return []
