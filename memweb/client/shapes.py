"""What the client sends and gets back."""

from datetime import date, datetime
from typing import Any, Literal, Required, TypedDict
from uuid import UUID

from pydantic import BaseModel, ConfigDict, field_validator
from pydantic.alias_generators import to_camel, to_snake

Moment = datetime | date | str
# An id or, for a memory, its path.
Ref = UUID | str


class Fields(TypedDict, total=False):
    """What a memory can have besides its text."""

    workspace: str
    memory_type: str
    context: list[str]
    title: str
    path: str
    tags: list[str]
    entities: list[str]
    metadata: dict[str, Any]
    valid_from: Moment
    valid_until: Moment
    importance: int
    confidence: float
    source: str
    session_id: str
    prompt_id: str
    turn_uuid: str
    status: str
    due: Moment


class Op(Fields, total=False):
    body: Required[str]


class BatchOptions(TypedDict, total=False):
    workspace: str
    session_id: str
    continue_on_error: bool
    detect_conflicts: bool
    detect_near_duplicates: bool
    detect_contradictions: bool
    consolidate: Literal["last-wins"]


class Filters(TypedDict, total=False):
    workspace: str
    memory_type: str
    tags: list[str]
    entities: list[str]
    as_of: Moment
    since: Moment
    until: Moment
    include_archived: bool


class Changes(TypedDict, total=False):
    reason: str
    title: str
    memory_type: str
    context: list[str]
    tags: list[str]
    entities: list[str]
    valid_from: Moment
    valid_until: Moment
    no_end: bool


class Result(BaseModel):
    """What only a newer server sends is in `model_extra`, under the name that it has in the HTTP API."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", frozen=True)


class Text(Result):
    id: UUID
    path: str
    content: str
    context: list[str]
    status: str
    source: str | None
    created_at: datetime
    valid_from: datetime
    valid_until: datetime | None


class Listed(Text):
    title: str
    claim: str
    workspace: str
    type: str
    tags: list[str]
    metadata: dict[str, Any]
    task_status: str | None
    due: datetime | None
    superseded_by: str | None


class Repeat(Result):
    """A later write of the same text. `stated` has the other fields that it gave."""

    asserted_at: datetime
    source: str | None
    path: str | None
    stated: dict[str, Any]

    @field_validator("stated")
    @classmethod
    def _named_as_in_an_op(cls, stated: dict[str, Any]) -> dict[str, Any]:
        return {to_snake(key): value for key, value in stated.items()}


class Memory(Listed):
    """Only `Client.read` fills in `repeats`."""

    article_html: str | None
    entities: list[str]
    importance: int | None
    confidence: float | None
    session_id: str | None
    prompt_id: str | None
    turn_uuid: str | None
    cause: str | None
    reason: str | None
    asserted_at: datetime
    retired_at: datetime | None
    repeats: list[Repeat]


class Hit(Listed):
    snippet: str
    dates: dict[str, str]
    score: float
    disputed_by: list[str]


class Found(Result):
    """If `degraded`, only keywords were matched, and `notes` says why."""

    memories: list[Hit]
    degraded: bool
    notes: list[str]


class Secret(Result):
    """Where a field has text that looks like a credential, in characters from 0."""

    kind: str
    field: str
    start: int
    end: int


class Changed(Result):
    """`Client.undo` takes `batch_id`, which is None if the memory already said that."""

    id: UUID
    path: str
    batch_id: UUID | None


class Corrected(Changed):
    superseded_path: str | None
    secrets: list[Secret]
    conflict_id: UUID | None
    possible_ids: list[UUID]


class Other(Result):
    """A stored memory, which has a `path`, or another op of the batch, which has a `batch_index`."""

    path: str | None
    batch_index: int | None
    claim: str
    context: list[str]


class FrameConflict(Other):
    same_value: bool


class NearDuplicate(Other):
    similarity: float
    diverges: list[str]


class PossibleContradiction(Other):
    confidence: float
    reason: str


class OpResult(Result):
    """`near_duplicates` and `possible_contradictions` are None if their check did not run."""

    index: int
    ok: bool
    id: UUID | None
    path: str | None
    deduped: bool
    existing_path: str | None
    added: list[str]
    code: str | None
    error: str | None
    skipped: bool
    conflict: FrameConflict | None
    conflict_id: UUID | None
    near_duplicates: list[NearDuplicate] | None
    possible_contradictions: list[PossibleContradiction] | None
    consolidated_into: int | None
    superseded_path: str | None
    secrets: list[Secret]
    not_valid_before: datetime | None


class Saved(OpResult):
    id: UUID
    path: str
    batch_id: UUID
    outcome: Literal["added", "merged", "conflict"]
    possible_ids: list[UUID]
    near_duplicates_degraded: bool
    notes: list[str]


class BatchReport(Result):
    batch_id: UUID | None
    summary: dict[str, int]
    results: list[OpResult]
    near_duplicates_degraded: bool
    notes: list[str]


class Side(Text):
    """`quote` is the sentence at issue. If this side loses, `also_goes` goes with it, and `remains` stays."""

    quote: str
    also_goes: str | None
    remains: str | None
    value_group: int
    file: str | None
    session_id: str | None
    asserted_at: datetime
    dated: bool


class Conflict(Result):
    id: UUID
    kind: str
    workspace: str
    reason: str
    confidence: float
    incoming: Side
    candidates: list[Side]
    raised_at: datetime
    resolution: str | None
    kept: UUID | None
    decided_at: datetime | None
    decided_by: str | None
    rationale: str | None

    @property
    def sides(self) -> list[Side]:
        return [self.incoming, *self.candidates]


class Remainder(Result):
    """The new version of a side that lost one sentence."""

    id: UUID
    path: str
    content: str


class Resolved(Result):
    ok: bool
    kept: UUID | None
    remaining: list[Remainder]
    decision_id: UUID


class Skip(Result):
    id: UUID
    path: str | None
    reason: str
    change_id: UUID | None


class Change(Result):
    id: UUID
    kind: str
    actor: str | None


class Undone(Result):
    """`later` are the changes that stand in the way of the `skips`."""

    id: UUID
    kind: str
    state: str
    already_undone: bool
    restored: int
    removed: int
    kept: int
    unfolded: int
    withdrawn: int
    reopened: int
    skipped: int
    skips: list[Skip]
    later: list[Change]
    undone_with: list[Change]
    files: list[str]
    notes: list[str]


class Remaining(Result):
    id: UUID
    path: str
    workspace: str
    reason: str


class Erased(Result):
    """`remaining` are other memories that may still say the same. `notes` says where else the text is left."""

    id: UUID | None
    erased: int
    entities: int
    items: int
    remaining: list[Remaining]
    notes: list[str]
