"""Storing records that were read from another program's files, as one change that can be undone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol
from uuid import UUID

import orjson
from django.db import transaction
from django.utils import timezone

from memories import limits
from memories.db.locks import lock_workspaces
from memories.errors import InvalidInput
from memories.importers.chains import chains
from memories.importers.records import Reading, Record
from memories.inputs.fields import validated
from memories.inputs.ops import Op, OpDefaults
from memories.journal.record import Journal, Step, recording
from memories.models import Change, Memory
from memories.progress import Progress, silent
from memories.results import BadRecord, ImportReport, ImportSummary
from memories.rules.text import digest, normalised
from memories.rules.times import windows
from memories.rules.vocabulary import PERSON, type_named
from memories.write import drafts, retiring
from memories.write.batch import tasks

BAD_RECORDS_NAMED = 20
RESTORED = "Its line was imported again, under its own heading."
_NOT_DETAILS = ("body", "context", "workspace")


@dataclass(slots=True, eq=False)
class Arrival:
    """A valid record. Once it is matched with the store, `memory` may be the stored row instead of a draft."""

    record: Record
    memory: Memory
    names_workspace: bool
    # A hash of its fields other than its text and its place.
    details: bytes
    successor: "Arrival | None" = None
    is_new: bool = True
    rewrites: Memory | None = None
    # The memory that this line was before it was folded into one under another heading.
    restores: Memory | None = None
    step: UUID | None = None

    @property
    def is_retired(self) -> bool:
        return bool(self.record.retired_because or self.successor)

    @property
    def is_stored(self) -> bool:
        """Whether `memory` is or will be in the store. A line that was erased there stays a draft."""
        return self.is_new or not self.memory._state.adding

    @property
    def has_own_identity(self) -> bool:
        """Whether its program gave it an id that holds in any file."""
        return bool(self.record.key and self.record.ids_are_stable)


class Follower(Protocol):
    """Knows what the files held last time, and so which records are edits and which have gone."""

    deleted: list[Memory]

    def workspaces(self) -> set[str]: ...

    def match(self, arrivals: list[Arrival]) -> None:
        """Settle `memory`, `is_new` and `rewrites` of each, and `deleted`. Changes nothing."""

    def retire_deleted(self, journal: Journal) -> None: ...

    def remember(self) -> None: ...


def import_records(
    reading: Reading,
    workspace: str | None = None,
    *,
    dry_run: bool = False,
    continue_on_error: bool = False,
    progress: Progress = silent,
    follower: Follower | None = None,
    actor: str = PERSON,
) -> ImportReport:
    """A bad record stops the whole import, unless errors are passed over."""
    summary = ImportSummary(total=len(reading.records) + len(reading.bad))
    arrivals = drafted(reading, workspace, progress)
    if reading.bad and not continue_on_error:
        raise refusal(reading.bad)
    histories = _histories(arrivals, reading)
    workspaces = {arrival.memory.workspace for arrival in arrivals}
    import_id = None
    with transaction.atomic():
        if not dry_run:
            followed = follower.workspaces() if follower else set()
            lock_workspaces(workspaces | followed)
        _match_with_store([arrival for arrival in arrivals if arrival.has_own_identity or not follower])
        if follower:
            follower.match([arrival for arrival in arrivals if not arrival.has_own_identity])
        deleted = follower.deleted if follower else []
        workspaces |= {memory.workspace for memory in deleted}
        new = [arrival for arrival in arrivals if arrival.is_new]
        summary.imported, summary.already_present = len(new), len(arrivals) - len(new)
        summary.archived, summary.failed = sum(arrival.is_retired for arrival in new), len(reading.bad)
        summary.retired = len(deleted) + sum(bool(a.rewrites) or _is_overtaken(a) for a in arrivals)
        if not dry_run and (new or summary.retired):
            with recording(Change.Kind.IMPORT, workspaces, actor) as journal:
                _write(journal, histories, new, reading)
                if follower:
                    follower.retire_deleted(journal)
                journal.change.summary = {"written": summary.imported, "archived": summary.retired}
            import_id = journal.change.id
        if follower and not dry_run:
            follower.remember()
    formats = ", ".join(reading.formats)
    return ImportReport(
        import_id, dry_run, formats, reading.files, summary, sorted(workspaces), reading.warnings, reading.bad
    )


def unstored(reading: Reading, progress: Progress = silent) -> list[Memory]:
    """The memories that an import into an empty store would leave active. Needs no database."""
    arrivals, now = drafted(reading, None, progress), timezone.now()
    _histories(arrivals, reading)
    for arrival in arrivals:
        drafts.stamp(arrival.memory, arrival.record.created_at or now)
        arrival.memory.dated |= arrival.record.created_at is not None
    return [arrival.memory for arrival in arrivals if not arrival.is_retired]


def refusal(bad: list[BadRecord]) -> InvalidInput:
    others = [str(each) for each in bad[1:BAD_RECORDS_NAMED]]
    if len(bad) > BAD_RECORDS_NAMED:
        others.append(f"... and {len(bad) - BAD_RECORDS_NAMED:,} more.")
    advice = "Nothing was imported. Fix the records, or pass --continue-on-error to import the good ones."
    return InvalidInput(str(bad[0]), [*others, advice])


def drafted(reading: Reading, workspace: str | None, progress: Progress = silent) -> list[Arrival]:
    defaults = validated(OpDefaults, {"workspace": workspace})
    named = {record.fields.get("workspace") for record in reading.records}
    if workspace and len(named) > 1:
        reading.warn(
            "--workspace", "used only for records that name none, so that separate scopes stay apart"
        )
    arrivals = []
    repeats: Counter[str] = Counter()
    for done, record in enumerate(reading.records):
        if not done % 2000:
            progress("Reading", done, len(reading.records))
        if workspace and len(named) == 1:
            record.fields.pop("workspace", None)
        with reading.record_at(record.place):
            memory = drafts.draft(validated(Op, _op_fields(record, reading)), defaults)
            memory.structure = record.structure
            memory.origin = _origin(record, memory, repeats)
            arrivals.append(Arrival(record, memory, "workspace" in record.fields, _details(record)))
        record.fields.clear()
    progress("Reading", len(reading.records), len(reading.records))
    return arrivals


def _op_fields(record: Record, reading: Reading) -> dict[str, object]:
    fields = {"source": record.place[-limits.FIELD_CHARS :], **record.fields}
    kind = fields.get("type")
    if kind and not type_named(kind):
        reading.warn(record.place, f"{kind[:40]!r} is not a type here and was kept as a tag")
        fields["tags"] = [*fields.get("tags", ()), fields.pop("type")]
    if len(fields.get("title", "")) > limits.FIELD_CHARS:
        reading.warn(record.place, f"the title was cut to {limits.FIELD_CHARS:,} characters")
        fields["title"] = fields["title"][: limits.FIELD_CHARS]
    return fields


def _details(record: Record) -> bytes:
    fields = {name: value for name, value in record.fields.items() if name not in _NOT_DETAILS}
    return digest(orjson.dumps(fields, default=str, option=orjson.OPT_SORT_KEYS).decode())


def _origin(record: Record, memory: Memory, repeats: Counter[str]) -> str:
    """The same for the same record next time, wherever its file has moved and whatever was put above it."""
    identity = f"{memory.workspace}\n{record.created_at}\n"
    if record.key and record.ids_are_stable:
        return digest(identity + ascii(record.key)).hex()
    identity += normalised(memory.body)
    repeats[identity] += 1
    return digest(f"{repeats[identity]}\n{identity}").hex()


def _histories(arrivals: list[Arrival], reading: Reading) -> list[list[Arrival]]:
    """The arrivals grouped with the other versions of the same memory."""
    by_key = {arrival.record.key: arrival for arrival in arrivals if arrival.record.key}
    for arrival in arrivals:
        if wanted := arrival.record.superseded_by:
            arrival.successor = by_key.get(wanted)
            if arrival.successor is None:
                arrival.record.retired_because = arrival.record.retired_because or "superseded"
                reading.warn(
                    arrival.record.place, "its successor is not in this import, so it is only archived"
                )
    histories, loops = chains(arrivals, lambda arrival: arrival.successor)
    for arrival in loops:
        arrival.successor = None
        reading.warn(arrival.record.place, "its successors lead back to it, so its own link was left out")
    for history in histories:
        # memhtml files a correction in its inbox, outside the project of the memory that it corrects.
        named = {arrival.memory.workspace for arrival in history if arrival.names_workspace}
        if len(named) == 1 and len(history) > 1:
            [shared] = named
            for arrival in history:
                arrival.memory.workspace = shared
    return histories


def _match_with_store(arrivals: list[Arrival]) -> None:
    latest: dict[str, Memory] = {}
    known: dict[tuple[str, ...], Memory] = {}
    origins = {arrival.memory.origin for arrival in arrivals}
    imported = Memory.objects.kept().exclude(origin="").filter(origin__any=origins).order_by("id")
    needed = (
        "origin",
        "body",
        "context",
        "structure",
        "workspace",
        "created_at",
        "last_change",
        *Memory.CHANGEABLE,
    )
    for stored in imported.only(*needed).iterator(chunk_size=5000):
        latest[stored.origin] = known[stored.origin, normalised(stored.body), *stored.context] = stored
    for arrival in arrivals:
        origin, edited_at = arrival.memory.origin, arrival.record.updated_at
        key = (origin, normalised(arrival.memory.body), *arrival.memory.context)
        # A note that was imported before readers gave a context has no structure either.
        without_context = known.get(key[:2])
        earlier = without_context if without_context and not without_context.structure else None
        last, same = latest.get(origin), known.get(key) or earlier
        if last and same is not last and edited_at and edited_at > last.valid_from:
            # The source changed the text in place. Here that is a new version.
            arrival.rewrites = last if last.is_active else None
            arrival.record.created_at = edited_at
            del latest[origin]
        elif same:
            arrival.memory, arrival.is_new = same, False
        known[key] = arrival.memory


def _is_overtaken(arrival: Arrival) -> bool:
    stored = arrival.memory
    return not arrival.is_new and arrival.is_retired and stored.is_active and not stored._state.adding


def _write(journal: Journal, histories: list[list[Arrival]], new: list[Arrival], reading: Reading) -> None:
    for arrival in new:
        if drafts.secrets_in(arrival.memory):
            reading.warn(arrival.record.place, "it holds what looks like a secret, which is stored as given")
        # A draft has no time of assertion, unless the follower has given it one.
        inherited = arrival.memory.asserted_at
        drafts.stamp(arrival.memory, arrival.record.created_at or journal.now)
        if inherited != windows.FOREVER:
            arrival.memory.asserted_at = inherited
    # Where an archived memory and a current one had the same path, the current one keeps it.
    asked = {arrival: arrival.memory.path for arrival in sorted(new, key=lambda arrival: arrival.is_retired)}
    drafts.assign_paths([arrival.memory for arrival in asked])
    for arrival, path in asked.items():
        if path and path != arrival.memory.path:
            reading.warn(arrival.record.place, "its path was taken, so a suffix was added")
    for history in histories:
        if changed := [arrival for arrival in history if arrival.is_new or _is_overtaken(arrival)]:
            _write_history(journal.step(), changed, reading)


def _write_history(step: Step, arrivals: Iterable[Arrival], reading: Reading) -> None:
    """One step, so that undo never removes a memory and leaves the versions that it replaced."""
    for arrival in arrivals:
        record, memory, arrival.step = arrival.record, arrival.memory, step.id
        earlier = arrival.rewrites
        if earlier and earlier.text_key == memory.text_key and tasks.changes_status(memory, earlier):
            tasks.update(step, earlier, memory)
        elif arrival.is_new:
            step.create(memory)
            if arrival.restores:
                # As a copy of its own line it hides nothing, so a question about its fold closes.
                step.update(arrival.restores, superseded_by_id=memory.id, reason=RESTORED)
            if earlier:
                retiring.supersede(step, earlier, memory, reason="Rewritten in the source.")
        if not arrival.is_retired:
            continue
        reason = f"Imported: {record.retired_because or 'superseded'}."
        winner = arrival.successor.memory if arrival.successor and arrival.successor.is_stored else None
        if winner and winner.workspace != memory.workspace:
            reading.warn(record.place, "its successor is in another workspace, so it is only archived")
        if winner and winner.workspace == memory.workspace and winner is not memory:
            retiring.supersede(step, memory, winner, reason=reason)
        else:
            ended_at = record.retired_at or (winner.valid_from if winner else step.journal.now)
            step.update(memory, valid_until=windows.closed_at(memory, ended_at))
            retiring.archive(step, memory, reason)
        step.update(
            memory, retired_at=record.retired_at or (winner.created_at if winner else step.journal.now)
        )
