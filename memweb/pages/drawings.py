"""The geometry of the two drawings, as percentages: the inbox's chart and a memory's timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memories.models import Memory

# The part of a timeline past its last date, into which open windows run.
OPEN_END = 8


def stepped_line(values: Sequence[int], top: int) -> str:
    """The points of an SVG polyline in a box of 100 by 100."""
    width = 100 / len(values)
    return " ".join(
        f"{edge * width:.2f},{100 - 100 * value / top:.2f}"
        for step, value in enumerate(values)
        for edge in (step, step + 1)
    )


@dataclass
class Bar:
    memory: Memory
    left: float
    width: float

    @property
    def is_empty(self) -> bool:
        return self.memory.valid_until == self.memory.valid_from


@dataclass
class Timeline:
    start: datetime
    end: datetime
    now: float
    bars: list[Bar]


def timeline(versions: Sequence[Memory], now: datetime) -> Timeline:
    moments = [
        now,
        *(moment for each in versions for moment in (each.valid_from, each.valid_until) if moment),
    ]
    start, end = min(moments), max(moments)

    def place(moment: datetime | None) -> float:
        return (moment - start) / ((end - start) or timedelta(1)) * (100 - OPEN_END) if moment else 100

    # A short window is widened until it can be seen.
    bars = [
        Bar(each, place(each.valid_from), max(place(each.valid_until) - place(each.valid_from), 0.8))
        for each in versions
    ]
    return Timeline(start, end, place(now), bars)
