"""A Claude Code memory folder: MEMORY.md, mostly an index, beside a Markdown file for each memory."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from memories.importers import notes
from memories.importers.files import TextFile
from memories.importers.markdown.comments import comment_lines, without_comments
from memories.importers.markdown.front_matter import split_front_matter
from memories.importers.markdown.outline import Statement
from memories.importers.markdown.phrasing import without_bold
from memories.importers.markdown.prohibitions import with_prohibitions
from memories.importers.records import Reading
from memories.importers.rows import Row, plain_name

INDEX = "memory.md"
_TYPES = {"user": "semantic", "feedback": "user_preference", "project": "semantic", "reference": "semantic"}
_DATES = ("created", "created_at", "date", "modified")
_OPENING_LINK = re.compile(
    r"(?:[^\[\n]{0,200}: )?(?:See )?\[[^\]]{0,300}\]\(<?([^)#>]{1,300}\.md)[^)]{0,300}\)"
)


def is_memory_file(file: TextFile) -> bool:
    front_matter, _ = split_front_matter(file.text)
    names = set(map(plain_name, front_matter or ()))
    return file.path.name.lower() == INDEX or ("name" in names and bool(names & {"type", "metadata"}))


def read(file: TextFile, reading: Reading) -> None:
    workspace = _project_of(file.path)
    front_matter, text = split_front_matter(file.text)
    if file.path.name.lower() == INDEX:
        notes.read(file, reading, workspace, lambda line: _is_index_line(line, file.path, reading))
        return
    if front_matter is None or not _has_own_fields(front_matter):
        notes.read(file, reading, workspace)
        return
    row = Row.of(front_matter, reading.date_order)
    nested = row.take("metadata")
    metadata = Row.of(nested if isinstance(nested, dict) else {"metadata": nested}, reading.date_order)
    name, description = row.text("name"), row.text("description")
    kind = row.word("type") or metadata.word("type")
    preamble = notes.Preamble.of(file, row, reading)
    preamble.created_at = preamble.created_at or row.date("modified") or metadata.date(*_DATES)
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    for line in comment_lines(text):
        reading.warn(file.place(line + 1), "an HTML comment was left out")
    marked, inserted = with_prohibitions(without_comments(text))
    content = marked.strip()
    if not (body := without_bold(content) or description or name):
        reading.warn(file.name, "the file is empty")
        return
    first = marked[: marked.index(content)].count("\n") + 1 if content else 1
    fields = {
        "title": ": ".join(part for part in (name, description) if part and part != body),
        "type": _TYPES.get(kind or "", kind),
        "tags": [*([kind] if kind in _TYPES else []), *preamble.fields["tags"]],
        "workspace": workspace,
        "session_id": row.text("originSessionId") or metadata.text("originSessionId"),
    }
    record = preamble.record(file, Statement(first, first + content.count("\n"), body), fields, reading)
    if inserted:
        record.structure["inserted"] = inserted
    if not content:
        record.structure["summary"] = True
    reading.add(record)
    row.report_unused(reading, file.place(1))
    metadata.report_unused(reading, file.place(1), but=["node_type"])


def _has_own_fields(front_matter: dict[str, Any]) -> bool:
    return not {"name", "description", "type", "metadata"}.isdisjoint(map(plain_name, front_matter))


def _is_index_line(statement: Statement, index: Path, reading: Reading) -> bool:
    """A line that points to a file is redundant only if that file is read too."""
    link = _OPENING_LINK.match(statement.text)
    return link is not None and reading.has_chosen(index.parent / unquote(link[1]))


def _project_of(path: Path) -> str | None:
    """Claude Code keeps each project's memories apart, in projects/NAME/memory."""
    match Path(os.path.normpath(path.absolute())).parts[-4:-1]:
        case ("projects", project, "memory"):
            return project.strip("-") or None
    return None
