"""Recognising what a file or folder holds, and handing it to the right reader."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path, PurePosixPath

from memories.errors import InvalidInput, TooLarge
from memories.importers import claude_code, mcp_graph, mem0, memhtml, memloom, notes, table
from memories.importers.choosing.choice import NOTE_FORMATS, Choice, choose_files, no_files_in
from memories.importers.dates import DateOrder
from memories.importers.files import (
    EXPORT_FORMAT,
    JSON_SUFFIXES,
    MAX_DOCUMENT_BYTES,
    MAX_IMPORT_BYTES,
    NOTE_SUFFIXES,
    TABLE_SUFFIXES,
    TextFile,
    check_size,
    name_of,
    read_bytes,
    text_file,
)
from memories.importers.json_items import JsonFile, read_json
from memories.importers.markdown.sections import sections
from memories.importers.markdown.wrappers import without_data_fence
from memories.importers.records import Reading
from memories.importers.rows import plain_name
from memories.rules.encodings import READ_AS_WINDOWS
from memories.rules.repositories import repository_of

FORMATS = ("memhtml", "memloom", "mem0", "mcp", "claude-code", "markdown", "text", "csv", "memweb")
_JSON_READERS = {"mem0": mem0.read, "memloom": memloom.read, "mcp": mcp_graph.read}
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*$))')
_MEMLOOM_FIELDS = {"rootid", "ownerid", "memorytype", "assertedat"}
_NAME_A_FORMAT = f"If it is one of these, pass --format: {', '.join(FORMATS)}."

Load = Callable[[Path], TextFile]


def read_path(
    path: Path,
    format_name: str | None = None,
    date_order: DateOrder | None = None,
    only: Callable[[Path], bool] | None = None,
    exclude: Sequence[str] = (),
) -> Reading:
    """The records in a file or folder of any format but memweb's own export.

    `only` is asked once about each chosen file, and those that it turns down are not read.
    """
    reading = Reading(date_order)
    choice = choose_files(path, format_name, exclude, reading)
    if not choice.files:
        raise no_files_in(path, format_name, FORMATS)
    read_choice(choice, reading, only, is_one_file=not path.is_dir())
    if not (reading.records or reading.bad or only):
        reading.warn(name_of(path), "holds no memories")
    return reading


def read_choice(
    choice: Choice, reading: Reading, only: Callable[[Path], bool] | None = None, *, is_one_file: bool = False
) -> None:
    """Add the chosen files to `reading`. A file that was named by itself and cannot be read is an error."""
    top, inside = repository_of(choice.folder), choice.folder.resolve()
    from_top = "".join(f"{part}/" for part in inside.relative_to(top).parts) if top else ""

    def load(path: Path) -> TextFile:
        within = name_of(path.relative_to(choice.folder))
        return text_file(path, read_bytes(path, _limit(path)), within, name_of(from_top + choice.files[path]))

    reading.chosen.update(map(os.path.normpath, choice.files))
    paths = list(filter(only, choice.files))
    if not is_one_file and sum(map(_size, paths)) > MAX_IMPORT_BYTES:
        raise TooLarge(
            f"{name_of(choice.folder)} holds more than the limit of {MAX_IMPORT_BYTES // 2**20} MB"
        )
    store = memhtml.store_around(paths[0] if is_one_file and paths else choice.folder)
    _read_files(paths, load, choice.format_name, store, reading, is_one_file=is_one_file)


def read_named(
    files: Iterable[tuple[str, bytes]], format_name: str | None = None, date_order: DateOrder | None = None
) -> Reading:
    """The records in uploaded or pasted files. A name is only a label: nothing on disk is read."""
    contents: dict[Path, bytes] = {}
    for name, data in files:
        parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part.strip("/.\0")]
        if (path := Path(*parts or ["pasted.md"])) in contents:
            raise InvalidInput(f"two files are named {name_of(path)}; rename one")
        check_size(path, len(data), _limit(path))
        contents[path] = data
    if sum(map(len, contents.values())) > MAX_IMPORT_BYTES:
        raise TooLarge(f"the files hold more than the limit of {MAX_IMPORT_BYTES // 2**20} MB")

    def load(path: Path) -> TextFile:
        return text_file(path, contents[path], name_of(path), name_of(path))

    reading = Reading(date_order, chosen=set(map(str, contents)))
    _read_files(list(contents), load, format_name, Path(), reading, is_one_file=len(contents) == 1)
    if not reading.records and not reading.bad:
        reading.warn(", ".join(reading.names[:3]) or "the input", "holds no memories")
    return reading


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _limit(path: Path) -> int:
    """A dump may be saved as .txt, so a note's own limit is checked once it is known to be one."""
    return MAX_DOCUMENT_BYTES if path.suffix.lower() in (".md", ".html") else MAX_IMPORT_BYTES


