"""Small pieces of text for people, shared by the commands."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from memories.claims import fold

if TYPE_CHECKING:
    from memories.undo import UndoReport

LINE_CHARS = 160


def one_line(text: str) -> str:
    text = fold(text)
    return text if len(text) <= LINE_CHARS else text[: LINE_CHARS - 1] + "…"


def when(moment: datetime | None) -> str:
    return moment.isoformat(" ", "minutes")[:16].removesuffix(" 00:00") if moment else ""


def window(start: datetime, end: datetime | None) -> str:
    if end is None:
        return f"since {when(start)}"
    return "never valid" if start == end else f"{when(start)} to {when(end)}"


def tally(counts: Mapping[str, object]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)


def or_else(lines: Iterable[str], empty: str) -> list[str]:
    return list(lines) or [empty]


def notes(texts: Iterable[str]) -> Iterator[str]:
    return (f"Note: {text}" for text in texts)


def undo_hint(change_id: object) -> str:
    return f"To take it back: memweb undo {change_id}"


def undo_lines(report: "UndoReport") -> Iterator[str]:
    if report.already_undone:
        yield "Already undone; nothing changed."
        return
    names = ("restored", "removed", "unfolded", "withdrawn", "reopened", "skipped")
    yield f"Undid the {report.kind}: {tally({name: getattr(report, name) for name in names}) or 'nothing to count'}."
    yield from (f"  skipped {skip.path or skip.id}: {skip.reason}" for skip in report.skips)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
