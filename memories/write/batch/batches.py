"""A batch of ops: checked, then written in one transaction with a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING
from uuid import UUID

from memories import limits
from memories.errors import Forbidden, InvalidInput, InvalidMemory, MemwebError, PathTaken, TooLarge
from memories.inputs.fields import validated
from memories.inputs.ops import Line, Op, OpDefaults
from memories.journal.record import Journal, recording
from memories.models import Assertion, Change, Memory
from memories.read import slots
from memories.results import OpResult, Summary
from memories.rules.times import windows
from memories.rules.vocabulary import EVENT, TASK, Cause
from memories.write import drafts, repeats
from memories.write.batch import events, rivals, tasks
from memories.write.batch.entries import Entry

if TYPE_CHECKING:
    from memories.write.batch.nearby import BatchVectors

FACT = "fact"


@dataclass
class Batch:
    continue_on_error: bool
    entries: list[Entry] = field(default_factory=list)
    results: list[OpResult] = field(default_factory=list)
    id: UUID | None = None
    any_failed: bool = False

    @property
    def abandoned(self) -> bool:
        return self.any_failed and not self.continue_on_error

    def fail(self, result: OpResult, place: str, error: MemwebError) -> None:
        self.any_failed = True
        result.code, result.error = error.code, f"{place}: {error}"

    def summary(self) -> Summary:
        summary = Summary(total=len(self.results))
        for result in self.results:
            if result.error:
                summary.failed += 1
            elif result.skipped:
                summary.skipped += 1
            elif result.consolidated_into is not None:
                summary.consolidated += 1
            elif result.deduped:
                summary.deduped += 1
            else:
                summary.written += 1
        return summary


def check_batch(
    lines: Iterable[Line], defaults: OpDefaults, *, continue_on_error: bool, confined_to: str | None = None
) -> Batch:
    """Validate every op, without the database. A malformed line raises unless errors are passed over."""
    batch = Batch(continue_on_error)
    lines = list(islice(lines, limits.BATCH_OPS + 1))
    if len(lines) > limits.BATCH_OPS:
        raise TooLarge(
            f"The batch is over the limit of {limits.BATCH_OPS:,} ops.", ["Split it into several."]
        )
    for index, line in enumerate(lines):
        if line.malformed and not continue_on_error:
            hint = "Nothing was written. Fix the line, or pass --continue-on-error to write the good ones."
            raise type(line.malformed)(f"{line.place}: {line.malformed}", [hint])
        batch.results.append(result := OpResult(index))
        try:
            if line.malformed:
                raise line.malformed
            memory = drafts.draft(validated(Op, line.raw), defaults)
            _check_confinement(memory, confined_to)
            result.secrets = drafts.secrets_in(memory)
            batch.entries.append(Entry(line.place, memory, result))
        except MemwebError as error:
            batch.fail(
                result, line.place, InvalidMemory(str(error)) if type(error) is InvalidInput else error
            )
    return batch


def _check_confinement(memory: Memory, workspace: str | None) -> None:
    if workspace is None:
        return
    if memory.workspace != workspace:
        raise Forbidden(f"workspace: this token can write only to {workspace!r}")
    # Paths are unique across workspaces, so a free choice would reveal which ones exist elsewhere.
    if memory.path and memory.path.rpartition("/")[0] != workspace:
        raise Forbidden(f"path: this token can only choose paths of the form {workspace}/NAME")


def write_batch(
    batch: Batch,
    actor: str,
    *,
    detect_conflicts: bool = False,
    last_wins: bool = False,
    embedded: "BatchVectors | None" = None,
) -> None:
    """Store the batch and fill in its results. With `embedded`, the new memories need no indexing."""
    if batch.entries and not batch.abandoned:
        try:
            with recording(
                Change.Kind.BATCH, {entry.memory.workspace for entry in batch.entries}, actor
            ) as journal:
                created = _write(journal, batch, detect_conflicts, last_wins)
                if embedded:
                    journal.flush()
                    embedded.store(created)
                journal.change.summary = asdict(batch.summary())
            batch.id = journal.change.id
        except _Abandon:
            pass
    for result in batch.results:
        result.skipped = not result.ok and not result.error
        if not result.ok:
            result.near_duplicates = result.possible_contradictions = None


class _Abandon(Exception):
    """Rolls back a batch that has a failed op."""


def _write(journal: Journal, batch: Batch, detect_conflicts: bool, last_wins: bool) -> list[Memory]:
    events.mark_undated(batch.entries)
    _check_paths(batch, last_wins)
    if batch.abandoned:
        raise _Abandon
    entries = [entry for entry in batch.entries if not entry.result.error]
    for entry in entries:
        drafts.stamp(entry.memory, journal.now)
        # A later line is a later assertion.
        entry.memory.asserted_at += timedelta(microseconds=entry.result.index)

    # One instance per stored row, so that a later step sees what an earlier one did to it.
    stored = {memory.id: memory for memory in slots.active_with_text({e.memory.text_key for e in entries})}
    created: list[Memory] = []
    if detect_conflicts or last_wins:
        groups = rivals.by_slot(entries)
        in_full = {
            slot for slot, group in groups.items() if last_wins or any(e.memory.context for e in group)
        }
        in_slots = slots.active_in(in_full) + slots.rivals_in(groups.keys() - in_full)
        stored.update({memory.id: memory for memory in in_slots})
        active = slots.by_slot(stored.values())
        if detect_conflicts:
            for slot, group in groups.items():
                rivals.report_conflicts(group, active[slot])
        if last_wins:
            created = rivals.let_last_win(journal, groups, active)
    current = [memory for memory in (*stored.values(), *created) if memory.is_active]
    created += _store_the_rest(journal, entries, current)

    drafts.assign_paths(created)
    _record_repeats(journal, entries, created, last_wins)
    for entry in entries:
        assert entry.stored
        result = entry.result
        result.ok, result.id, result.path = True, entry.stored.id, entry.stored.path
        result.existing_path = result.path if result.deduped else None
        result.not_valid_before = entry.stored.valid_from if entry.stored.valid_from > journal.now else None
    return created


def _check_paths(batch: Batch, last_wins: bool) -> None:
    """A taken path fails an op, unless the op is about the memory that has it, as in a second run."""
    named = [entry for entry in batch.entries if entry.memory.path]
    if not named:
        return
    wanted = {entry.memory.path for entry in named}
    further = Assertion.objects.naming(wanted).select_related("memory")
    holders = {assertion.path: assertion.memory for assertion in further}
    holders |= {memory.path: memory for memory in Memory.objects.kept().filter(path__any=wanted)}
    for entry in named:
        op = entry.memory
        if not _is_about(op, holders.setdefault(op.path, op), last_wins):
            batch.fail(entry.result, entry.place, PathTaken(f"path: {op.path!r} is already taken"))


def _is_about(op: Memory, holder: Memory, last_wins: bool) -> bool:
    if holder.text_key != op.text_key or _kind(holder) != _kind(op):
        return False
    if op.type == EVENT:
        return holder.is_active and events.is_same(holder, op)
    if op.type == TASK and op.due not in (None, holder.due):
        return False
    return holder.is_active or ((last_wins or op.type == TASK) and holder.cause == Cause.SUPERSEDED)


def _kind(memory: Memory) -> str:
    return FACT if memory.is_fact else memory.type


def _store_the_rest(journal: Journal, entries: list[Entry], active: list[Memory]) -> list[Memory]:
    ops: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.stored is None:
            ops[_kind(entry.memory)].append(entry)
    stored: dict[str, list[Memory]] = defaultdict(list)
    for memory in sorted(active, key=lambda memory: memory.arrival):
        stored[_kind(memory)].append(memory)
    return [
        *_store_facts(journal, ops[FACT], stored[FACT]),
        *events.store(journal, ops[EVENT], stored[EVENT], is_alone=len(entries) == 1),
        *tasks.store(journal, ops[TASK], stored[TASK]),
    ]


def _store_facts(journal: Journal, entries: list[Entry], active: list[Memory]) -> list[Memory]:
    twins = {key: windows.Keepers(same_text) for key, same_text in slots.by_text(active).items()}
    created = []
    for entry in entries:
        memory = entry.memory
        same_text = twins.get(memory.text_key) or twins.setdefault(memory.text_key, windows.Keepers())
        if twin := same_text.standing_for(memory, journal.now):
            entry.repeats(twin)
        else:
            entry.stored = journal.step().create(memory)
            created.append(memory)
            same_text.add(memory)
    return created


def _record_repeats(journal: Journal, entries: list[Entry], created: list[Memory], last_wins: bool) -> None:
    """An op that is no memory of its own asserts the current one that has its text."""
    others = [entry for entry in entries if entry.stored is not entry.memory]
    new = {memory.id for memory in created}
    repeating = {}
    for entry in others:
        op, stored = entry.memory, entry.stored
        if op.id not in new and stored and stored.is_active and stored.text_key == op.text_key:
            repeating[entry] = (stored, op)
    additions = repeats.record(journal, list(repeating.values()), last_wins=last_wins)
    for entry, added in zip(repeating, additions, strict=True):
        entry.result.added = added
