"""Small pieces of text for people, shared by the commands."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from datetime import datetime
from typing import TYPE_CHECKING

from memories.rules.text import counted, normalised, shortened
from memories.rules.times.moments import local

if TYPE_CHECKING:
    from memories.results import FoundSecret, UndoReport

LINE_CHARS = 160
# The counts whose names are nouns. Any other name reads the same for one and for many.
NOUNS = {
    "conflict": ("conflict", "conflicts"),
    "possible": ("possible contradiction", "possible contradictions"),
    "restatement": ("likely restatement", "likely restatements"),
    "entity": ("entity question", "entity questions"),
}


def one_line(text: str) -> str:
    return shortened(normalised(text), LINE_CHARS)


def when(moment: datetime | None) -> str:
    return local(moment).isoformat(" ", "minutes")[:16].removesuffix(" 00:00") if moment else ""


def when_and_zone(moment: datetime) -> str:
    return f"{when(moment)} {local(moment):%Z}"


def window(start: datetime, end: datetime | None) -> str:
    if end is None:
        return f"since {when(start)}"
    return "never valid" if start == end else f"{when(start)} to {when(end)}"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(
        counted(count, *NOUNS.get(name, (name.replace("_", " "),) * 2))
        for name, count in counts.items()
        if count
    )


def or_else(lines: Iterable[str], empty: str, *closing: str) -> list[str]:
    """The lines of a listing and then those of `closing` that are not blank, or else `empty`."""
    shown = list(lines)
    return [*shown, *filter(None, closing)] if shown else [empty]


def cut_short(rows: Sized, limit: int) -> str:
    return f"Stopped at {limit:,}; --limit 0 shows all." if limit and len(rows) == limit else ""


def notes(texts: Iterable[str]) -> Iterator[str]:
    return (f"Note: {text}" for text in texts)


def about_secret(secret: "FoundSecret") -> str:
    return f"has what looks like a secret in its {secret.field} ({secret.kind}); `memweb erase` removes it"


def undo_hint(change_id: object) -> str:
    return f"To take it back: memweb undo {change_id}"


def undo_lines(report: "UndoReport") -> Iterator[str]:
    if report.already_undone:
        yield "Already undone; nothing changed."
        return
    counts = tally(report.counts() | {"skipped": report.skipped})
    yield from (f"Undid the later {later} first." for later in report.undone_with)
    lead = f"The {report.kind} is {report.state}" if report.skips else f"Undid the {report.kind}"
    yield f"{lead}{counts and ': '}{counts}."
    yield from (f"  skipped {skip.path or skip.id}: {skip.reason}" for skip in report.skips)
    yield from (f"Put the text back in {file}." for file in report.files)
    yield from notes(report.notes)
    if report.kept:
        yield "What was kept was written by another change too, and goes when that is undone."
    yield from (f"In the way: {later}" for later in report.later)
    if report.later:
        yield f"To undo {'both' if len(report.later) == 1 else 'them all'}: memweb undo {report.id} --with-later"
