"""The `rewordings` pass: folds proved restatements into the older memory, and asks about likely ones."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from memories.models import NOT_FACTS, Memory
from memories.rules.prose.sentences import sentences_of
from memories.rules.subjects import are_apart
from memories.rules.times import windows
from memories.rules.vocabulary import Cause, Status
from reconcile.detection.verdicts import WHOLE, Relation
from reconcile.models import Finding, Pair
from reconcile.passes import earlier_folds
from reconcile.passes.proof import are_proved_same
from reconcile.runs.run_context import RunContext
from reconcile.scanning import findings, scan

Kind = Finding.Kind
PROVED = "An older memory says the same, word for word."
LIKELY = "They seem to say the same thing."
_COLUMNS = (
    "workspace",
    "type",
    "body",
    "context",
    "status",
    "cause",
    "superseded_by",
    "created_at",
    "valid_from",
    "valid_until",
)


class Wording(NamedTuple):
    memory: Memory
    quote: str


Group = dict[Memory, Wording]


def run(context: RunContext) -> None:
    earlier_folds.ask_about_memories(context)
    scan.scan(context)
    alike = Pair.objects.filter(relation__in=[Relation.RESTATEMENT, Relation.LIKELY_RESTATEMENT])
    for side in ("older", "newer"):
        alike = alike.filter(
            Q(**{f"{side}__status": Status.ACTIVE}) | Q(**{f"{side}__cause": Cause.RESTATEMENT})
        ).exclude(**{f"{side}__type__in": NOT_FACTS})
    pairs = list(alike.order_by("-confidence", "id"))
    if not pairs:
        return
    ids = {each for pair in pairs for each in (pair.older_id, pair.newer_id)}
    memories = {memory.id: memory for memory in Memory.objects.filter(id__any=ids).only(*_COLUMNS)}
    pairs = [pair for pair in pairs if pair.older_id in memories and pair.newer_id in memories]
    rivals: dict[UUID, set[UUID]] = defaultdict(set)
    contradicted = findings.standing(Pair.objects.filter(newer__any=ids))
    for older, newer in contradicted.values_list("older", "newer"):
        rivals[newer].add(older)
    folds = _folds(pairs, memories, rivals, context.run.started_at)
    context.propose(folds)
    keepers = {m.id: m.superseded_by_id for m in memories.values() if m.superseded_by_id and not m.is_active}
    keepers |= {fold.subjects[0]: fold.subjects[1] for fold in folds}
    context.propose(_questions(pairs, memories, keepers, rivals))


def _folds(
    pairs: list[Pair], memories: dict[UUID, Memory], rivals: dict[UUID, set[UUID]], now: datetime
) -> list[Finding]:
    """Each copy goes into the oldest memory that it restates. Newest first, so its keeper is still active."""
    chosen: dict[UUID, Pair] = {}
    for pair in sorted(pairs, key=lambda pair: memories[pair.older_id].arrival):
        keeper, copy = memories[pair.older_id], memories[pair.newer_id]
        is_foldable = (
            keeper.is_active
            and copy.is_active
            and are_proved_same(keeper, copy)
            and windows.stands_for(keeper, copy, now)
            # Said again after a contradiction, it is the latest word, and folding would bury that.
            and not rivals[copy.id]
        )
        if is_foldable:
            chosen.setdefault(copy.id, pair)
    return [
        _finding(Kind.RETIRE, [memories[copy], memories[pair.older_id]], PROVED, 1.0, findings.RULES)
        for copy, pair in sorted(chosen.items(), key=lambda item: memories[item[0]].arrival, reverse=True)
    ]


def _questions(
    pairs: list[Pair], memories: dict[UUID, Memory], keepers: dict[UUID, UUID], rivals: dict[UUID, set[UUID]]
) -> list[Finding]:
    """One question for each group of wordings. An answer folds only the sentences that the group quotes."""
    groups: dict[Wording, Group] = {}
    best: list[tuple[Wording, Pair]] = []
    for pair in _one_for_each_two_memories(pairs):
        older = _wording(pair.older_id, pair.older_sentence, memories, keepers)
        newer = _wording(pair.newer_id, pair.newer_sentence, memories, keepers)
        if not (older and newer and windows.overlap(older.memory, newer.memory)):
            continue
        small, large = sorted((groups.get(each) or {each.memory: each} for each in (older, newer)), key=len)
        if _may_be_one_group(small, large, rivals):
            large |= small
            groups |= dict.fromkeys([*small.values(), older, newer], large)
            best.append((older, pair))
    questions: dict[int, Finding] = {}
    for member, pair in best:
        group = groups[member]
        if id(group) not in questions:
            sides = sorted(group, key=lambda memory: memory.arrival, reverse=True)
            question = _finding(Kind.QUESTION, sides, LIKELY, pair.confidence, pair.model or findings.RULES)
            question.quotes = [group[memory].quote for memory in sides]
            questions[id(group)] = question
    return list(questions.values())


def _one_for_each_two_memories(pairs: list[Pair]) -> list[Pair]:
    """The surest about single sentences, if there is one: the model can overlook a sentence of a whole text."""
    chosen: dict[tuple[UUID, UUID], Pair] = {}
    for pair in sorted(pairs, key=lambda pair: pair.older_sentence == WHOLE):
        chosen.setdefault((pair.older_id, pair.newer_id), pair)
    return [pair for pair in pairs if chosen[pair.older_id, pair.newer_id] is pair]


def _wording(
    memory_id: UUID, number: int, memories: dict[UUID, Memory], keepers: dict[UUID, UUID]
) -> Wording | None:
    """A folded memory is stood for by its keeper, unless either has more than the one sentence."""
    memory = memories.get(_keeper_of(memory_id, keepers))
    if memory is None or not memory.is_active:
        return None
    sentences = sentences_of(memory.body)
    if memory.id != memory_id and len(sentences) + len(sentences_of(memories[memory_id].body)) > 2:
        return None
    is_one_of_several = len(sentences) > 1 and number in range(len(sentences))
    return Wording(memory, sentences[number] if is_one_of_several else memory.body)


def _may_be_one_group(a: Group, b: Group, rivals: dict[UUID, set[UUID]]) -> bool:
    """Not if they share a memory, if any two contradict, or if any two are about different subjects."""
    if not a.keys().isdisjoint(b):
        return False
    for ours, theirs in ((a, b), (b, a)):
        contradicted = set().union(*(rivals[memory.id] for memory in ours))
        if contradicted and any(memory.id in contradicted for memory in theirs):
            return False
    contexts_a = {tuple(memory.context) for memory in a}
    contexts_b = {tuple(memory.context) for memory in b}
    return not any(are_apart(one, other) for one in contexts_a for other in contexts_b)


def _keeper_of(memory_id: UUID, keepers: dict[UUID, UUID]) -> UUID:
    seen = set()
    while memory_id in keepers and memory_id not in seen:
        seen.add(memory_id)
        memory_id = keepers[memory_id]
    return memory_id


def _finding(kind: str, memories: list[Memory], reason: str, confidence: float, model: str) -> Finding:
    return Finding(
        kind=kind,
        category=Finding.Category.RESTATEMENT,
        workspace=memories[0].workspace,
        subjects=[memory.id for memory in memories],
        reason=reason,
        confidence=confidence,
        model=model,
    )
