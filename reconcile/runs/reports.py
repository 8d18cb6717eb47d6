"""Runs and their findings as every interface shows them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from typing_extensions import TypedDict

from memories.errors import NotFound
from memories.ids import id_to_find
from memories.models import Change, Entity, Memory
from memories.read.browsing import page
from reconcile.models import Finding, Run
from reconcile.runs import liveness
from reconcile.runs.caps import CAPS

SUBJECTS_SHOWN = 20
# The field of a run that counts each kind of finding.
COUNTERS: dict[str, str] = {
    Finding.Kind.RETIRE: "retired",
    Finding.Kind.FOLD: "folded",
    Finding.Kind.QUESTION: "questions",
    Finding.Kind.CONFLICT: "conflicts_raised",
    Finding.Kind.POSSIBLE: "possible",
    Finding.Kind.ALARM: "alarms",
}


@dataclass
class RunView:
    id: UUID
    mode: str
    trigger: str
    status: str
    scanned: int
    retired: int
    folded: int
    questions: int
    conflicts_raised: int
    possible: int
    alarms: int
    decided: int
    backoff: int
    llm_calls: int
    spent_usd: float
    unconfirmed_usd: float
    spent_input_tokens: int
    spent_output_tokens: int
    error: str | None
    started_at: datetime
    finished_at: datetime | None
    reverted_at: datetime | None
    actor: str | None
    undo_state: str | None


# The functional form, because one public key is a Python keyword.
ActionView = TypedDict(
    "ActionView",
    {
        "id": UUID,
        "run_id": UUID | None,
        "kind": str,
        "class": str,
        "workspace": str,
        "memory_id": UUID,
        "candidate_id": UUID | None,
        "conflict_id": UUID | None,
        "reason": str,
        "texts": list[str],
        "confidence": float,
        "applied": bool,
        "surfaced": bool,
        "held_because": str | None,
        "decision": str | None,
        "created_at": datetime,
    },
)


@dataclass
class HeldBack:
    retire: int
    question: int
    conflict: int
    integrity: int


@dataclass
class RunReport:
    """`notes` says, by pass, what was not checked and why."""

    run: RunView
    actions: list[ActionView]
    held_back: HeldBack
    estimate: dict[str, Any] | None
    passes: list[str]
    notes: dict[str, list[str]]


def view_run(run: Run) -> RunView:
    return _view_runs([run])[0]


def _view_runs(runs: list[Run]) -> list[RunView]:
    changes = Change.objects.in_bulk([run.id for run in runs])
    copied = [field.name for field in fields(RunView) if field.name not in ("error", "actor", "undo_state")]
    return [
        RunView(
            **{name: getattr(run, name) for name in copied},
            error=run.error or None,
            actor=run.actor or None,
            undo_state=changes[run.id].undo_state if run.id in changes else None,
        )
        for run in runs
    ]


def find_run(ref: str | UUID) -> Run:
    liveness.mark_dead_runs()
    run = Run.objects.filter(id=id_to_find(ref)).first()
    if run is None:
        raise NotFound(f"No run has the id {str(ref)[:80]!r}.", ["List them with `memweb reconcile runs`."])
    return run


def list_runs(limit: int, offset: int = 0) -> list[RunView]:
    liveness.mark_dead_runs()
    return _view_runs(page(Run.objects.order_by("-started_at"), limit, offset))


def view_actions(findings: Sequence[Finding]) -> list[ActionView]:
    """`texts` has the words of each subject: its quote, its claim or its name."""
    ids = {subject for finding in findings for subject in finding.subjects[:SUBJECTS_SHOWN]}
    words = dict(Memory.objects.filter(id__any=ids).values_list("id", "claim"))
    words |= dict(Entity.objects.filter(id__any=ids - words.keys()).values_list("id", "name"))
    return [
        {
            "id": finding.id,
            "run_id": finding.run_id,
            "kind": finding.kind,
            "class": finding.category,
            "workspace": finding.workspace,
            "memory_id": finding.subjects[0],
            "candidate_id": finding.subjects[1] if len(finding.subjects) > 1 else None,
            "conflict_id": finding.item,
            "reason": finding.reason,
            "texts": finding.quotes
            or [words[each] for each in finding.subjects[:SUBJECTS_SHOWN] if each in words],
            "confidence": finding.confidence,
            "applied": finding.applied,
            "surfaced": finding.surfaced,
            "held_because": finding.held_because or None,
            "decision": finding.decision or None,
            "created_at": finding.created_at,
        }
        for finding in findings
    ]


def actions_of(run: Run, limit: int = 0, offset: int = 0) -> list[ActionView]:
    return view_actions(page(run.findings.order_by("-surfaced", "id"), limit, offset))


def report_of(run: Run) -> RunReport:
    held_back = HeldBack(**dict.fromkeys(CAPS, 0) | run.held_back)
    return RunReport(view_run(run), actions_of(run), held_back, run.estimate, run.passes, run.notes)
