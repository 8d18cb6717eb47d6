"""A person's verdict on one finding of a run."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from memories.db.locks import lock_workspaces
from memories.errors import NotFound, WrongState
from memories.ids import id_to_find
from memories.journal.record import recording
from memories.models import Change, UndoEntry
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Finding, Item
from reconcile.runs import reports
from reconcile.runs.applying import Applier
from reconcile.runs.screening import REPAIRS, Screen
from reconcile.service import answering
from reconcile.service.access import OWNER, Access
from reconcile.service.undoing import refusal, take_back


@dataclass
class Reviewed:
    id: UUID
    decision: str
    applied: bool
    taken_back: bool = False


def _locked(ref: str | UUID, undone_too: bool = False) -> Finding:
    finding = Finding.objects.filter(id=id_to_find(ref)).first()
    if finding is None:
        raise NotFound(f"No finding has the id {str(ref)[:80]!r}.")
    lock_workspaces([finding.workspace])
    finding.refresh_from_db()
    if finding.decision and not (undone_too and finding.decision == Finding.Decision.UNDONE):
        raise WrongState(f"It was already {finding.decision}.")
    return finding


def _conclude(finding: Finding, decision: str) -> Reviewed:
    finding.decision = decision
    finding.save()
    answering.note_attention()
    return Reviewed(finding.id, decision, finding.applied)


@transaction.atomic
def approve(ref: str | UUID, access: Access = OWNER) -> Reviewed:
    """Agree with a finding. One that was held back, only previewed or undone is carried out now."""
    finding = _locked(ref, undone_too=True)
    is_undone = finding.decision == Finding.Decision.UNDONE
    if finding.category in Finding.BY_MODEL and is_undone:
        raise WrongState("It was a model's answer, and was undone. Answer the item in the inbox.")
    is_due = (is_undone or not finding.applied) and finding.kind != Finding.Kind.ALARM
    if is_due:
        _, done = _carry_out([finding], access)
        if not done:
            raise WrongState("It no longer applies: what it is about has changed or been dealt with.")
    return _conclude(finding, Finding.Decision.APPROVED)


@dataclass
class Redone:
    id: UUID
    decision_id: UUID
    redone: int
    no_longer_apply: int


@transaction.atomic
def redo(ref: str | UUID, access: Access = OWNER) -> Redone:
    """Make the repairs of an undone run again, as one change. Later runs leave them alone until then."""
    run = reports.find_run(ref)
    undone = run.findings.filter(decision=Finding.Decision.UNDONE, kind__in=REPAIRS).exclude(
        category__in=Finding.BY_MODEL
    )
    lock_workspaces(undone.values_list("workspace", flat=True))
    findings = list(undone.order_by("id"))
    change, done = _carry_out(findings, access)
    if not done:
        raise WrongState("That run has no undone repair that still applies.")
    for finding in done:
        finding.decision = Finding.Decision.APPROVED
    Finding.objects.bulk_update(done, ["decision", "step", "applied"], batch_size=500)
    return Redone(run.id, change.id, len(done), len(findings) - len(done))


def _carry_out(findings: list[Finding], access: Access) -> tuple[Change, list[Finding]]:
    done = []
    with recording(
        Change.Kind.DECISION, {finding.workspace for finding in findings}, access.actor
    ) as journal:
        screen = Screen(findings)
        applier = Applier(screen)
        for finding in findings:
            is_undone = finding.decision == Finding.Decision.UNDONE
            if screen.still_applies(finding) if is_undone else screen.admits(finding):
                applier.apply(journal, finding)
                done.append(finding)
        applier.finish()
        journal.change.summary = {"approved": len(done)}
    return journal.change, done


@transaction.atomic
def reject(ref: str | UUID, access: Access = OWNER) -> Reviewed:
    """Disagree with a finding: take it back if any run carried it out, and never propose it again."""
    finding = _locked(ref)
    subjects = finding.subjects
    same = Finding.objects.filter(
        kind=finding.kind, subjects__contains=subjects, subjects__contained_by=subjects
    )
    in_force = same.filter(applied=True, decision__in=["", Finding.Decision.APPROVED])
    carried_out = [finding] if finding.applied else list(in_force.order_by("-id"))
    for each in carried_out:
        _withdraw(each, access)
    Finding.objects.filter(id__any=[each.id for each in carried_out]).update(
        decision=Finding.Decision.REJECTED
    )
    reviewed = _conclude(finding, Finding.Decision.REJECTED)
    reviewed.taken_back = bool(carried_out) and finding.kind != Finding.Kind.ALARM
    return reviewed


def _withdraw(finding: Finding, access: Access) -> None:
    if finding.kind == Finding.Kind.POSSIBLE and finding.item:
        if Item.objects.pending().filter(id=finding.item).exists():
            answering.answer_item(finding.item, Answer(Action.DISMISS), access)
    elif finding.step and (entry := UndoEntry.objects.filter(step=finding.step).order_by("id").first()):
        report = take_back(entry.change, finding.step, access)
        if report.skips:
            raise refusal(report, "It cannot be taken back")
        if finding.kind == Finding.Kind.RETIRE:
            _take_back_moved_labels(entry, finding, access)


def _take_back_moved_labels(retirement: UndoEntry, finding: Finding, access: Access) -> None:
    """In a journal of release 0.1.0, the tags that a fold moved are a step of their own, just before it."""
    before = retirement.change.entries.filter(
        id=retirement.id - 1, row=finding.subjects[1], undone=False
    ).first()
    if before and not Finding.objects.filter(step=before.step).exists():
        take_back(retirement.change, before.step, access)
