"""Changing the cells of a table row, whose text names each column: "Job: backup; When: weekly"."""

import re
from itertools import accumulate, pairwise
from os.path import commonprefix

from memories.rules.text import normalised
from reconcile.sources.rewriting import CannotRewrite, blanked, commented_in, rewritten

_CELL_EDGE = re.compile(r"((?<!\\)\|)")
_BETWEEN = "; "
_NO_FIT = "the new text does not fit the columns of its table"


def rewritten_row(raw: str, old: str, new: str) -> str:
    commented = commented_in(raw, old)
    if not (new or commented):
        return ""
    start = len(raw) - len(raw.lstrip(" \t>"))
    # A comment may hold a bar, and is no cell by itself.
    visible = _CELL_EDGE.split(blanked(raw, commented)[start:])
    parts = [raw[a:b] for a, b in pairwise(accumulate(map(len, visible), initial=start))]
    cells = [n for n in range(0, len(parts), 2) if visible[n].strip()]
    old, new = normalised(old), normalised(new)
    spans = _spans([visible[n] for n in cells], old)
    # A comment stays in an empty row, since on a line of its own it would end the table.
    values = (_by_column(old, spans, new) or _less_a_stretch(old, spans, new)) if new else [""] * len(cells)
    for n, (first, last), value in zip(cells, spans, values, strict=True):
        if old[first:last] != value:
            cell = parts[n].rstrip()
            before, after = (text.replace("|", "\\|") for text in (old[first:last], value))
            parts[n] = rewritten(cell, before, after, line_end=" ") + parts[n][len(cell) :]
    return raw[:start] + "".join(parts)


def _spans(cells: list[str], row: str) -> list[tuple[int, int]]:
    """Where each cell stands in the row's text. It follows its column's name, and ends where the next begins."""
    spans, end = [], 0
    for cell in cells:
        text = normalised(cell.replace("\\|", "|"))
        # A comment inside a word leaves a space here, and none in the row.
        either = "|".join(" ?".join(map(re.escape, each.split())) for each in (text, text.replace("**", "")))
        if not (found := re.compile(f"(?:^|(?<=[:;] ))(?:{either})(?={_BETWEEN}|$)").search(row, end)):
            raise CannotRewrite(_NO_FIT)
        spans.append(found.span())
        end = found.end()
    return spans


def _by_column(old: str, spans: list[tuple[int, int]], new: str) -> list[str] | None:
    """The cells of `new`, if it still names every column."""
    first, *names = [old[end:start] for (_, end), (start, _) in zip([(0, 0), *spans], spans, strict=False)]
    if not new.startswith(first):
        return None
    values, rest = [], new[len(first) :]
    for name in names:
        value, found, rest = rest.partition(name)
        if not found:
            return None
        values.append(value)
    return [*values, rest]


def _less_a_stretch(old: str, spans: list[tuple[int, int]], new: str) -> list[str]:
    """A sentence that ran over several cells goes from each. The first cell stays, as it names the row."""
    start = 0 if old.endswith(new) else len(commonprefix([old, new]))  # noqa: RUF071
    if len(new) >= len(old) or not old.endswith(new[start:]):
        raise CannotRewrite(_NO_FIT)
    end = len(old) - len(new) + start
    values = [
        (old[first:last][: max(start - first, 0)] + old[max(end, first) : last]).strip()
        for first, last in spans
    ]
    return [values[0] or old[slice(*spans[0])], *values[1:]]
