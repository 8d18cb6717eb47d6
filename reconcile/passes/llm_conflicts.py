"""The `llm_conflicts` pass: a paid model settles the conflicts that dates and sources decide."""

from memories.rules import context as contexts
from memories.rules.vocabulary import Status
from memories.vectors import index_queue
from reconcile.inbox import listing
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Finding, Item
from reconcile.paid.prompts import ConflictDecision, Note, conflict_prompt
from reconcile.paid.settling import Case, settle
from reconcile.runs.run_context import RunContext

_OUTCOMES = {
    Action.KEEP_NEW: "Kept the new one.",
    Action.KEEP_EXISTING: "Kept an existing one.",
    Action.KEEP_BOTH: "Kept all.",
}


def run(context: RunContext) -> None:
    settle(context, Item.Kind.CONFLICT, case_of)
    # What remains of the sides that lost a sentence.
    index_queue.index_backlog()


def case_of(item: Item) -> Case | None:
    sides = [side for side in listing.sides_of([item])[item.id] if side.status == Status.ACTIVE]
    if len(sides) < 2:
        return None
    new, *existing = sides
    shown = [side.id for side in sides]

    def verdict(answer: ConflictDecision) -> tuple[Answer, Finding] | None:
        if answer.action == "unsure":
            return None
        action, candidate = Action(answer.action), None
        if action == Action.KEEP_EXISTING:
            number = answer.candidate
            if not number and len(existing) == 1:
                number = 1
            if not 1 <= number <= len(existing):
                return None
            candidate = str(existing[number - 1].id)
        finding = Finding(
            kind=Finding.Kind.CONFLICT,
            category=Finding.Category.MODEL_CONFLICT,
            subjects=shown,
            reason=_OUTCOMES[action],
        )
        return Answer(action, candidate, seen=shown), finding

    return Case(item, conflict_prompt(_evidence(new), [_evidence(side) for side in existing]), verdict)


def _evidence(memory: listing.SideView) -> dict[str, object]:
    moments = {
        "written": memory.asserted_at,
        "valid_from": memory.valid_from if memory.dated else None,
        "valid_until": memory.valid_until,
    }
    under = contexts.shown(memory.context)
    evidence: dict[str, object] = {
        "context": under,
        "text": Note(memory.content, under),
        "source": memory.source,
    }
    if memory.remains:
        evidence["sentence_at_issue"] = Note(memory.quote, under)
    evidence |= {name: moment.isoformat(timespec="seconds") for name, moment in moments.items() if moment}
    return {name: value for name, value in evidence.items() if value}
