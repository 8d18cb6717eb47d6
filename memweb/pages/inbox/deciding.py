"""Answering, reverting and undoing, one item or many."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from memories.errors import InvalidInput, WrongState
from memories.ids import new_id, parse_id
from memweb.pages import rendering, wording
from memweb.pages.inbox import cards
from memweb.pages.inbox.showing import DECISIONS, address, frame, last_decision, queue_of, show
from reconcile.inbox import queues
from reconcile.inbox.answers import Action, Answer, action_named
from reconcile.inbox.listing import find_item
from reconcile.models import Item
from reconcile.service import answering, undoing
from reconcile.service.access import SIGNED_IN
from reconcile.service.files import syncing

DECISIONS_KEPT = 50
BULK_SHOWN = 100
BULK_CHOICES = {
    "newest": ("1", "Keep the newest", "In each conflict or contradiction, the older sides become history."),
    "oldest": (
        "2",
        "Keep the oldest",
        "In each conflict or contradiction, the newer sides are rejected as wrong.",
    ),
    "fold": ("3", "Fold", "Restatements fold into the oldest wording, and names into the first one shown."),
    "all": ("0", "Keep everything", "Nothing is retired or folded, and these are not raised again."),
}


def _ids(text: str) -> list[UUID]:
    return [each for each in map(parse_id, text.split()) if each]


def _remember(request: HttpRequest, decision: UUID, item: UUID | None, label: str) -> None:
    entry = {"id": str(decision), "item": item and str(item), "label": label}
    request.session[DECISIONS] = [*request.session.get(DECISIONS, []), entry][-DECISIONS_KEPT:]


def _forget(request: HttpRequest, key: str, value: str) -> None:
    request.session[DECISIONS] = [each for each in request.session.get(DECISIONS, []) if each[key] != value]


@require_POST
def answer(request: HttpRequest, item_id: UUID) -> HttpResponse:
    queue, item = queue_of(request), find_item(item_id)
    action, _, detail = request.POST.get("choice", "").partition(" ")
    several, content = detail == "several", request.POST.get("content") if action == Action.MERGE else None
    content = content and content.replace("\r\n", "\n")
    given = Answer(
        action_named(action),
        None if several else detail,
        content,
        several,
        _ids(request.POST.get("seen", "")),
        whole="whole" in request.POST,
    )
    try:
        decided = answering.answer_item(item_id, given, SIGNED_IN)
    except WrongState as error:
        item = find_item(item_id)
        problem = error if item.is_pending else "This was settled elsewhere, so your answer was not applied."
        return show(request, queue, item, problem=problem, typed=content)
    item.resolution = action
    label = "Marked as holding several values" if several else cards.outcome(item)
    _remember(request, decided.decision_id, item_id, label)
    has_patch = bool(syncing.pending_after(decided.decision_id))
    return show(request, queue, item, advance=True, notice=f"{label}.", can_undo=True, has_patch=has_patch)


@require_POST
def revert(request: HttpRequest, item_id: UUID) -> HttpResponse:
    queue = queue_of(request)
    report = undoing.revert_item(item_id, SIGNED_IN)
    notice = " ".join(["Reverted. It is open again.", *wording.file_outcome(report)])
    _forget(request, "item", str(item_id))
    return show(request, queue, find_item(item_id), notice=notice)


@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    """Only the last decision, and only if the page showed it as the last. One that resists stays the last."""
    queue, decision = queue_of(request), request.POST.get("decision", "")
    last = last_decision(request) or {}
    outcome: dict[str, Any]
    if last.get("id") != decision:
        outcome = {"problem": "That is no longer your last decision, so nothing was undone."}
    elif "skip" in request.POST:
        outcome = {"notice": "Left as it is. The Console can try again later."}
    elif (report := undoing.undo(decision, SIGNED_IN)).skips:
        outcome = {"problem": wording.undo_outcome(report), "blocked": decision}
    else:
        outcome = {"notice": wording.undo_outcome(report)}
    if "notice" in outcome:
        _forget(request, "id", decision)
    return show(request, queue, Item.objects.filter(id__in=_ids(last.get("item") or "")).first(), **outcome)


@require_http_methods(["GET", "POST"])
def bulk(request: HttpRequest) -> HttpResponse:
    queue = queue_of(request)
    if queue.view == queues.RESOLVED:
        queue = replace(queue, view="")
    if request.method == "POST":
        return _answer_in_bulk(request, queue)
    shown_at = new_id()
    kinds = dict(queue.items.values_list("kind").annotate(Count("id")))
    rows = cards.rows(list(queue.ordered()[:BULK_SHOWN]))
    choices = [
        cards.Choice(*BULK_CHOICES[rule], rule)
        for rule, actions in queues.BULK_RULES.items()
        if actions.keys() & kinds.keys()
    ]
    total = sum(kinds.values())
    context = {
        "rows": rows,
        "choices": choices,
        "total": total,
        "rest": total - len(rows),
        "shown_at": shown_at,
    }
    return rendering.page(request, "inbox/bulk.html", frame(queue) | context)


def _answer_in_bulk(request: HttpRequest, queue: queues.Queue) -> HttpResponse:
    form = request.POST
    chosen, shown_at = set(_ids(" ".join(form.getlist("item")))), parse_id(form.get("shown_at", ""))
    if "rest" in form:
        chosen |= set(queue.items.values_list("id", flat=True)) - set(_ids(form.get("shown", "")))
    answers = queues.bulk_answers(form.get("rule", ""), chosen, shown_at, "whole" in form) if shown_at else {}
    if not answers:
        raise InvalidInput("Tick at least one item that this answer applies to.")
    report = answering.answer_many(answers, SIGNED_IN)
    label = f"Resolved {report.decided:,} at once"
    _remember(request, report.decision_id, None, label)
    left = len(chosen) - report.decided
    unfit = f" Left {left:,} alone that had changed, had closed or were of another kind." if left else ""
    patch = " A patch waits under Sources." if syncing.pending_after(report.decision_id) else ""
    messages.success(request, f"{label}.{unfit}{patch} Press u to undo.")
    return redirect(address(replace(queue, query="")))
