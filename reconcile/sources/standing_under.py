"""Taking out a parent bullet, heading or lead-in must not change what the lines under it say."""

from itertools import pairwise

from memories.importers.markdown.phrasing import prohibits
from reconcile.sources.rewriting import CannotRewrite, lines_of, marker_alone
from reconcile.sources.survey import records_by_line

GOVERNS = "the lines under it would say something else without it; edit it by hand"


class Outline:
    """The statements of a file with their contexts, as it is now."""

    def __init__(self, name: str, lines: list[str]) -> None:
        self._name, self._lines = name, lines
        self._contexts = _contexts(name, lines)
        starts = sorted(self._contexts)
        self._next = dict(pairwise(starts))
        self._previous = {after: before for before, after in self._next.items()}

    def in_place_of(self, start: int, end: int, going: set[int], left: str) -> str:
        """What has to stay of the statement on these lines. `going` has the first line of each that is removed.

        `left` is what stays in any case, such as a comment.
        """
        under = [line for line in self._under(start) or self._shielded(start) if line not in going]
        if not under:
            return left
        for after in [left] if left else ["", marker_alone("".join(self._lines[start:end]))]:
            kept = lines_of(after)
            now = _contexts(self._name, [*self._lines[:start], *kept, *self._lines[end:]])
            shift = len(kept) - (end - start)
            if all(_means_the_same(self._contexts[line], now.get(line + shift)) for line in under):
                return after
        raise CannotRewrite(GOVERNS)

    def _under(self, start: int) -> list[int]:
        """The statements after it that have its labels and more."""
        own = self._contexts.get(start, [])
        under: list[int] = []
        line = self._next.get(start)
        while line and len(self._contexts[line]) > len(own) and self._contexts[line][: len(own)] == own:
            under.append(line)
            line = self._next.get(line)
        return under

    def _shielded(self, start: int) -> list[int]:
        """The next statement, if this one may be what ends a prohibition before it."""
        before, after = self._previous.get(start), self._next.get(start)
        if before is None or after is None:
            return []
        ended = set(self._contexts[before]) - set(self._contexts[after])
        return [after] if any(map(prohibits, ended)) else []


def _contexts(name: str, lines: list[str]) -> dict[int, list[str]]:
    records = records_by_line(name, "".join(lines).encode())
    return {line: record.fields.get("context", []) for line, record in records.items()}


def _means_the_same(before: list[str], after: list[str] | None) -> bool:
    """It may lose the label that went, but not a prohibition, and it may gain none."""
    if after is None or not set(after) <= set(before):
        return False
    return not any(prohibits(label) for label in before if label not in after)
