"""What keeping one side means for each of the others. A page announces it, and the answer carries it out."""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from memories.rules.subjects import are_apart
from memories.rules.times.windows import FOREVER


class Fate(Enum):
    FOLDED = auto()
    HISTORY = auto()
    # It gives way only while the kept side holds.
    RESUMES = auto()
    REJECTED = auto()


class Contender(Protocol):
    """`value_group` is the same for sides that agree."""

    @property
    def value_group(self) -> int: ...
    @property
    def context(self) -> Sequence[str]: ...
    @property
    def valid_from(self) -> datetime: ...
    @property
    def valid_until(self) -> datetime | None: ...


def fates_if_kept(
    sides: Sequence[Contender], kept: int, now: datetime, whole: bool = False
) -> list[Fate | None]:
    """For each side, given oldest first. None means that it stays as it is."""
    winner = sides[kept]
    winner_end = winner.valid_until or FOREVER

    def fate(side: Contender, is_older: bool) -> Fate | None:
        # Among many, a side can be about another subject than the kept one. Of two, the choice was between them.
        if len(sides) > 2 and are_apart(side.context, winner.context):
            return None
        end = side.valid_until or FOREVER
        outlasts = end > winner_end and not whole
        if side.value_group == winner.value_group:
            return None if outlasts or side is winner else Fate.FOLDED
        if outlasts and (is_older or winner_end <= max(now, side.valid_from)):
            return Fate.RESUMES
        was_true = is_older or side.valid_from < winner.valid_from or (end <= now and end < winner_end)
        return Fate.HISTORY if was_true else Fate.REJECTED

    return [fate(side, at < kept) for at, side in enumerate(sides)]
