"""Grouping the versions of each memory, given who superseded whom."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Version = TypeVar("Version", bound=Hashable)


def chains(
    versions: Iterable[Version], successor_of: Callable[[Version], Version | None]
) -> tuple[list[list[Version]], list[Version]]:
    """The groups of versions that lead to the same last one, and the versions whose link closes a loop."""
    groups: list[list[Version]] = []
    loops: list[Version] = []
    group_of: dict[Version, list[Version]] = {}
    for start in versions:
        trail: dict[Version, None] = {}
        version: Version | None = start
        while version is not None and version not in group_of and version not in trail:
            trail[version] = None
            version = successor_of(version)
        if version is not None and version in group_of:
            group = group_of[version]
        else:
            groups.append(group := [])
            if version is not None:
                loops.append(next(reversed(trail)))
        group.extend(trail)
        group_of.update(dict.fromkeys(trail, group))
    return groups, loops
