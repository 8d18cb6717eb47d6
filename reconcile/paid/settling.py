"""Has the model answer pending inbox items, as `llm_entities` and `llm_conflicts` both do."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone

from memories.rules.text import digest
from reconcile.inbox.answers import Answer
from reconcile.models import Doubt, Finding, Item
from reconcile.paid import session
from reconcile.paid.prompts import Prompt, one_line
from reconcile.runs.run_context import RunContext

LARGEST_PROMPT = 300_000


@dataclass
class Case:
    """An item as the model sees it. `verdict` reads the model's answer, and gives None if it is unsure."""

    item: Item
    prompt: Prompt
    verdict: Callable[[Any], tuple[Answer, Finding] | None]


def waiting_items(kind: str) -> QuerySet[Item]:
    """Those that the model has not seen come first. It never gets back one on which it was overruled."""
    overruled = Finding.objects.filter(
        category__in=Finding.BY_MODEL,
        decision__in=(Finding.Decision.UNDONE, Finding.Decision.REJECTED),
        item__isnull=False,
    )
    items = Item.objects.pending().filter(kind=kind).exclude(id__in=overruled.values("item"))
    items = items.exclude(model=Item.EARLIER_FOLD)
    return items.order_by(F("doubt__asked_at").asc(nulls_first=True), "-confidence", "id")


def settle(context: RunContext, kind: str, case_of: Callable[[Item], Case | None]) -> None:
    if not session.may_ask(context) or not (ids := list(waiting_items(kind).values_list("id", flat=True))):
        return
    tally: Counter[str] = Counter()
    with session.asking(context) as caller:
        model = caller.server.provider.model
        with closing(caller.answers(_cases(context, ids, case_of, model, tally))) as answers:
            for case, answer in answers:
                tally["refused" if context.is_switched_off() else _apply(context, case, answer, model)] += 1
                context.report_progress(tally.total(), len(ids))
        for outcome, note in _NOTES.items():
            if tally[outcome]:
                context.note(note.format(count=tally[outcome], name=context.run.current_pass))


_NOTES = {
    "unsure": "The model was unsure of {count:,}. They stay in the inbox.",
    "doubted": "{count:,} that the model was unsure of before were not sent again; `--pass {name}` alone does.",
    "overtaken": "{count:,} were answered or changed while the model was deciding. Its answers were dropped.",
    "refused": "{count:,} were being decided when runs were switched off. The answers were dropped.",
    "large": "{count:,} are too large to send.",
}


def _cases(
    context: RunContext,
    ids: list[UUID],
    case_of: Callable[[Item], Case | None],
    model: str,
    tally: Counter[str],
) -> Iterator[tuple[Case, Prompt]]:
    """Each item is read just before its call, so that none is paid for that was answered meanwhile."""
    asks_again = len(context.run.passes) == 1
    doubts = {} if asks_again else dict(Doubt.objects.filter(item__any=ids).values_list("item", "shown"))
    for item_id in ids:
        item = Item.objects.pending().filter(id=item_id).first()
        case = case_of(item) if item else None
        if case is None:
            tally["closed"] += 1
        elif case.prompt.size > LARGEST_PROMPT:
            tally["large"] += 1
        elif doubts.get(item_id) == _shown(case, model):
            tally["doubted"] += 1
        else:
            yield case, case.prompt


def _shown(case: Case, model: str) -> bytes:
    return digest(f"{model}\n{case.prompt.data}")


def _apply(context: RunContext, case: Case, answer: Any, model: str) -> str:
    verdict = case.verdict(answer) if answer else None
    if verdict is None:
        # A failure only sends the item to the back of the queue.
        doubt = {"shown": _shown(case, model) if answer else b"", "asked_at": timezone.now()}
        Doubt.objects.update_or_create(item_id=case.item.id, defaults=doubt)
        return "unsure" if answer else "failed"
    decision, finding = verdict
    reason = one_line(answer.reason)
    if finding.is_about_entities and case.prompt.is_quoted_in(reason):
        # The memories shown are not sides of this item, so `erase` would not find their words here.
        reason = ""
    finding.workspace, finding.model = case.item.workspace, model
    finding.reason = f"{finding.reason} {reason}".strip()
    decided = context.decide(case.item, replace(decision, by_model=model, rationale=reason), finding)
    return "decided" if decided else "overtaken"
