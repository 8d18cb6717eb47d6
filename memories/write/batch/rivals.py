"""Ops that share a slot with other ops or stored memories: reporting them, and letting the last one win."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from memories.journal.record import Journal
from memories.models import Memory
from memories.read import slots
from memories.results import FrameConflict
from memories.rules.subjects import Subject, differ, meetings, subject_of
from memories.rules.times import windows
from memories.write.batch.entries import Entry
from memories.write.batch.last_wins import consolidate, past_versions, reaches_into_history

BySlot = dict[bytes | None, list[Memory]]
BySubject = dict[Subject, list[Memory]]


def by_slot(entries: list[Entry]) -> dict[bytes | None, list[Entry]]:
    groups: dict[bytes | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.memory.slot and not entry.memory.article_html:
            groups[entry.memory.slot].append(entry)
    for slot in slots.several_valued(groups.keys()):
        del groups[slot]
    return groups


def report_conflicts(group: list[Entry], active: list[Memory]) -> None:
    if len(group) + len(active) < 2:
        return
    meets = meetings(subject_of(memory.context) for memory in (*active, *(entry.memory for entry in group)))
    in_store: dict[Subject, slots.Rivals] = defaultdict(slots.Rivals)
    in_batch: dict[Subject, slots.Rivals] = defaultdict(slots.Rivals)
    for memory in active:
        for subject in meets[subject_of(memory.context)]:
            in_store[subject].add(memory)
    indexes: dict[UUID, int] = {}
    for entry in group:
        memory, own = entry.memory, subject_of(entry.memory.context)
        rival = (
            in_store[own].with_other_value(memory)
            or in_batch[own].with_other_value(memory)
            or in_store[own].with_other_text(memory)
            or in_batch[own].with_other_text(memory)
        )
        if rival:
            index = indexes.get(rival.id)
            path = rival.path if index is None else None
            agrees = rival.value == memory.value
            entry.result.conflict = FrameConflict(path, index, rival.claim, agrees, rival.context)
        for subject in meets[own]:
            in_batch[subject].add(memory)
        indexes[memory.id] = entry.result.index


@dataclass(eq=False)
class _Subject:
    """The part of a slot that is about one thing. `outgoing` still holds, until a future value begins."""

    slot: bytes | None
    entries: list[Entry] = field(default_factory=list)
    active: list[Memory] = field(default_factory=list)
    outgoing: list[Memory] = field(default_factory=list)
    is_whole_slot: bool = True

    @property
    def ops(self) -> list[Memory]:
        return [entry.memory for entry in self.entries]

    @property
    def is_contested(self) -> bool:
        return len({memory.text_key for memory in (*self.active, *self.outgoing, *self.ops)}) > 1

    def own(self, history: BySubject) -> list[Memory]:
        own = {subject_of(memory.context) for memory in (*self.active, *self.ops)}
        if self.is_whole_slot:
            own = {past for past in history if not any(differ(past, each) for each in own)}
        return sorted((past for each in own for past in history.get(each, ())), key=lambda past: past.arrival)


def _subjects(
    slot: bytes | None, group: list[Entry], active: list[Memory], outgoing: list[Memory]
) -> list[_Subject]:
    """Contexts are one subject if they meet just the same others.

    So a plain write replaces Ana's value while hers is the only one, and neither once there is Ben's too.
    """
    everything = [*active, *outgoing, *(entry.memory for entry in group)]
    if not any(memory.context for memory in everything):
        return [_Subject(slot, group, active, outgoing)]
    meets = meetings(subject_of(memory.context) for memory in everything)
    is_whole_slot = len(set(meets.values())) == 1
    subjects: dict[frozenset[Subject], _Subject] = defaultdict(
        lambda: _Subject(slot, is_whole_slot=is_whole_slot)
    )
    for entry in group:
        subjects[meets[subject_of(entry.memory.context)]].entries.append(entry)
    for memory in (*active, *outgoing):
        subject = subjects[meets[subject_of(memory.context)]]
        (subject.active if memory.is_active else subject.outgoing).append(memory)
    return [subject for subject in subjects.values() if subject.entries]


def let_last_win(journal: Journal, groups: dict[bytes | None, list[Entry]], active: BySlot) -> list[Memory]:
    """Returns the memories that it created. The entries that it leaves without `stored` agree with the store."""
    now = journal.now
    waiting = [slot for slot in groups if any(memory.valid_from > now for memory in active[slot])]
    outgoing = slots.by_slot(m for m in slots.superseded_in(waiting) if windows.end_of(m) > now)
    contested: list[_Subject] = []
    # These agree with what is active. One that an earlier run put into history must not come back beside it.
    agreeing: dict[_Subject, list[Entry]] = {}
    for slot, group in groups.items():
        for subject in _subjects(slot, group, active[slot], outgoing[slot]):
            if subject.is_contested:
                contested.append(subject)
                continue
            other = [e for e in subject.entries if _states_another_period(e.memory, subject.active, now)]
            if other:
                agreeing[subject] = other
    with_history = [s for s in contested if len(s.entries) > 1 or reaches_into_history(s.ops, s.active, now)]
    history = slots.by_slot(slots.superseded_in({subject.slot for subject in (*with_history, *agreeing)}))
    for subject, group in agreeing.items():
        past = past_versions([entry.memory for entry in group], history[subject.slot])
        for entry in group:
            if entry.memory in past:
                entry.repeats(past[entry.memory])
    earlier: dict[bytes | None, BySubject] = defaultdict(lambda: defaultdict(list))
    for slot, versions in history.items():
        for version in versions:
            earlier[slot][subject_of(version.context)].append(version)
    return [memory for subject in contested for memory in _line_up(journal, subject, earlier[subject.slot])]


def _line_up(journal: Journal, subject: _Subject, history: BySubject) -> list[Memory]:
    first, *later = subject.entries
    outcome = consolidate(journal, subject.ops, subject.active, subject.own(history) if history else [])
    first.stored = outcome.memory
    first.result.deduped = not outcome.is_new
    first.result.superseded_path = outcome.superseded.path if outcome.superseded else None
    for entry in later:
        entry.stored, entry.result.consolidated_into = outcome.memory, first.result.index
    return outcome.created


def _states_another_period(memory: Memory, active: list[Memory], now: datetime) -> bool:
    states_period = memory.dated or memory.valid_until is not None
    return (
        states_period and bool(active) and not any(windows.stands_for(each, memory, now) for each in active)
    )
