"""Routes that cover the whole store, and so refuse a confined token: runs, their settings, and status."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field

from memories.db.locks import limited_waits
from memories.inputs.fields import Dollars, Name
from memories.inputs.ops import Input
from memories.results import UndoReport
from memweb import schemas
from memweb.api import stream
from memweb.api.auth import BearerToken, Request
from memweb.api.memories import UndoQuery
from memweb.api.wire import FromQueryString
from reconcile.catalogue import PASS_NAMES
from reconcile.models import Run
from reconcile.runs import reports
from reconcile.runs.reports import RunReport
from reconcile.service import status, undoing
from reconcile.service.runs import reviewing, run_settings, running

router = Router(tags=["runs"], auth=BearerToken(whole_store=True))
RunSettings: Any = run_settings.settings_schema()


class RunRequest(Input):
    mode: Annotated[Literal["dry_run", "apply"], schemas.OrDefault] = "dry_run"
    passes: list[Name] | None = Field(
        default=None, description=f"Of {', '.join(PASS_NAMES)}. Default: as saved."
    )
    budget_usd: Dollars | None = Field(default=None, description="A hard limit, up to the saved one.")

    def plan(self, request: Request) -> Run:
        return running.plan_run(
            preview=self.mode == "dry_run",
            passes=self.passes,
            budget_usd=self.budget_usd,
            actor=request.auth.actor,
        )


class WindowQuery(FromQueryString, schemas.Window):
    pass


@dataclass
class RunPage:
    runs: list[reports.RunView]
    next_offset: int | None


@dataclass
class ActionPage:
    actions: list[reports.ActionView]
    next_offset: int | None


@dataclass
class ChangePage:
    changes: list[status.ChangeView]
    next_offset: int | None


@dataclass
class Stopped:
    stopped: bool


@dataclass(kw_only=True)
class RunReverted(UndoReport):
    run_id: UUID


@router.post("/reconcile", response=RunReport)
def reconcile(request: Request, body: RunRequest | None = None) -> RunReport:
    """Preview or carry out a run, and answer when it ends. 409 if another is applying."""
    # Only one run applies at a time, and giving up would leave it half done.
    with limited_waits(False):
        return reports.report_of(running.execute((body or RunRequest()).plan(request)))


@router.post("/reconcile/stream", openapi_extra=stream.OPENAPI)
def reconcile_with_progress(request: Request, body: RunRequest | None = None) -> StreamingHttpResponse:
    """The same, as JSON lines: `item` and `ping` while it runs, then `done` with the report, or `error`."""
    return stream.respond((body or RunRequest()).plan(request))


@router.get("/reconcile/runs", response=RunPage)
def list_runs(request: Request, page: Query[WindowQuery]) -> RunPage:
    """Runs, newest first."""
    return RunPage(*page.fetch(reports.list_runs))


@router.get("/reconcile/runs/{id}", response=RunReport)
def read_run(request: Request, id: str) -> RunReport:
    """A run's report, as far as it has got."""
    return reports.report_of(reports.find_run(id))


@router.get("/reconcile/runs/{id}/actions", response=ActionPage)
def list_actions(request: Request, id: str, page: Query[WindowQuery]) -> ActionPage:
    """What a run found, with the held-back findings last."""
    return ActionPage(*page.fetch(partial(reports.actions_of, reports.find_run(id))))


@router.post("/reconcile/actions/{id}/answer", response=reviewing.Reviewed)
def answer_action(request: Request, id: str, body: schemas.Verdict) -> reviewing.Reviewed:
    """Approve a finding, which carries out one that was held back, or reject it, which takes it back."""
    return (
        reviewing.approve(id, request.auth)
        if body.decision == "approved"
        else reviewing.reject(id, request.auth)
    )


@router.post("/reconcile/{id}/stop", response=Stopped)
def stop_run(request: Request, id: str) -> Stopped:
    """Stop a run before its next paid call or batch. `stopped` is false if it had already ended."""
    return Stopped(running.stop_run(id))


@router.post("/reconcile/{id}/revert", response=RunReverted)
def revert_run(request: Request, id: str, asked: Query[UndoQuery]) -> RunReverted:
    """Take back a run."""
    report = undoing.undo_run(id, request.auth, with_later=asked.with_later)
    return RunReverted(**vars(report), run_id=report.id)


@router.post("/reconcile/{id}/redo", response=reviewing.Redone)
def redo_run(request: Request, id: str) -> reviewing.Redone:
    """Make the repairs of an undone run again."""
    return reviewing.redo(id, request.auth)


@router.get("/reconcile/settings", response=RunSettings)
def read_settings(request: Request) -> Any:
    """The passes, budget and schedule."""
    return run_settings.current_settings()


@router.post("/reconcile/settings", response=RunSettings)
def change_settings(request: Request, body: RunSettings | None = None) -> Any:
    """Change any of the settings. A saved budget can only be lowered."""
    return run_settings.change_settings(
        body.model_dump(exclude_unset=True) if body else {}, request.auth.actor
    )


@router.get("/changes", response=ChangePage)
def list_changes(request: Request, page: Query[WindowQuery]) -> ChangePage:
    """What `/undo` can take back, newest first."""
    return ChangePage(*page.fetch(status.list_changes))


@router.get("/status", response=status.StoreStatus)
def read_status(request: Request) -> status.StoreStatus:
    """Counts, backlog and models."""
    return status.status()
