"""Last-wins: the ops and stored memories of one slot become one line of versions."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from memories.journal.record import Journal
from memories.models import Memory
from memories.rules.times import windows
from memories.write import retiring
from memories.write.batch import interludes
from memories.write.displacing import give_way, sentence_at_issue


@dataclass
class Consolidated:
    """`memory` is the one that the ops' results name; it was stored before unless `is_new`."""

    memory: Memory
    is_new: bool
    created: list[Memory]
    superseded: Memory | None


def _in_order(memories: list[Memory], placed: set[Memory]) -> list[Memory]:
    """Arrival order, except that among neighbours that state a start, the later date comes later."""
    line: list[Memory] = []
    for has_date, run in groupby(memories, key=lambda memory: memory.dated or memory in placed):
        members = list(run)
        line += sorted(members, key=lambda memory: memory.valid_from) if has_date else members
    return line


def _version(memory: Memory) -> tuple[object, ...]:
    return memory.text_key, memory.valid_from if memory.dated else None


def reaches_into_history(ops: list[Memory], active: list[Memory], now: datetime) -> bool:
    """A dated op can land between past versions, and what a future value superseded still holds today."""
    return any(op.dated for op in ops) or any(memory.valid_from > now for memory in active)


def consolidate(
    journal: Journal, ops: list[Memory], active: list[Memory], history: list[Memory]
) -> Consolidated:
    """`history` is the slot's superseded memories, needed only for several ops or if they reach into it."""
    past = [memory for memory in history if not windows.is_empty(memory)]
    line = _in_order([*past, *active, *ops], placed=set(past))
    brief = interludes.among(line).difference(past)
    if not brief:
        return _line_up(journal, ops, active, history)
    stored = interludes.stored_already([op for op in ops if op in brief], [*history, *active])
    lasting_ops = [op for op in ops if op not in brief]
    lasting = [memory for memory in active if memory not in brief]
    outcome = Consolidated(ops[-1], True, [], None)
    is_rerun = len(stored) + len(lasting_ops) == len(ops)
    if is_rerun and (same := _as_stored(lasting_ops, lasting, history, list(stored))):
        outcome = Consolidated(same, False, [], None)
    elif lasting_ops:
        outcome = _line_up(journal, lasting_ops, lasting, history)
    present = {*past, *active, *outcome.created, *brief} - stored.keys()
    outcome.created += interludes.lay_over(
        journal, [each for each in line if each in present], brief, set(ops)
    )
    written = [stored.get(op, op) if op in brief else outcome.memory for op in ops]
    outcome.memory = _reported(written)
    outcome.is_new = outcome.memory in outcome.created
    return outcome


def _reported(written: list[Memory]) -> Memory:
    """The last that is active, if any is: an interlude that is over has handed back to another value."""
    return next((memory for memory in reversed(written) if memory.is_active), written[-1])


def _as_stored(
    ops: list[Memory], active: list[Memory], history: list[Memory], brief: list[Memory]
) -> Memory | None:
    """On a second run, the memory that holds the last op's value, though an interlude has moved its start."""
    known = {_version(memory): memory for memory in (*history, *active)}
    # A value that was interrupted from its very start has no version that starts then.
    ends = {each.valid_until for each in brief}
    resumed = [memory for memory in (*history, *active) if memory.valid_from in ends]
    known |= {(memory.text_key, each.valid_from): memory for memory in resumed for each in brief}
    if not ops or _unheard(ops, known):
        return None
    last = _in_order(ops, set())[-1]
    return next((memory for memory in active if memory.text_key == last.text_key), None)


