"""CSV as spreadsheets save it: any common separator, with titles or empty rows around the header."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memories.errors import InvalidInput
from memories.importers.dates import order_shown_by
from memories.importers.files import MAX_DOCUMENT_BYTES, TextFile
from memories.importers.records import RETIRED_STATUSES, Reading, Record
from memories.importers.rows import Row, plain_name

_TEXT = ("body", "content", "memory", "text")
_TEXT_OTHERWISE = ("fact", "claim", "statement", "observation", "note", "notes", "facts", "memories")
_COLUMNS = {
    "id": ("id",),
    "title": ("title",),
    "path": ("path",),
    "type": ("type", "memory_type"),
    "workspace": ("workspace", "user_id"),
    "tags": ("tags", "tag", "categories", "category"),
    "entities": ("entities", "entity"),
    "importance": ("importance",),
    "confidence": ("confidence",),
    "source": ("source",),
    "session_id": ("session_id",),
    "prompt_id": ("prompt_id",),
    "turn_uuid": ("turn_uuid",),
    "status": ("status",),
    "superseded_by": ("superseded_by", "replaced_by"),
    "created_at": ("created_at", "created", "date", "timestamp"),
    "valid_from": ("valid_from",),
    "valid_until": ("valid_until", "valid_to", "expiration_date"),
    "due": ("due", "due_date"),
}
_DATES = ("created_at", "valid_from", "valid_until", "due")
_KNOWN = {plain_name(name) for names in (_TEXT, _TEXT_OTHERWISE, *_COLUMNS.values()) for name in names}
_ROWS_BEFORE_HEADER = 30
# With one column there is nothing to separate, so a comma in a row is part of its text.
_SEPARATORS = ("\x1f", ",", ";", "\t", "|")


def read(file: TextFile, reading: Reading) -> None:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    separator, header_line, header = _find_header(file)
    text_column = _text_column(header, file.place(header_line))
    rows = []
    for line, cells in _rows(file, separator):
        if line < header_line:
            reading.warn(file.place(line), "a row above the header was taken for a title")
        elif cells != header:
            rows.append((line, cells))
    date_names = {plain_name(name) for column in _DATES for name in _COLUMNS[column]}
    dated = [n for n, name in enumerate(header) if plain_name(name) in date_names]
    order = reading.date_order or order_shown_by(row[n] for _, row in rows for n in dated if n < len(row))
    names = [name if plain_name(name) else f"column {n}" for n, name in enumerate(header, 1)]
    for line, cells in rows:
        with reading.record_at(place := file.place(line)):
            if any(cells[len(header) :]):
                raise InvalidInput(
                    f"the row has {len(cells)} cells and the header {len(header)}; "
                    f"put quotes around text that holds {separator!r}"
                )
            row = Row(zip(names, cells, strict=False), order)
            reading.add(_record(row, place, text_column, file.path.stem))
            row.report_unused(reading, place)


def _record(row: Row, place: str, text_column: str, table: str) -> Record:
    fields: dict[str, object] = {"body": row.required(text_column), "type": row.word(*_COLUMNS["type"])}
    for name in ("title", "path", "workspace", "source", "session_id", "prompt_id", "turn_uuid"):
        fields[name] = row.text(*_COLUMNS[name])
    fields |= {name: row.labels(*_COLUMNS[name]) for name in ("tags", "entities")}
    fields |= {name: row.number(name) for name in ("importance", "confidence")}
    last_day = row.end_of_day("expiration_date")
    fields |= {name: row.date(*_COLUMNS[name]) for name in ("valid_from", "valid_until", "due")}
    fields["valid_until"] = fields["valid_until"] or last_day
    own_id, successor, status = row.text("id"), row.text(*_COLUMNS["superseded_by"]), row.word("status")
    ending = "superseded" if successor else None
    if status in RETIRED_STATUSES:
        ending = status
    elif status != "active":
        fields["status"] = status
    return Record(
        place,
        fields,
        # Row ids such as 1, 2, 3 mean something only within their own table.
        key=own_id and f"csv:{table}:{own_id}",
        ids_are_stable=False,
        created_at=row.date(*_COLUMNS["created_at"]),
        retired_because=f"{ending} in the table" if ending else None,
        superseded_by=successor and f"csv:{table}:{successor}",
    )


def _rows(file: TextFile, separator: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its first line."""
    rows = csv.reader(io.StringIO(file.text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = rows.line_num + 1
    except csv.Error as error:
        if strict:
            raise InvalidInput(
                f"{file.place(line)}: a quote is misplaced or never closed ({error})"
            ) from None


def _find_header(file: TextFile) -> tuple[str, int, list[str]]:
    """The separator and the early row that together name the most known columns."""
    start = TextFile(file.path, file.text[:65536])
    best: tuple[tuple[int, int], str, int, list[str]] | None = None
    for separator in _SEPARATORS:
        for line, cells in islice(_rows(start, separator, strict=False), _ROWS_BEFORE_HEADER):
            names = {plain_name(cell) for cell in cells if separator != "\x1f" or cell.isalpha()}
            score = (len(names & _KNOWN), -line)
            if best is None or score > best[0]:
                best = score, separator, line, cells
    if best is None or set(map(plain_name, best[3])).isdisjoint(_TEXT + _TEXT_OTHERWISE):
        raise InvalidInput(
            f"{file.name} has no header row with a column for the text",
            [f"Name that column one of: {', '.join(_TEXT + _TEXT_OTHERWISE[:5])}."],
        )
    return best[1:]


def _text_column(header: list[str], place: str) -> str:
    names = [name for name in map(plain_name, header) if name]
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InvalidInput(f"{place}: two columns are named {twice!r}; rename or remove one")
    fallback = [name for name in _TEXT_OTHERWISE if name in names]
    found = [name for name in names if name in _TEXT] or fallback[:1]
    if len(found) > 1:
        raise InvalidInput(f"{place}: {' and '.join(found)} could each be the text; rename all but one")
    return found[0]
