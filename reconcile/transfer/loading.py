"""Recognising an export, and reading all of it or none."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from memories.errors import InvalidInput, TooLarge
from memories.importers.files import EXPORT_FORMAT, name_of
from memories.inputs.fields import validated
from memories.rules.encodings import READ_AS_WINDOWS, WINDOWS, encoding_of
from reconcile.transfer.format import MAX_LINE_CHARS, RECORDS, VERSION

MAX_EXPORT_BYTES = 4 * 2**30
HEAD_BYTES = 1024
ENCODING_SAMPLE = 16 * 2**20
_BEYOND_ASCII = bytes(range(128, 256))

# By kind: the place of each record, and the record.
Contents = dict[str, list[tuple[str, Any]]]


def is_export(path: Path, format_name: str | None = None) -> bool:
    """A format that the user named counts for more than the file's first line."""
    if format_name:
        return format_name == "memweb"
    try:
        return path.is_file() and begins_an_export(_head(path))
    except OSError:
        return False


def begins_an_export(data: bytes) -> bool:
    head = data[:HEAD_BYTES]
    first_line = head.decode(encoding_of(head), errors="replace").lstrip().partition("\n")[0]
    return first_line.startswith("{") and f'"format":"{EXPORT_FORMAT}"' in first_line.replace(" ", "")


def _head(path: Path, size: int = HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _encoding(path: Path) -> str:
    # The sample may end inside a UTF-8 character, and half of one would pass for Windows-1252.
    return encoding_of(_head(path, ENCODING_SAMPLE).rstrip(_BEYOND_ASCII))


def read_export(path: Path, warn: Callable[[str], None] = lambda message: None) -> Contents:
    """All of an export or an error: half a store would be a store with the wrong answers."""
    name = name_of(path)
    if not is_export(path):
        raise InvalidInput(f"{name} is not a memweb export: it does not begin with the header line")
    if path.stat().st_size > MAX_EXPORT_BYTES:
        raise TooLarge(f"{name} is larger than the limit of {MAX_EXPORT_BYTES // 2**30} GB")
    contents: Contents = defaultdict(list)
    header = end = None
    encoding = _encoding(path)
    if encoding == WINDOWS:
        warn(READ_AS_WINDOWS)
    with path.open(encoding=encoding, errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
            if not line.strip():
                continue
            try:
                fields = _object(line)
                kind = fields.pop("record", None)
                if header is None:
                    header = fields
                    _check_version(header)
                elif end is not None:
                    raise InvalidInput("the export goes on after its end line; import one export at a time")
                elif kind == "end":
                    end = fields
                elif isinstance(kind, str) and kind in RECORDS:
                    contents[kind].append((f"{name}:{number}", validated(RECORDS[kind], fields)))
                else:
                    raise InvalidInput(f"record: must be one of {', '.join(RECORDS)}")
            except InvalidInput as error:
                raise type(error)(f"{name}:{number}: {error}", error.suggestions) from None
    _check_complete(name, contents, end)
    return contents


def _object(line: str) -> dict[str, Any]:
    if len(line) >= MAX_LINE_CHARS:
        raise TooLarge(f"the line is over the limit of {MAX_LINE_CHARS:,} characters")
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        cause = f"not valid JSON in UTF-8 ({error.msg})" if line.endswith("\n") else "the export is cut short"
        raise InvalidInput(cause) from None
    if not isinstance(value, dict):
        raise InvalidInput("a line must be one JSON object")
    return value


def _check_version(header: dict[str, Any]) -> None:
    version = header.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InvalidInput(
            f"this export is version {version}, from a newer memweb; this one reads up to version {VERSION}",
            ["Upgrade memweb, then import it again."],
        )
    if version not in range(1, VERSION + 1):
        raise InvalidInput(f"version: must be from 1 to {VERSION}")


def _check_complete(name: str, contents: Contents, end: dict[str, Any] | None) -> None:
    if end is None:
        raise InvalidInput(f"{name} is cut short: it has no end line", ["Copy or export it again."])
    for kind in RECORDS:
        if (found := len(contents[kind])) != end.get(kind, 0):
            raise InvalidInput(
                f"{name} has {found:,} {kind} records, but its end line counts {end.get(kind)}"
            )
