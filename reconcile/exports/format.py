"""Version 1 of the export: a header line, a line for each record, and an end line that counts them.

These classes are the contract with files that people keep, so they do not follow the tables by themselves.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from uuid import UUID

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from memories.errors import InvalidInput, TooLarge
from memories.fields import Body, MemoryType, Moment, Name, Text, storable, validated
from memories.importers.files import name_of
from memories.vocabulary import Cause

FORMAT = "memweb-export"
VERSION = 1
MAX_EXPORT_BYTES = 4 * 2**30
MAX_LINE_CHARS = 16_000_000

LongText = Annotated[str, Field(max_length=MAX_LINE_CHARS), AfterValidator(storable)]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    workspace: Name


class MemoryRecord(Record):
    id: UUID
    path: Annotated[Text, Field(min_length=1)]
    title: Text = ""
    claim: Body
    body: Body
    article_html: LongText = ""
    type: MemoryType
    tags: list[Name] = []
    entities: list[Name] = []
    importance: Annotated[int, Field(ge=1, le=10)] | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    source: Text = ""
    session_id: Text = ""
    prompt_id: Text = ""
    turn_uuid: Text = ""
    task_status: Text = ""
    due: Moment | None = None
    origin: Name | Literal[""] = ""
    created_at: Moment
    dated: bool = False
    valid_from: Moment
    valid_until: Moment | None = None
    status: Literal["active", "archived"]
    cause: Cause | Literal[""] = ""
    reason: LongText = ""
    retired_at: Moment | None = None
    superseded_by: UUID | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("valid_until: is before valid_from")
        if self.superseded_by == self.id:
            raise ValueError("superseded_by: names the memory itself")
        return self


class EntityRecord(Record):
    id: UUID
    type: Name | Literal[""] = ""
    name: Name
    merged_into: UUID | None = None


class SlotRecord(Record):
    """A slot that a person marked as holding several values."""

    slot: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class SideRecord(BaseModel):
    model_config = Record.model_config

    memory: UUID
    quote: LongText = ""


class ItemRecord(Record):
    """An inbox item, open or answered."""

    id: UUID
    kind: Literal["conflict", "possible", "restatement", "entity"]
    status: Literal["open", "resolved"]
    shares_slot: bool = False
    sides: list[SideRecord] = []
    entity: UUID | None = None
    into: UUID | None = None
    reason: LongText = ""
    confidence: float = 1.0
    model: Text = ""
    raised_at: Moment
    resolution: Text = ""
    kept: UUID | None = None
    decided_at: Moment | None = None
    decided_by: Text = ""
    rationale: LongText = ""

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if self.kind == "entity" and (self.entity is None or self.into is None):
            raise ValueError("entity: a question about entities needs entity and into")
        if self.kind != "entity" and not 1 < len({side.memory for side in self.sides}) == len(self.sides):
            raise ValueError("sides: must name two or more different memories")
        return self


class RefusalRecord(Record):
    """A repair that a person undid, or a finding that a person rejected."""

    kind: Name
    category: Name
    subjects: Annotated[list[UUID], Field(min_length=1)]
    decision: Literal["rejected", "undone"]


RECORDS: dict[str, type[Record]] = {
    "entity": EntityRecord,
    "memory": MemoryRecord,
    "slot": SlotRecord,
    "item": ItemRecord,
    "refusal": RefusalRecord,
}

# By kind: the place of each record, and the record.
Contents = dict[str, list[tuple[str, Any]]]


def is_export(path: Path) -> bool:
    try:
        head = _head(path) if path.is_file() else b""
    except OSError:
        return False
    first_line = head.decode(json.detect_encoding(head), errors="replace").lstrip().partition("\n")[0]
    return first_line.startswith("{") and f'"format":"{FORMAT}"' in first_line.replace(" ", "")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def read_export(path: Path) -> Contents:
    """All of an export or an error: half a store would be a store with the wrong answers."""
    name = name_of(path)
    if not is_export(path):
        raise InvalidInput(f"{name} is not a memweb export: it does not begin with the header line")
    if path.stat().st_size > MAX_EXPORT_BYTES:
        raise TooLarge(f"{name} is larger than the limit of {MAX_EXPORT_BYTES // 2**30} GB")
    contents: Contents = defaultdict(list)
    header = end = None
    with path.open(encoding=json.detect_encoding(_head(path)), errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
            if not line.strip():
                continue
            try:
                fields = _object(line)
                kind = fields.pop("record", None)
                if header is None:
                    _check_version(header := fields)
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
    if version != VERSION:
        raise InvalidInput(f"version: must be {VERSION}")


def _check_complete(name: str, contents: Contents, end: dict[str, Any] | None) -> None:
    if end is None:
        raise InvalidInput(f"{name} is cut short: it has no end line", ["Copy or export it again."])
    for kind in RECORDS:
        if (found := len(contents[kind])) != end.get(kind):
            raise InvalidInput(
                f"{name} has {found:,} {kind} records, but its end line counts {end.get(kind)}"
            )
