"""The `llm_recheck` pass: a paid model compares each due belief with its nearest, each pair once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memories.db.sql import fetch
from memories.models import Memory
from memories.rules.context import shown
from memories.rules.times import windows
from reconcile.detection.places import may_compare
from reconcile.detection.statements import Statement
from reconcile.inbox.asked import AskedBefore
from reconcile.models import Finding, Recheck
from reconcile.paid import session
from reconcile.paid.beliefs import BELIEFS_PER_RUN, Neighbourhoods, due_beliefs
from reconcile.paid.prompts import Clashes, Note, Prompt, recheck_prompt
from reconcile.paid.quotes import verified_clashes
from reconcile.runs.run_context import RunContext

# Long neighbours are spread over several calls, never cut.
CHARS_PER_CALL = 24_000

BothIds = frozenset[UUID]


class Request(NamedTuple):
    belief: Memory
    others: list[Memory]

    @property
    def pairs(self) -> list[BothIds]:
        return [frozenset((self.belief.id, other.id)) for other in self.others]


def run(context: RunContext) -> None:
    if not session.may_ask(context):
        return
    most = None if context.run.budget_usd is not None else BELIEFS_PER_RUN
    due = list(due_beliefs().values_list("id", flat=True)[:most])
    if not due:
        return
    sweep = _Sweep(context, due, most)
    with session.asking(context) as caller:
        with closing(caller.answers(sweep.requests())) as answers:
            for request, answer in answers:
                sweep.record(request, answer, caller.server.provider.model)
        context.count_scanned(sweep.checked)
        if sweep.unverified:
            context.note(f"{sweep.unverified:,} findings were dropped, because their quotes did not hold.")
        if left := due_beliefs().count():
            context.note(f"Checked {sweep.checked:,} beliefs; {left:,} are still due.")


class _Sweep:
    """A belief is checked once all of its pairs are judged, whichever side's call carried them."""

    def __init__(self, context: RunContext, due: list[UUID], most_calls: int | None) -> None:
        self.context = context
        self.due = due
        self.most_calls = most_calls
        self.neighbourhoods = Neighbourhoods(context.note)
        self.missing: dict[UUID, set[BothIds]] = {}
        self.sent: set[BothIds] = set()
        self.judged: set[BothIds] = set()
        self.checked = self.unverified = 0

    def requests(self) -> Iterator[tuple[Request, Prompt]]:
        calls = 0
        for start in range(0, len(self.due), BELIEFS_PER_RUN):
            for belief, others in self._unjudged(self.due[start : start + BELIEFS_PER_RUN]):
                pairs = {frozenset((belief.id, other.id)): other for other in others}
                self.missing[belief.id] = pairs.keys() - self.judged
                self._mark_checked([belief.id])
                unsent = [other for pair, other in pairs.items() if pair not in self.sent]
                for part in _parts(_still_active(belief, unsent)):
                    if calls == self.most_calls:
                        return
                    calls += 1
                    request = Request(belief, part)
                    self.sent.update(request.pairs)
                    yield request, _prompt(request)

    def _unjudged(self, ids: Sequence[UUID]) -> Iterator[tuple[Memory, list[Memory]]]:
        """Each belief with the neighbours that no earlier call and no inbox item has dealt with."""
        beliefs = Memory.objects.comparable().filter(id__any=ids)
        nearest = self.neighbourhoods.of(list(beliefs))
        involved = set(nearest).union(*nearest.values())
        memories = {memory.id: memory for memory in Memory.objects.comparable().filter(id__any=involved)}
        paid_for = Recheck.objects.filter(memory__any=involved).values_list("memory", "judged")
        judged = defaultdict(set, {memory: set(others) for memory, others in paid_for})
        asked_before = AskedBefore(involved)
        for belief in [memories[each] for each in ids if each in nearest and each in memories]:
            others = [memories[each] for each in nearest[belief.id] if each in memories]
            yield (
                belief,
                [
                    other
                    for other in others
                    if other.id not in judged[belief.id]
                    and belief.id not in judged[other.id]
                    and other.text_key != belief.text_key
                    and windows.overlap(belief, other)
                    and may_compare(Statement.of(belief), Statement.of(other))
                    and not asked_before.with_all((belief.id, other.id))
                ],
            )

    def record(self, request: Request, answer: Clashes | None, model: str) -> None:
        belief, others = request
        if answer is None:
            _save_progress(belief.id, [], is_checked=False)
            return
        findings = []
        for clash in verified_clashes(answer, _note(belief), list(map(_note, others))):
            if clash is None:
                self.unverified += 1
                continue
            sides = [(belief, clash.belief_quote), (others[clash.other], clash.other_quote)]
            sides.sort(key=lambda side: side[0].arrival, reverse=True)
            findings.append(
                Finding(
                    kind=Finding.Kind.POSSIBLE,
                    category=Finding.Category.CONTRADICTION,
                    workspace=belief.workspace,
                    subjects=[memory.id for memory, _ in sides],
                    quotes=[quote for _, quote in sides],
                    reason=clash.reason,
                    confidence=clash.confidence,
                    model=model,
                )
            )
        self.judged.update(request.pairs)
        involved = [belief.id, *(other.id for other in others)]
        for memory in self.missing.keys() & involved:
            self.missing[memory].difference_update(request.pairs)
        with transaction.atomic():
            self.context.propose(findings)
            _save_progress(belief.id, involved[1:], is_checked=False)
        self._mark_checked(involved)

    def _mark_checked(self, beliefs: Collection[UUID]) -> None:
        for belief in [each for each in beliefs if self.missing.get(each) == set()]:
            del self.missing[belief]
            _save_progress(belief, [], is_checked=True)
            self.checked += 1
            self.context.report_progress(self.checked, len(self.due))


def _prompt(request: Request) -> Prompt:
    belief, others = request
    return recheck_prompt(_note(belief), list(map(_note, others)))


def _note(memory: Memory) -> Note:
    return Note(memory.body, shown(memory.context))


def _still_active(belief: Memory, others: list[Memory]) -> list[Memory]:
    """Asked just before the call, so that text which was erased meanwhile is not sent."""
    ids = [belief.id, *(other.id for other in others)]
    active = (
        set(Memory.objects.active().filter(id__any=ids).values_list("id", flat=True)) if others else set()
    )
    return [other for other in others if other.id in active and belief.id in active]


def _parts(others: list[Memory]) -> list[list[Memory]]:
    parts: list[list[Memory]] = []
    room = 0
    for other in others:
        if len(other.body) > room:
            parts.append([])
            room = CHARS_PER_CALL
        parts[-1].append(other)
        room -= len(other.body)
    return parts


def _save_progress(belief: UUID, judged: list[UUID], is_checked: bool) -> None:
    now = timezone.now()
    fetch(
        """
        INSERT INTO reconcile_recheck AS old (memory_id, tried_at, checked_at, judged)
        SELECT id, %s, %s::timestamptz, %s::uuid[] FROM memories_memory WHERE id = %s
        ON CONFLICT (memory_id) DO UPDATE SET tried_at = excluded.tried_at,
            checked_at = coalesce(excluded.checked_at, old.checked_at), judged = old.judged || excluded.judged
        """,
        [now, now if is_checked else None, judged, belief],
    )
