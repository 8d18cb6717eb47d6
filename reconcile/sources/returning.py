"""A removed line can return twice: by hand or by git, and then by the undo of the answer that removed it."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import F

from memories.journal.record import recording
from memories.models import Change, Memory, UndoEntry
from memories.rules.vocabulary import Cause, Status
from memories.write import retiring
from reconcile.models import Hunk
from reconcile.sources.pending import written_again

REASON = "Its line was written again, and has a newer memory."


def fold_into_lines_written_again(undone: Collection[UUID], actor: str) -> list[str]:
    """Or the restored memory would outlive its line, and be written back. Returns a note on each."""
    restored = UndoEntry.objects.filter(change__any=undone, undone=True).values("row")
    removals = Hunk.objects.filter(
        undone_by=None,
        retired__in=restored,
        placement__memory=F("retired"),
        placement__memory__status=Status.ACTIVE,
        placement__stands=False,
    )
    hunks = removals.select_related("placement", "document")
    lines = {hunk: written_again(hunk) for hunk in hunks}
    again = {
        hunk: line for hunk, line in lines.items() if line and line.memory_id not in (None, hunk.retired)
    }
    if not again:
        return []
    with recording(Change.Kind.ARCHIVE, {line.workspace for line in again.values()}, actor) as journal:
        ids = [hunk.retired for hunk in again] + [line.memory_id for line in again.values()]
        memories = Memory.objects.in_bulk(ids)
        for hunk, line in again.items():
            earlier, newer = memories[hunk.retired], memories[line.memory_id]
            if earlier.is_active:
                retiring.supersede(journal.step(), earlier, newer, Cause.DUPLICATE, REASON)
        Hunk.objects.filter(id__any=[hunk.id for hunk in again]).update(undone_by=journal.change.id)
        journal.change.summary = {"archived": len(journal.steps)}
    return [
        f"{hunk.document.path}:{line.line} was written again since, so the restored memory is folded into that one."
        for hunk, line in again.items()
    ]
