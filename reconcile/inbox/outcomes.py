"""What becomes of the sides of an item when one is kept, or they are folded or merged."""

from collections.abc import Sequence
from datetime import datetime

from memories.journal.record import Step
from memories.models import Memory
from memories.read.history import earlier_versions
from memories.rules.prose import excerpts
from memories.rules.times import windows
from memories.rules.vocabulary import Cause
from memories.write import editing, repeats, retiring
from memories.write.displacing import Quotes, give_way, interrupt, sentence_at_issue
from reconcile.inbox import listing
from reconcile.inbox.fates import Fate, fates_if_kept
from reconcile.inbox.merging import place_of_merge
from reconcile.models import Side

DECIDED, MERGED = "Decided in the inbox.", "Merged in the inbox."


class Outcome:
    """One answer's changes. Sides are given oldest first."""

    def __init__(self, step: Step, whole: bool) -> None:
        self.step, self.whole = step, whole
        self.created: list[Memory] = []
        # Sides that lost for a period only, and hold again after it.
        self.resumed: list[Side] = []

    def keep(self, kept: Side, sides: Sequence[Side]) -> None:
        winner, start, now = kept.memory, kept.memory.valid_from, self.step.journal.now
        views = listing.side_views(sides)
        fates = dict(zip(sides, fates_if_kept(views, sides.index(kept), now, self.whole), strict=True))
        self.fold(kept, [side for side in sides if fates[side] == Fate.FOLDED])
        for side in sorted(sides, key=lambda side: side.memory.valid_from):
            if fates[side] == Fate.RESUMES:
                self._interrupt(side, winner, windows.end_of(winner))
                self.resumed.append(side)
            elif fates[side] == Fate.HISTORY:
                self._make_history(side, kept)
            elif fates[side] == Fate.REJECTED:
                self.created += give_way(
                    self.step, side.memory, winner, self._quotes(side), Cause.REJECTED, DECIDED
                )
        overtaken = [
            side.memory for side in sides if fates[side] == Fate.HISTORY and start < side.memory.valid_from
        ]
        if overtaken and winner.valid_from == start and winner.valid_until is None:
            # A correction can change the subject, and the winner says nothing about the one before.
            slots = {memory.slot for memory in overtaken}
            earlier = earlier_versions([memory.id for memory in overtaken])
            retiring.end_earlier_versions(self.step, [each for each in earlier if each.slot in slots], winner)
        if self.resumed and windows.end_of(winner) <= now:
            # Its time is over, so it takes its place in the history of what came back.
            first = min((side.memory for side in self.resumed), key=lambda memory: memory.valid_from)
            retiring.supersede(self.step, winner, first, reason=DECIDED)

    def _make_history(self, side: Side, kept: Side) -> None:
        """A loser that is over, or after which the winner was said again, held for a time in the winner's place."""
        loser, winner = side.memory, kept.memory
        held_until = windows.end_of(loser)
        if winner.created_at <= loser.created_at < winner.asserted_at:
            held_until = min(held_until, winner.asserted_at)
        is_over = held_until <= self.step.journal.now and held_until < windows.end_of(winner)
        if is_over and winner.valid_from <= loser.valid_from < held_until:
            self._interrupt(kept, loser, held_until)
        self.created += give_way(self.step, loser, winner, self._quotes(side), reason=DECIDED)

    def _interrupt(self, side: Side, interlude: Memory, until: datetime) -> None:
        # Even with `whole`, a side that holds again is not retired.
        quotes = [sentence_at_issue(side.memory, side.quote)]
        self.created += interrupt(self.step, side.memory, interlude, until, quotes, DECIDED)

    def fold(self, kept: Side, sides: Sequence[Side]) -> None:
        for side in (side for side in sides if side is not kept):
            self.created += give_way(
                self.step, side.memory, kept.memory, self._quotes(side), Cause.RESTATEMENT, DECIDED
            )
            repeats.absorb(self.step, kept.memory, side.memory)

    def merge(self, content: str, sides: Sequence[Side]) -> Memory:
        """The content takes the place of one side's sentence. The other sides lose theirs."""
        place = place_of_merge(listing.side_views(sides[::-1]))
        own = next(side for side in sides if side.memory_id == place.id)
        others = [side for side in sides if side is not own]
        text = content if self.whole else merged_text(own, content)
        merged = editing.merged([side.memory for side in (*others, own)], text, self.step.journal.now)
        editing.replace(self.step, own.memory, merged, MERGED)
        self.created.append(merged)
        for side in others:
            self.created += give_way(self.step, side.memory, merged, self._quotes(side), reason=MERGED)
        return merged

    def _quotes(self, side: Side) -> Quotes:
        return None if self.whole else [sentence_at_issue(side.memory, side.quote)]


def merged_text(side: Side, content: str) -> str:
    body, quote = side.memory.body, sentence_at_issue(side.memory, side.quote)
    rest = excerpts.removed(body, excerpts.located(body, quote))
    # A writer who repeats the other sentences has put them where they should be.
    if (unsaid := excerpts.not_in(rest, content)) != rest or not rest:
        return f"{content}\n\n{unsaid}".strip()
    return excerpts.replaced(body, quote, content)
