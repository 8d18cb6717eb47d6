"""Which side's place a merged text takes."""

from collections.abc import Sequence

from memories.importers.markdown.phrasing import prohibits
from memories.rules import globs
from memories.rules.subjects import subject_of
from reconcile.inbox.listing import SideView


def place_of_merge(newest_first: Sequence[SideView]) -> SideView:
    """The newest, unless "Never" would reverse the text there, or a scope narrow it, and another side has neither."""
    allowed = [side for side in newest_first if not _is_prohibited(side)] or newest_first
    place = allowed[0]
    for side in allowed[1:]:
        if _is_wider(side, place):
            place = side
    return place


def _is_prohibited(side: SideView) -> bool:
    # A note that is stored whole has such a heading before each sentence.
    lead_ins = side.quote.split(": ")[:-1]
    return any(map(prohibits, [*side.context, *lead_ins[:1]]))


def _is_wider(side: SideView, other: SideView) -> bool:
    ours, theirs = subject_of(side.context).scope, subject_of(other.context).scope
    return ours != theirs and globs.covers(ours, theirs) and not globs.covers(theirs, ours)
