"""One sentence gives way to another. The rest of its memory stays, and so do the periods in which it held.

`quotes` are the sentences that a memory loses; None means all of it. Each function returns the memories that
it created, which still need paths.
"""

from collections.abc import Sequence
from copy import copy
from datetime import datetime

from memories.ids import id_after, new_id
from memories.journal.record import Step
from memories.models import Memory
from memories.rules.frames import frame_of
from memories.rules.prose import excerpts
from memories.rules.prose.sentences import sentences_of
from memories.rules.times import windows
from memories.rules.vocabulary import Cause, Status
from memories.rules.words.names import names_in
from memories.write import retiring

Quotes = Sequence[str] | None
_PERSONS = ("he ", "she ", "they ", "his ", "her ", "their ")


def sentence_at_issue(memory: Memory, quote: str = "") -> str:
    """Without a quote it is the claim or, if that runs over several lines, the line with its frame."""
    if quote or not memory.frame or "\n" not in memory.body:
        return quote or memory.claim
    lines = (line for line in sentences_of(memory.body) if line in memory.claim)
    framed = (line for line in lines if (frame := frame_of(line)) and memory.frame.key.endswith(frame.key))
    return next(framed, memory.claim)


def remains(memory: Memory, quotes: Quotes, winner: Memory) -> str:
    """The text of the memory's next version. It needs none if the winner says all of that too."""
    rest = "" if quotes is None else excerpts.without(memory.body, quotes)
    # A line of a file stays in that file, whatever another file says.
    is_covered = (
        not memory.origin and memory.context == winner.context and not excerpts.not_in(rest, winner.body)
    )
    return "" if is_covered else rest


def version_of(memory: Memory, body: str) -> Memory:
    """An unsaved memory with another text, and all else as `memory` has it."""
    columns = {field.attname: copy(getattr(memory, field.attname)) for field in Memory._meta.concrete_fields}
    version = Memory(**columns | {"id": new_id(), "path": "", "continues_id": None})
    if body != memory.body:
        version.reword(body)
        version.article_html = ""
    return version


def give_way(
    step: Step,
    loser: Memory,
    winner: Memory,
    quotes: Quotes,
    cause: Cause = Cause.SUPERSEDED,
    reason: str = "",
) -> list[Memory]:
    """The loser ends where the winner starts. Its other sentences go on, for the whole of its window."""
    created = []
    if (rest := remains(loser, quotes, winner)) and _would_lose_the_rest(step, loser, winner):
        created.append(step.create(_remainder(loser, rest)))
    retiring.supersede(step, loser, winner, cause, reason)
    return created


def _would_lose_the_rest(step: Step, loser: Memory, winner: Memory) -> bool:
    end, journal = windows.end_of(loser), step.journal
    if loser.is_active:
        return end > min(winner.valid_from, journal.now)
    # One that a future value superseded still holds. Its other sentences may have been carried on then.
    return (
        end > journal.now
        and not any(memory.continues_id == loser.id for memory in journal.created[Memory].values())
        and not Memory.objects.kept()
        .filter(continues=loser)
        .exclude(id__any=[loser.superseded_by_id])
        .exists()
    )


def _remainder(memory: Memory, text: str) -> Memory:
    remainder = version_of(memory, text)
    remainder.id, remainder.continues_id = id_after(memory.id), memory.id
    remainder.status, remainder.cause, remainder.reason = Status.ACTIVE, "", ""
    remainder.retired_at = remainder.superseded_by_id = None
    if text.lower().startswith(_PERSONS):
        # Only the lost sentence said who that is.
        remainder.entities = list(dict.fromkeys([*memory.entities, *names_in(memory.claim)[:1]]))
    return remainder


def interrupt(
    step: Step, memory: Memory, interlude: Memory, until: datetime, quotes: Quotes, reason: str = ""
) -> list[Memory]:
    """The memory holds before the interlude and again from `until`. It keeps its id for the later period."""
    if memory.valid_from >= until:
        return []

    def past(body: str, start: datetime) -> Memory:
        period = step.create(version_of(memory, body))
        period.origin, period.valid_from = "", start
        return period

    created = []
    if memory.valid_from < interlude.valid_from:
        created.append(before := past(memory.body, memory.valid_from))
        retiring.supersede(step, before, interlude, reason=reason)
    rest, start = remains(memory, quotes, interlude), max(memory.valid_from, interlude.valid_from)
    step.update(memory, valid_from=until)
    if rest:
        created.append(meanwhile := past(rest, start))
        retiring.supersede(step, meanwhile, memory, reason=reason)
    return created
