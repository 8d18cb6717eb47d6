"""Validity windows: from `valid_from` up to but excluding `valid_until`. One may be empty, never inverted."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Protocol, TypeVar

FOREVER = datetime.max.replace(tzinfo=UTC)


class Window(Protocol):
    @property
    def valid_from(self) -> datetime: ...

    @property
    def valid_until(self) -> datetime | None: ...


W = TypeVar("W", bound=Window)


def end_of(window: Window) -> datetime:
    return window.valid_until or FOREVER


def is_empty(window: Window) -> bool:
    return window.valid_from == window.valid_until


def closed_at(window: Window, moment: datetime) -> datetime:
    """The end of a window that closes at `moment`, unless it already ends earlier."""
    return max(window.valid_from, min(end_of(window), moment))


def overlap(a: Window, b: Window) -> bool:
    return max(a.valid_from, b.valid_from) < min(end_of(a), end_of(b))


def stands_for(kept: Window, copy: Window, now: datetime) -> bool:
    """Whether a copy of the same text can be dropped: `kept` is true at the last time that it speaks of."""
    if copy.valid_until is not None:
        begun = kept.valid_from < copy.valid_until or kept.valid_from <= copy.valid_from
        return begun and end_of(kept) >= copy.valid_until
    return kept.valid_from <= max(copy.valid_from, now) < end_of(kept)


def overlapping_groups(windows: Iterable[W]) -> list[list[W]]:
    """Windows that share an instant, directly or through others."""
    groups: list[list[W]] = []
    reach = FOREVER
    for window in sorted((w for w in windows if not is_empty(w)), key=lambda w: w.valid_from):
        if groups and window.valid_from < reach:
            groups[-1].append(window)
            reach = max(reach, end_of(window))
        else:
            groups.append([window])
            reach = end_of(window)
    return groups
