"""`apply --detect-contradictions`: what each op seems to contradict among its 5 nearest."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from django.utils import timezone

from memories.models import Memory
from memories.progress import Progress
from memories.results import PossibleContradiction
from memories.rules.times import windows
from memories.vectors.embedder import load_embedder
from memories.vectors.index_queue import text_for_vector
from memories.write.batch.batches import Batch
from memories.write.batch.entries import Entry
from memories.write.batch.nearby import BatchVectors, Near, nearby
from memories.write.drafts import stamp
from reconcile.detection import detector
from reconcile.detection.detector import Question
from reconcile.detection.model.judge import load_judge
from reconcile.detection.reasons import explain
from reconcile.detection.shortlist import LEAST_COSINE
from reconcile.detection.statements import Statement
from reconcile.detection.vectors import SentenceVectors
from reconcile.detection.verdicts import Relation, Verdict
from reconcile.models import Pair
from reconcile.scanning import pairs, scan

NEAREST = 5
OPS_PER_STEP = 32


class Judged(NamedTuple):
    """The question has the neighbour on side `a`, and the op on side `b`."""

    entry: Entry
    near: Near
    question: Question
    verdict: Verdict
    model: str


def report_contradictions(batch: Batch, embedded: BatchVectors, progress: Progress) -> list[Judged]:
    """Fill in each result. Raises ModelUnavailable, leaving them all null, if the model cannot be used."""
    judge, embedder = load_judge(), load_embedder()
    entries = [entry for entry in batch.entries if entry.memory.is_fact]
    nearest = nearby(entries, embedded, NEAREST, LEAST_COSINE)
    judged: list[Judged] = []
    for start in range(0, len(entries), OPS_PER_STEP):
        progress("Judging", start, len(entries))
        vectors = SentenceVectors(embedder)
        asked: list[tuple[Entry, Near, Question]] = []
        for entry in entries[start : start + OPS_PER_STEP]:
            vectors.adopt({text_for_vector(entry.memory): embedded.by_text[entry.memory.text_key]})
            asked += [(entry, *each) for each in _questions(entry, nearest[entry], vectors)]
        verdicts = detector.decide(judge, [question for *_, question in asked])
        for (entry, near, question), verdict in zip(asked, verdicts, strict=True):
            judged.append(Judged(entry, near, question, verdict, judge.name if question.needs_model else ""))
    progress("Judging", len(entries), len(entries))
    found: dict[Entry, dict[Memory, PossibleContradiction]] = {entry: {} for entry in batch.entries}
    for entry, near, question, verdict, _ in sorted(judged, key=lambda each: -each.verdict.confidence):
        if verdict.relation == Relation.CONTRADICTION and near.memory not in found[entry]:
            found[entry][near.memory] = PossibleContradiction(
                near.path,
                near.batch_index,
                question.a.quote,
                verdict.confidence,
                explain(question.a, question.b),
                near.memory.context,
            )
    for entry, contradictions in found.items():
        entry.result.possible_contradictions = list(contradictions.values())
    return judged


def _questions(
    entry: Entry, nearest: list[Near], vectors: SentenceVectors
) -> Iterator[tuple[Near, Question]]:
    written = _as_if_written(entry.memory)
    memories = ((near, near.memory if near.path else _as_if_written(near.memory)) for near in nearest)
    others = {Statement.of(memory): near for near, memory in memories if windows.overlap(written, memory)}
    pairs.adopt_stored({near.memory: statement for statement, near in others.items()}, vectors)
    for question in detector.shortlist(Statement.of(written), list(others), vectors):
        yield others[question.b.statement], question._replace(a=question.b, b=question.a)


def _as_if_written(memory: Memory) -> Memory:
    """An op that states no start has no window until it is written."""
    written = copy(memory)
    stamp(written, timezone.now())
    return written


def remember(batch: Batch, judged: list[Judged]) -> None:
    """Once the batch is written, keep the verdicts, and put the contradictions in the inbox."""
    written = {entry.memory.id for entry in batch.entries if entry.stored is entry.memory}
    pairs.remember(
        [
            pairs.new_pair(near.memory, entry.memory, question, verdict, model=model)
            for entry, near, question, verdict, model in judged
            if entry.memory.id in written
            and (near.path or near.memory.id in written)
            and near.memory.arrival < entry.memory.arrival
        ]
    )
    if any(each.verdict.relation == Relation.CONTRADICTION for each in judged):
        scan.file_contradictions(Pair.objects.filter(newer__any=written))
