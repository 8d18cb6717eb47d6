"""Before memories had a context, a line was folded into the same words under any other heading."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePath
from uuid import UUID

from memories.journal.record import Step
from memories.models import Memory
from memories.rules.text import normalised
from memories.rules.vocabulary import FOLDS

RESTORED = "Its line was imported again, under its own heading."


def copies_of(lines: Sequence[Memory], excluding: Collection[UUID]) -> dict[Memory, Memory]:
    """For each of these new lines that has one, the folded memory that it was imported as before."""
    if not lines:
        return {}
    folded = Memory.objects.filter(cause__in=FOLDS, superseded_by__isnull=False, structure={})
    folded = folded.filter(workspace__any={line.workspace for line in lines})
    waiting: dict[tuple[str, ...], list[Memory]] = defaultdict(list)
    for copy in folded.exclude(origin="").exclude(reason=RESTORED).order_by("id"):
        if copy.id not in excluding:
            waiting[_key(copy)].append(copy)
    found = {}
    for line in lines if waiting else ():
        copies = waiting[_key(line)]
        if fitting := [copy for copy in copies if normalised(copy.body).endswith(normalised(line.body))]:
            found[line] = fitting[0]
            copies.remove(fitting[0])
    return found


def _key(memory: Memory) -> tuple[str, ...]:
    """A source was then the path as it was typed, and a lead-in opened the text."""
    file_name = PurePath(memory.source.rpartition(":")[0]).name
    return memory.workspace, file_name, normalised(memory.body).rpartition(": ")[2]


def hand_over(step: Step, copy: Memory, line: Memory) -> None:
    """As a copy of its own line it hides nothing, so a question about its fold closes."""
    step.update(copy, superseded_by_id=line.id, reason=RESTORED)
