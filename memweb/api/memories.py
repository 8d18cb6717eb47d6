"""Routes that write, find and change memories."""

from dataclasses import dataclass
from functools import partial
from typing import Literal
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import AliasChoices, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memories.inputs.corrections import Correction, Reason
from memories.inputs.fields import Body, Name, Text
from memories.inputs.ops import Input, Op
from memories.read import browsing
from memories.read.browsing import MemoryView
from memories.read.history import history as history_of
from memories.read.search import Hit
from memories.results import Archived, UndoReport
from memweb import schemas
from memweb.api.auth import BATCH_BYTES, BearerToken, Request
from memweb.api.wire import FromQueryString
from memweb.schemas import Failure
from reconcile.service import correcting, erasing, undoing
from reconcile.service.writing import BatchReport, Written, failure_of, values_of, write_one

router = Router(tags=["memories"])
Outcome = Literal["added", "merged", "conflict"]
_CONTENT = AliasChoices("content", "body")


class Save(Op):
    body: Body = Field(validation_alias=_CONTENT, description="Plain text. Its first sentence is the claim.")
    article_html: SkipJsonSchema[None] = None
    detect_contradictions: schemas.Flag = Field(False, description="Also ask the local contradiction model.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_markup(cls, raw: object) -> object:
        if isinstance(raw, dict) and (raw.get("articleHtml") or raw.get("article_html")):
            raise ValueError(
                "send articleHtml as an op to /apply, since /save takes only plain text in content"
            )
        return raw


class Update(Correction, schemas.InWorkspace):
    body: Body = Field(validation_alias=_CONTENT, description="The text that replaces the memory's.")


class ListQuery(FromQueryString, schemas.Filtered, schemas.Window):
    pass


class PathQuery(FromQueryString, Input):
    path: Text


class UndoQuery(FromQueryString, Input):
    with_later: bool = Field(False, description="Also undo the later changes that are in its way.")


class WholeWorkspace(Input):
    workspace: Name = Field(description="Must be given, also with a token that is confined to it.")


@dataclass(kw_only=True)
class Saved(Written):
    outcome: Outcome


@dataclass
class Found:
    memories: list[Hit]
    degraded: bool
    notes: list[str]


@dataclass
class MemoryPage:
    memories: list[MemoryView]
    next_offset: int | None


@dataclass(kw_only=True)
class BatchFailure(BatchReport, Failure):
    """A batch that wrote nothing: the first failure, and the result of every op."""


@router.post("/save", response=Saved)
def save(request: Request, body: Save) -> Saved:
    """Store one memory. It is `merged` into an exact duplicate, or in `conflict` if the inbox now holds it."""
    written = write_one(body, request.auth, detect_contradictions=body.detect_contradictions)
    outcome: Outcome = "merged" if written.deduped else "conflict" if written.conflict_id else "added"
    return Saved(**values_of(written), outcome=outcome)


@router.post(
    "/apply",
    response={200: BatchReport, frozenset({400, 403, 409, 413}): BatchFailure | Failure},
    auth=BearerToken(body_bytes=BATCH_BYTES),
)
def apply(request: Request, body: schemas.Batch) -> Status:
    """Write a batch of ops as one transaction."""
    report = body.write(request.auth)
    if not body.continue_on_error and (error := failure_of(report)):
        return Status(error.http_status, BatchFailure(**vars(report), **vars(Failure.of(error))))
    return Status(200, report)


@router.post("/query", response=Found)
def query(request: Request, body: schemas.Search) -> Found:
    """Search by keyword and meaning, among what was valid at `asOf`."""
    result = body.run(request.auth)
    return Found(result.hits, result.degraded, result.notes)


@router.get("/list", response=MemoryPage)
def list_memories(request: Request, asked: Query[ListQuery]) -> MemoryPage:
    """Memories, newest first."""
    filters = asked.filters(request.auth.scope(asked.workspace))
    return MemoryPage(*asked.fetch(partial(browsing.list_memories, filters)))


@router.post("/undo/{id}", response=UndoReport)
def undo(request: Request, id: str, asked: Query[UndoQuery]) -> UndoReport:
    """Take back a run, batch, import or decision."""
    return undoing.undo(id, request.auth, with_later=asked.with_later)


@router.get("/read", response=MemoryView)
def read_by_path(request: Request, asked: Query[PathQuery]) -> MemoryView:
    """One memory, active or not."""
    return browsing.read(asked.path, request.auth.confined_to)


@router.get("/{uuid:id}", response=MemoryView)
def read(request: Request, id: UUID) -> MemoryView:
    """One memory, active or not."""
    return browsing.read(str(id), request.auth.confined_to)


@router.get("/{path:id}/history", response=schemas.Versions)
def history(request: Request, id: str) -> schemas.Versions:
    """Every version of a memory, oldest first. `id` may be its path."""
    return schemas.Versions(history_of(id, request.auth.confined_to))


@router.post("/{path:id}/update", response=correcting.CheckedCorrection)
def update(request: Request, id: str, body: Update) -> correcting.CheckedCorrection:
    """Supersede a memory with a corrected one. `id` may be its path."""
    return correcting.correct(id, body, request.auth.within(body.workspace))


@router.post("/{path:id}/archive", response=Archived)
def archive(request: Request, id: str, body: Reason) -> Archived:
    """Retire a memory and close its window. `id` may be its path."""
    return correcting.archive(id, body.reason, request.auth)


@router.post("/{path:id}/erase", response=erasing.Erased, auth=BearerToken(erases=True))
def erase(request: Request, id: str) -> erasing.Erased:
    """Destroy a memory and its earlier versions for good. `id` may be its path."""
    return erasing.erase(id, request.auth)


@router.post("/erase-workspace", response=erasing.Erased, auth=BearerToken(erases=True))
def erase_workspace(request: Request, body: WholeWorkspace) -> erasing.Erased:
    """Destroy all that a workspace holds, for good."""
    return erasing.erase_workspace(body.workspace, request.auth)
