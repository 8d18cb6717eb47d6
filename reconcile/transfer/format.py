"""The export: a header line, a line for each record, and an end line that counts them.

These classes are the contract with files that people keep, so they do not follow the tables by themselves.
Version 2 only adds to version 1, so one set of classes reads both.
"""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from memories.importers.dates import DateOrder
from memories.inputs.fields import Body, Context, MemoryType, Moment, Name, Text, storable
from memories.rules.vocabulary import Cause, Status

VERSION = 2
MAX_LINE_CHARS = 16_000_000

LongText = Annotated[str, Field(max_length=MAX_LINE_CHARS), AfterValidator(storable)]
Hashes = Annotated[str, Field(pattern="^([0-9a-f]{16})*$")]
AbsolutePath = Annotated[str, Field(pattern="^/", max_length=2000), AfterValidator(storable)]


class ExportRecord(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    workspace: Name


class Stated(BaseModel):
    """The fields that a repeat gave. Those not named here are only shown."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    __pydantic_extra__: dict[Name, LongText | int | float]

    tags: list[Name] = []
    entities: list[Name] = []
    metadata: dict[str, JsonValue] = {}


class RepeatRecord(BaseModel):
    """A memory's text was written again, or a copy was folded into it."""

    model_config = ExportRecord.model_config

    copy_id: UUID | None = None
    asserted_at: Moment
    source: Text = ""
    path: Text = ""
    start: Moment | None = None
    stated: Stated | None = None
    replaces: bool = False


class MemoryRecord(ExportRecord):
    id: UUID
    path: Annotated[Text, Field(min_length=1)]
    title: Text = ""
    claim: Body
    body: Body
    context: Context = []
    structure: dict[str, JsonValue] = {}
    metadata: dict[str, JsonValue] = {}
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
    asserted_at: Moment | None = None
    dated: bool = False
    valid_from: Moment
    valid_until: Moment | None = None
    status: Status
    cause: Cause | Literal[""] = ""
    reason: LongText = ""
    retired_at: Moment | None = None
    superseded_by: UUID | None = None
    continues: UUID | None = None
    repeats: list[RepeatRecord] = []

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("valid_until: is before valid_from")
        if self.superseded_by == self.id:
            raise ValueError("superseded_by: names the memory itself")
        return self


class EntityRecord(ExportRecord):
    id: UUID
    type: Name | Literal[""] = ""
    name: Name
    merged_into: UUID | None = None


class SlotRecord(ExportRecord):
    """A slot that a person marked as holding several values."""

    slot: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class SideRecord(BaseModel):
    model_config = ExportRecord.model_config

    memory: UUID
    quote: LongText = ""


class ItemRecord(ExportRecord):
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
        different = len({side.memory for side in self.sides})
        if self.kind != "entity" and (different < 2 or different < len(self.sides)):
            raise ValueError("sides: must name two or more different memories")
        return self


class RefusalRecord(ExportRecord):
    """A repair that a person undid, or a finding that a person rejected."""

    kind: Name
    category: Name
    subjects: Annotated[list[UUID], Field(min_length=1)]
    decision: Literal["rejected", "undone"]
    # For a model's answer that was overruled: the item that it must not be given again.
    item: UUID | None = None


class StatementRecord(BaseModel):
    """What a file held at a line, as hashes. Without a memory, it was erased."""

    model_config = ExportRecord.model_config

    memory: UUID | None = None
    line: Annotated[int, Field(ge=0, lt=2**31)] = 0
    key: Hashes
    origin: Hashes
    text: Hashes
    sentences: Hashes
    details: Hashes = ""
    row: Hashes | None = None
    is_retired: bool = False
    differs: bool = False
    holds_erased: bool = False


class FileRecord(ExportRecord):
    """An imported file. `scope` is the workspace that its import asked for."""

    path: AbsolutePath
    scope: Name
    statements: list[StatementRecord]


class SourceRecord(ExportRecord):
    path: AbsolutePath
    names_workspace: bool = False
    format: Name | None = None
    date_order: DateOrder | None = None
    exclude: list[Text] = []


RECORDS: dict[str, type[ExportRecord]] = {
    "entity": EntityRecord,
    "memory": MemoryRecord,
    "slot": SlotRecord,
    "item": ItemRecord,
    "refusal": RefusalRecord,
    "file": FileRecord,
    "source": SourceRecord,
}
