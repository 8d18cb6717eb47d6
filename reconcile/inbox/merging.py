"""Which side's place a merged text takes."""

from collections.abc import Sequence

from memories.importers.markdown.phrasing import prohibits
from memories.rules.context import SCOPE_PREFIX
from reconcile.inbox.listing import SideView


def place_of_merge(newest_first: Sequence[SideView]) -> SideView:
    """The newest, unless "Never" would reverse the text there, or a scope narrow it, and another side has neither."""
    return min(newest_first, key=lambda side: (_is_prohibited(side), _scope_length(side)))


def _is_prohibited(side: SideView) -> bool:
    # A note that is stored whole has such a heading before each sentence.
    lead_ins = side.quote.split(": ")[:-1]
    return any(map(prohibits, [*side.context, *lead_ins[:1]]))


def _scope_length(side: SideView) -> int:
    """Of two scopes that overlap, the one with the longer path is the narrower."""
    return sum(len(label) for label in side.context if label.startswith(SCOPE_PREFIX))