def _line_up(
    journal: Journal, ops: list[Memory], active: list[Memory], history: list[Memory]
) -> Consolidated:
    known = {_version(memory): memory for memory in (*history, *active)}
    past = []
    if active and reaches_into_history(ops, active, journal.now):
        past = [memory for memory in history if not windows.is_empty(memory)]
    line = _in_order([*past, *active, *ops], placed=set(past))
    incoming = set(ops)
    while line[-1] not in incoming and not line[-1].is_active:
        line.pop()
    last = line[-1]
    unheard = _unheard(ops, known)

    if last in incoming and _restates(last, active, unheard, journal):
        # The batch ends on the active value, so that memory stays. The batch's other values become its history.
        keep = {op for op in unheard if op.text_key != last.text_key}
        line = [memory for memory in line if memory is not active[0]] + active
    else:
        keep = {op for op in ops if op is last or (last in incoming and not op.dated)}.union(unheard)
    line = _without_repeats([memory for memory in line if memory not in incoming or memory in keep], incoming)

    created = [memory for memory in line if memory in incoming]
    superseded, remainders = _chain(journal, line, incoming) if created else (None, [])
    if last in incoming:
        return Consolidated(line[-1], line[-1] in incoming, created + remainders, superseded)
    if created:
        return Consolidated(created[-1], True, created + remainders, superseded)
    stored = [known[version] for version in map(_version, ops) if version in known]
    return Consolidated(_reported(stored), False, [], None)


def past_versions(ops: list[Memory], history: list[Memory]) -> dict[Memory, Memory]:
    """The ops that state a window which a superseded memory of their text was written with, and those memories."""
    found: dict[Memory, Memory] = {}
    for dated in (True, False):
        found |= interludes.stored_already(
            [op for op in ops if op.dated == dated], [memory for memory in history if memory.dated == dated]
        )
    return found


def _unheard(ops: list[Memory], known: dict[tuple[object, ...], Memory]) -> list[Memory]:
    """The ops that are new to the slot. A repeat of the op before it is not, if that op was stored earlier."""
    unheard = []
    before: Memory | None = None
    stored: Memory | None = None
    heard = {known[version].id for version in map(_version, ops) if version in known}
    for op in _in_order(ops, set()):
        is_repeat = before is not None and _repeats(before, op)
        is_covered = stored is not None and (
            not op.dated or op.valid_from <= windows.end_of(stored) or stored.superseded_by_id in heard
        )
        stored = known.get(_version(op)) or (stored if is_repeat and is_covered else None)
        if stored is None:
            unheard.append(op)
        before = op
    return unheard


def _repeats(before: Memory, op: Memory) -> bool:
    same = (before.text_key, before.valid_until) == (op.text_key, op.valid_until)
    return same and before.valid_from <= op.valid_from


def _restates(last: Memory, active: list[Memory], unheard: list[Memory], journal: Journal) -> bool:
    """Whether the winning op repeats the slot's only value, with no dated change in between."""
    return (
        len(active) == 1
        and active[0].text_key == last.text_key
        and windows.stands_for(active[0], last, journal.now)
        and not any(
            op.dated and op.valid_from >= active[0].valid_from
            for op in unheard
            if op.text_key != last.text_key
        )
    )


def _without_repeats(line: list[Memory], incoming: set[Memory]) -> list[Memory]:
    """An op that only repeats the op before it adds its labels, not a version."""
    kept: list[Memory] = []
    repeats: dict[Memory, list[Memory]] = defaultdict(list)
    for memory in line:
        before = kept[-1] if kept else None
        if before and {before, memory} <= incoming and _repeats(before, memory):
            repeats[before].append(memory)
        else:
            kept.append(memory)
    for memory, copies in repeats.items():
        labels = retiring.merged_labels(memory, copies)
        memory.tags, memory.entities, memory.metadata = labels["tags"], labels["entities"], labels["metadata"]
    return kept


def _chain(journal: Journal, line: list[Memory], incoming: set[Memory]) -> tuple[Memory | None, list[Memory]]:
    """Supersede along the line, from its end. Returns the newest stored loser, and what remains of all losers."""
    step = journal.step()
    remainders: list[Memory] = []
    displaced: list[Memory] = []
    follower: Memory | None = None
    next_op: Memory | None = None
    for memory in reversed(line):
        if memory in incoming:
            step.create(memory)
            if follower:
                remainders += give_way(step, memory, follower, [sentence_at_issue(memory)])
            # An op with an empty window was never current, so the version before it is ended by the next op.
            if not (follower and windows.is_empty(memory)):
                follower = next_op = memory
            continue
        if next_op and (memory.is_active or windows.end_of(memory) > next_op.valid_from):
            if memory.is_active:
                displaced.append(memory)
            remainders += give_way(step, memory, next_op, [sentence_at_issue(memory)])
        if follower is None or not windows.is_empty(memory):
            follower = memory
    return max(displaced, key=lambda memory: memory.arrival, default=None), remainders
