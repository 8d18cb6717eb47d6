"""Markdown and text notes, CLAUDE.md and AGENTS.md included: a memory per bullet or paragraph."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

from memories.errors import InvalidInput
from memories.importers.dates import read_date
from memories.importers.files import TextFile
from memories.importers.front_matter import split_front_matter
from memories.importers.markdown import Statement, statements
from memories.importers.records import Reading, Record
from memories.importers.rows import Row

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")
SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".text")
_CHECKBOX = re.compile(r"\[([ xX])\]\s+(?=\S)")
_IMPORT_LINE = re.compile(r"@\S+")
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d")


def read(
    file: TextFile,
    reading: Reading,
    workspace: str | None = None,
    is_index_line: Callable[[Statement], bool] | None = None,
) -> None:
    front_matter, text = split_front_matter(file.text)
    row = Row.of(front_matter or {}, reading.date_order)
    title, created_at = row.text("title"), row.date("created", "created_at", "date") or _date_in_name(file)
    shared: dict[str, Any] = {
        "type": row.word("type"),
        "tags": row.labels("tags", "tag"),
        "workspace": row.text("workspace") or workspace,
    }
    row.report_unused(reading, file.place(1))
    for statement in _statements(file, text):
        place = file.place(statement.line)
        if statement.kind == "comment":
            reading.warn(place, "an HTML comment was left out")
        elif all(map(_IMPORT_LINE.fullmatch, statement.text.split("\n"))):
            reading.warn(place, "an @path import was not followed")
        elif is_index_line and is_index_line(statement):
            reading.warn(place, "an index line that points to another file was left out")
        else:
            fields = {**shared, "body": statement.text, "title": statement.heading or title}
            if box := _CHECKBOX.match(statement.text):
                status = "todo" if box[1] == " " else "done"
                fields |= {"body": statement.text[box.end() :], "type": "task", "status": status}
            reading.add(Record(place, fields, created_at=created_at))


def _statements(file: TextFile, text: str) -> Iterator[Statement]:
    if "\0" in text:
        raise InvalidInput(f"line {text.count(chr(10), 0, text.index(chr(0))) + 1} holds a NUL character")
    is_markdown = file.path.suffix.lower() in MARKDOWN_SUFFIXES
    found = list(statements(text, indented_code=is_markdown))
    if not is_markdown and len(found) == 1 and found[0].kind == "text":
        return _one_a_line(found[0])
    return iter(found)


def _one_a_line(block: Statement) -> Iterator[Statement]:
    """A text file with no blank lines or bullets is a list of facts, unless its lines wrap mid-sentence."""
    lines = block.text.split("\n")
    runs_on = any(
        after[:1].islower() and not before.endswith((".", "!", "?")) for before, after in pairwise(lines)
    )
    if runs_on and lines[-1].endswith("."):
        yield block
        return
    yield from (Statement(block.line + n, line, block.heading) for n, line in enumerate(lines) if line)


def _date_in_name(file: TextFile) -> datetime | None:
    """Daily notes are named for their day."""
    with suppress(InvalidInput):
        if match := _DATED_NAME.match(file.path.name):
            return read_date(match[0])
    return None