def _read_files(
    paths: list[Path],
    load: Load,
    format_name: str | None,
    store: Path,
    reading: Reading,
    *,
    is_one_file: bool,
) -> None:
    pages = []
    for path in paths:
        with nullcontext() if is_one_file and path is paths[0] else reading.record_at(name_of(path)):
            if format_name is None and path.suffix.lower() in _SPREADSHEETS:
                raise InvalidInput(f"{name_of(path)} is a spreadsheet; save it as CSV and import that")
            if format_name == "memhtml" or (
                format_name is None and path.suffix.lower() == ".html" and memhtml.has_fields(load(path).text)
            ):
                pages.append(path)
                _count(reading, "memhtml", name_of(path))
            else:
                _read_file(load(path), format_name, reading)
    memhtml.read(store, pages, load, reading)


def _read_file(file: TextFile, format_name: str | None, reading: Reading) -> None:
    suffix = file.path.suffix.lower()
    if suffix in JSON_SUFFIXES + TABLE_SUFFIXES:
        file = replace(file, text=without_data_fence(file.text))
    if file.is_windows_text:
        reading.warn(file.name, READ_AS_WINDOWS)
    if format_name == "csv" or (format_name is None and suffix in TABLE_SUFFIXES):
        _count(reading, "csv", file.name)
        table.read(file, reading)
    elif (format_name in _JSON_READERS and not _is_mem0_markdown(file)) or (
        format_name is None and _is_json(file)
    ):
        parsed = read_json(file, reading)
        format_name = format_name or _json_format(parsed, reading)
        _count(reading, format_name, file.name)
        _JSON_READERS[format_name](parsed, reading)
    elif format_name or file.is_markdown or suffix in (*NOTE_SUFFIXES, ""):
        check_size(file.path, len(file.text), MAX_DOCUMENT_BYTES)
        with reading.record_at(file.name):
            _read_note(file, format_name, reading)
    else:
        raise InvalidInput(f"{file.name} is not in a format that memweb recognises", [_NAME_A_FORMAT])


def _is_json(file: TextFile) -> bool:
    """A dump may be saved under any name but that of a Markdown note."""
    if file.path.suffix.lower() in JSON_SUFFIXES:
        return True
    return not file.is_markdown and bool(_JSON_START.match(file.text))


def _is_mem0_markdown(file: TextFile) -> bool:
    return file.is_markdown and "categories:" in file.text and mem0.is_markdown_export(sections(file.text))


def _read_note(file: TextFile, format_name: str | None, reading: Reading) -> None:
    reading.on_note(file)
    is_beside_index = any(reading.has_chosen(file.path.parent / name) for name in ("MEMORY.md", "memory.md"))
    if format_name not in NOTE_FORMATS and _is_mem0_markdown(file):
        _count(reading, "mem0", file.name)
        mem0.read_markdown(file, sections(file.text), reading)
    elif format_name == "claude-code" or (
        not format_name and (is_beside_index or claude_code.is_memory_file(file))
    ):
        _count(reading, "claude-code", file.name)
        claude_code.read(file, reading)
    else:
        _count(reading, "markdown" if file.is_markdown else "text", file.name)
        notes.read(file, reading)


def _json_format(file: JsonFile, reading: Reading) -> str:
    if not file.items:
        if reading.bad:
            raise InvalidInput(str(reading.bad[-1]))
        if file.list_names:
            return "mem0"
        raise InvalidInput(f"{file.name} holds no records")
    objects = [item.value for item in file.items[:200] if isinstance(item.value, dict)]
    if objects and objects[0].get("format") == EXPORT_FORMAT:
        raise InvalidInput(
            f"{file.name} is a memweb export, which is imported by itself and as it was written",
            [
                "Name the file alone. It needs one record on each line, with no array or code fence around them."
            ],
        )
    names = {plain_name(name) for value in objects for name in value}
    signs = {
        "mem0": "memory" in names,
        "memloom": "content" in names and bool(names & _MEMLOOM_FIELDS or "memories" in file.list_names),
        "mcp": bool(names & {"observations", "entitytype", "relationtype"}),
    }
    found = [name for name, seen in signs.items() if seen]
    if len(found) == 1:
        return found[0]
    if found:
        raise InvalidInput(f"{file.name} has fields of both {' and '.join(found)}", [_NAME_A_FORMAT])
    if names & {"body", "articlehtml"}:
        raise InvalidInput(f"{file.name} looks like a file of ops", [f"memweb apply --file {file.name}"])
    raise InvalidInput(
        f"{file.name} is JSON, but its records have no `memory` (mem0), `content` and `rootId` (memloom) "
        "or `observations` (the MCP memory server)",
        [_NAME_A_FORMAT],
    )


def _count(reading: Reading, format_name: str, name: str) -> None:
    reading.files += 1
    reading.names.append(name)
    if format_name not in reading.formats:
        reading.formats.append(format_name)
