"""The records in a JSON or JSON Lines file, each with the line where it starts."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memories.errors import InvalidInput, TooLarge
from memories.importers.files import TextFile
from memories.importers.records import MAX_RECORDS, Reading
from memories.importers.rows import plain_name

_LISTS = ("results", "memories", "entities", "relations")
_RECORD_FIELDS = {"memory", "content", "body"}
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode


class Item(NamedTuple):
    place: str
    list_name: str | None
    value: Any


@dataclass
class JsonFile:
    name: str
    items: list[Item] = field(default_factory=list)
    # What stood beside the lists of records, such as a link to the next page.
    envelope: dict[str, Any] = field(default_factory=dict)
    list_names: set[str] = field(default_factory=set)


def read_json(file: TextFile, reading: Reading) -> JsonFile:
    parsed = JsonFile(file.name)
    lines = file.text.strip().split("\n", 2)[:2]
    if len(lines) > 1 and lines[0].startswith("{") and lines[0].rstrip().endswith("}"):
        for number, line in enumerate(file.text.split("\n"), 1):
            with reading.record_at(file.place(number)):
                try:
                    _collect(parsed, line, number)
                except json.JSONDecodeError as error:
                    raise InvalidInput(f"not valid JSON: {error.msg} at column {error.colno}") from None
            _refuse_too_many(parsed)
        return parsed
    try:
        _collect(parsed, file.text, 1)
    except json.JSONDecodeError as error:
        cut = error.msg.startswith("Unterminated") or not file.text[error.pos :].strip()
        cause = "the file is cut short" if cut else f"{error.msg} at column {error.colno}"
        raise InvalidInput(f"{file.place(error.lineno)}: not valid JSON: {cause}") from None
    return parsed


def _collect(parsed: JsonFile, text: str, line: int) -> None:
    seen = line_start = 0
    for list_name, offset, value in _records(parsed, text):
        if breaks := text.count("\n", seen, offset):
            line, line_start = line + breaks, text.rfind("\n", seen, offset) + 1
        # A minified dump has all its records on one line, so the column has to tell them apart.
        column = f":{offset - line_start + 1}" if seen and not breaks else ""
        parsed.items.append(Item(f"{parsed.name}:{line}{column}", list_name, value))
        seen = offset
        _refuse_too_many(parsed)


def _refuse_too_many(parsed: JsonFile) -> None:
    if len(parsed.items) > MAX_RECORDS:
        raise TooLarge(f"{parsed.name}: one import takes at most {MAX_RECORDS:,} records")


def _records(parsed: JsonFile, text: str) -> Iterator[tuple[str | None, int, Any]]:
    """Pages of a dump that were written one after another are all read."""
    at = _skip(_SPACE, text, 0)
    while at < len(text):
        value, end = _value_at(parsed, text, at)
        if isinstance(value, list):
            yield from ((None, *item) for item in zip(_offsets(text, at), value, strict=True))
        elif lists := _lists_in(value):
            parsed.envelope.update({name: other for name, other in value.items() if name not in lists})
            parsed.list_names.update(map(plain_name, lists))
            offsets = list(_offsets(text, at))
            starts = {_decode(text, key)[0]: to for key, to in zip(offsets[::2], offsets[1::2], strict=True)}
            for name in lists:
                items = zip(_offsets(text, starts[name]), value[name], strict=True)
                yield from ((plain_name(name), *item) for item in items)
        else:
            yield None, at, value
        at = _skip(_SPACE, text, end)


def _value_at(parsed: JsonFile, text: str, at: int) -> tuple[Any, int]:
    try:
        return _decode(text, at)
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise TooLarge(f"{parsed.name} nests too deeply or holds a number of thousands of digits") from None


def _lists_in(value: Any) -> list[str]:
    if not isinstance(value, dict) or _RECORD_FIELDS.intersection(map(plain_name, value)):
        return []
    return [name for name, member in value.items() if plain_name(name) in _LISTS and isinstance(member, list)]


def _offsets(text: str, start: int) -> Iterator[int]:
    """Where each value (and key) begins in the array or object at `start`, which is known to be valid."""
    at = _skip(_BETWEEN_VALUES, text, start + 1)
    while text[at] not in "]}":
        yield at
        at = _skip(_BETWEEN_VALUES, text, _decode(text, at)[1])


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
