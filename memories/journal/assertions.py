"""What a repeat adds to a stored memory, and how that is taken off again.

A repeat leaves the memory's `last_change` alone, so it never stands in the way of undoing another change.
Each assertion instead remembers what it displaced, and those in force are laid over the memory anew.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from memories import signals
from memories.db import bulk
from memories.journal import derived_rows
from memories.models import Assertion, Memory, State, UndoEntry

LABELS = ("tags", "entities")
COLUMNS = (*LABELS, "metadata", "asserted_at", "valid_from", "valid_until", "dated")


def overlay_of(memory: Memory) -> State:
    """The columns that assertions can change."""
    return {column: getattr(memory, column) for column in COLUMNS}


def lay_over(state: State, assertion: Assertion, *, moves_start: bool = True) -> None:
    displaced: dict[str, Any] = {}
    for column in LABELS:
        if new := [label for label in assertion.stated.get(column, ()) if label not in state[column]]:
            displaced[column], state[column] = new, [*state[column], *new]
    held, is_latest = state["metadata"], assertion.asserted_at >= state["asserted_at"]
    given = assertion.stated.get("metadata", {})
    if keys := [key for key in given if key not in held or (is_latest and held[key] != given[key])]:
        # For each key, its former value in a list, which is empty if it had none.
        displaced["metadata"] = {key: [held[key]] if key in held else [] for key in keys}
        state["metadata"] = held | {key: given[key] for key in keys}
    if is_latest:
        displaced["asserted_at"] = state["asserted_at"].isoformat()
        state["asserted_at"] = assertion.asserted_at
    if not moves_start and "valid_from" in assertion.displaced:
        displaced |= {"valid_from": assertion.displaced["valid_from"], "dated": state["dated"]}
        state["dated"] = True
    elif moves_start and assertion.start and assertion.start < state["valid_from"]:
        displaced |= {"valid_from": state["valid_from"].isoformat(), "dated": state["dated"]}
        _move_start(state, assertion.start)
        state["dated"] = True
    assertion.displaced = displaced


def _peel_off(state: State, assertion: Assertion) -> None:
    displaced = assertion.displaced
    for column in LABELS:
        state[column] = [label for label in state[column] if label not in displaced.get(column, ())]
    state["metadata"] = metadata = dict(state["metadata"])
    for key, former in displaced.get("metadata", {}).items():
        if key in metadata and metadata[key] == assertion.stated["metadata"][key]:
            if former:
                metadata[key] = former[0]
            else:
                del metadata[key]
    if "asserted_at" in displaced and state["asserted_at"] == assertion.asserted_at:
        state["asserted_at"] = datetime.fromisoformat(displaced["asserted_at"])
    if "valid_from" in displaced:
        state["dated"] = displaced["dated"]
        if state["valid_from"] == assertion.start:
            _move_start(state, datetime.fromisoformat(displaced["valid_from"]))


def _move_start(state: State, start: datetime) -> None:
    """An empty window stays empty, and none is inverted."""
    if end := state["valid_until"]:
        state["valid_until"] = start if end == state["valid_from"] else max(end, start)
    state["valid_from"] = start


def _replay(state: State, laid: list[Assertion]) -> None:
    """Take all of `laid` off, and put back those that are still in force."""
    for assertion in reversed(laid):
        _peel_off(state, assertion)
    # If the start is not the one that they found, an answer has cut the window since, and the cut stands.
    found = next((each.displaced["valid_from"] for each in laid if "valid_from" in each.displaced), None)
    is_uncut = found is not None and datetime.fromisoformat(found) == state["valid_from"]
    for assertion in laid:
        if assertion.in_force:
            lay_over(state, assertion, moves_start=is_uncut)
        else:
            assertion.displaced = {}


def settle(memory_ids: Collection[UUID]) -> None:
    """Bring memories in line with their assertions, after some were withdrawn or an undo rewrote the memories."""
    if not memory_ids:
        return
    laid: dict[UUID, list[Assertion]] = defaultdict(list)
    relevant = Assertion.objects.filter(memory__any=memory_ids).exclude(in_force=False, displaced={})
    for assertion in relevant.order_by("id"):
        laid[assertion.memory_id].append(assertion)
    if not laid:
        return
    _forget_in_later_steps([each for group in laid.values() for each in group if not each.in_force])
    befores = {row["id"]: row for row in Memory.objects.filter(id__any=laid.keys()).values("id", *COLUMNS)}
    afters = {memory_id: dict(before) for memory_id, before in befores.items()}
    for memory_id, after in afters.items():
        _replay(after, laid[memory_id])
    bulk.update(Assertion, [{"id": a.id, "displaced": a.displaced} for group in laid.values() for a in group])
    save(befores, afters)


def save(befores: dict[UUID, State], afters: dict[UUID, State]) -> None:
    changed = [memory_id for memory_id, after in afters.items() if after != befores[memory_id]]
    bulk.update(Memory, [afters[each] | {"id": each} for each in changed])
    derived_rows.relink([each for each in changed if derived_rows.labels_differ(befores[each], afters[each])])
    if moved := [each for each in changed if befores[each]["valid_from"] != afters[each]["valid_from"]]:
        signals.rows_changed.send(Memory, ids=moved)


def _forget_in_later_steps(withdrawn: list[Assertion]) -> None:
    """A later step saved the memory with their additions, and undoing it must not bring those back."""
    by_memory: dict[UUID, list[Assertion]] = defaultdict(list)
    for assertion in withdrawn:
        if assertion.displaced.keys() - {"asserted_at"}:
            by_memory[assertion.memory_id].append(assertion)
    if not by_memory:
        return
    later = UndoEntry.objects.filter(step__gt=min(each.id for each in withdrawn), undone=False)
    patched = []
    for entry in later.filter(row__any=by_memory.keys()):
        if not entry.before:
            continue
        times = {name: _moment(entry.before[name]) for name in ("valid_from", "valid_until")}
        saved = {"metadata": {}, "asserted_at": None} | entry.before | times
        for assertion in reversed(by_memory[entry.row]):
            if assertion.id < entry.step:
                _peel_off(saved, assertion)
        patched.append({"id": entry.id, "before": {name: saved[name] for name in entry.before}})
    bulk.update(UndoEntry, patched)


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def forget_copies(memory_ids: Collection[UUID]) -> None:
    """Before memories are erased: what they gave to the memories that they were folded into goes too."""
    given = Assertion.objects.filter(copy__any=memory_ids)
    keepers = set(given.values_list("memory", flat=True))
    given.update(in_force=False)
    settle(keepers)
