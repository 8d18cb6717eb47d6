"""A scan of memories that are in no store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memories.models import Memory
from memories.progress import Progress
from memories.rules.times import windows
from memories.rules.times.moments import local
from reconcile.detection import places, sweep
from reconcile.detection.detector import Question
from reconcile.detection.reasons import explain
from reconcile.detection.statements import Sentence, Statement
from reconcile.detection.sweep import Judged
from reconcile.detection.vectors import SentenceVectors
from reconcile.detection.verdicts import WHOLE, Relation, Verdict
from reconcile.inbox import filing
from reconcile.scanning.groups import Group, Quote

# A compatible pair with this chance of clashing after all is listed as doubtful.
LEAST_DOUBT = 0.15


class Audited:
    """The memories of an audit. Exact copies are judged once, and listed wherever one of them is."""

    def __init__(self, memories: list[Memory]) -> None:
        alike = defaultdict(list)
        for memory in memories:
            window = (memory.valid_from, memory.valid_until) if memory.valid_until else None
            alike[memory.text_key, memory.type, memory.task_status, window].append(memory)
        self.copies = {Statement.of(copies[0]): copies for copies in alike.values()}

    def questions(self, vectors: SentenceVectors, progress: Progress) -> list[Question]:
        workspaces = defaultdict(list)
        for statement, [memory, *_] in self.copies.items():
            workspaces[memory.workspace].append(statement)
        return [
            question
            for statements in workspaces.values()
            for question in sweep.questions_among(statements, vectors, progress)
            if windows.overlap(*(self.copies[side.statement][-1] for side in (question.a, question.b)))
        ]

    def _slot_conflicts(self) -> Iterator[Judged]:
        """What an import would put in the inbox at once."""
        statements = {copies[-1]: statement for statement, copies in self.copies.items()}
        for first, *rest in filing.disputed_groups(statements):
            rival = next(memory for memory in rest if memory.value != first.value)
            for memory in rest:
                ends = (rival if memory.value == first.value else first), memory
                a, b = (statements[end].sentence(0) for end in ends)
                yield Judged(a, b, Verdict(Relation.CONTRADICTION, 1.0))

    def contradictions(self, pairs: list[Judged]) -> list[Group]:
        return self._disagreements([*self._slot_conflicts(), *_clashes(pairs)])

    def doubtful(self, pairs: list[Judged]) -> list[Group]:
        reported = {sentence for pair in _clashes(pairs) for sentence in (pair.a, pair.b)}
        compatible = (pair for pair in pairs if pair.verdict.relation == Relation.COMPATIBLE)
        doubts = (pair for pair in compatible if pair.verdict.confidence >= LEAST_DOUBT)
        return self._disagreements([pair for pair in doubts if not {pair.a, pair.b} <= reported])

    def _disagreements(self, pairs: list[Judged]) -> list[Group]:
        found = []
        for group in sweep.linked(pairs):
            first, second, verdict = group[0]
            a, b = sorted((first, second), key=lambda side: side.statement.arrival)
            kind = "conflict" if verdict.confidence == 1 else "possible"
            sentences = [sentence for pair in group for sentence in (pair.a, pair.b)]
            found.append(self._group(kind, explain(a, b), verdict.confidence, sentences))
        return found

    def restatements(self, pairs: list[Judged]) -> list[Group]:
        """All the copies and wordings of one fact make one group, which is as sure as its least sure link."""
        disputed = {(pair.a.statement, pair.b.statement) for pair in _clashes(pairs)}
        whole = {statement: statement.sentence(WHOLE) for statement in self.copies}
        alike = [
            pair
            for pair in pairs
            if pair.verdict.relation in (Relation.RESTATEMENT, Relation.LIKELY_RESTATEMENT)
            and (pair.a.statement, pair.b.statement) not in disputed
        ]
        # A sentence is quoted by itself only where the rest of its memory is not repeated.
        as_a_whole = {side.statement for pair in alike for side in (pair.a, pair.b) if side.number == WHOLE}

        def quoted(side: Sentence) -> Sentence:
            return whole[side.statement] if side.statement in as_a_whole else side

        links = [Judged(quoted(a), quoted(b), verdict) for a, b, verdict in alike]
        links += [
            Judged(whole[statement], whole[statement], Verdict(Relation.RESTATEMENT, 1.0))
            for statement, copies in self.copies.items()
            if len(copies) > 1 and places.may_restate(statement, statement)
        ]
        found = []
        for group in sweep.linked(links):
            sentences, least = (
                [sentence for link in group for sentence in (link.a, link.b)],
                group[-1].verdict,
            )
            if any(link.verdict.relation == Relation.LIKELY_RESTATEMENT for link in group):
                kind, reason = "likely", "They probably say the same."
            elif len({sentence.quote for sentence in sentences}) > 1:
                kind, reason = "reworded", "They say the same in other words."
            else:
                kind, reason = "exact", "The same text, word for word."
            found.append(self._group(kind, reason, least.confidence, sentences))
        return found

    def _group(self, kind: str, reason: str, confidence: float, sentences: Iterable[Sentence]) -> Group:
        found = {(memory, each.quote): each for each in sentences for memory in self.copies[each.statement]}
        are_dated = all(memory.dated for memory, _ in found)
        ordered = sorted(found, key=lambda place: (are_dated and place[0].valid_from, place[0].id.int))
        quotes = [_quote(memory, found[memory, quote]) for memory, quote in ordered]
        return Group(kind, ordered[0][0].workspace, reason, confidence, quotes)


def _clashes(pairs: list[Judged]) -> list[Judged]:
    return [pair for pair in pairs if pair.verdict.relation == Relation.CONTRADICTION]


def _quote(memory: Memory, sentence: Sentence) -> Quote:
    """A note keeps its line breaks, so a sentence further down can be given its own line."""
    source = memory.source or memory.path
    file, _, line = source.rpartition(":")
    if line.isdecimal() and "lines" in memory.structure:
        source = f"{file}:{int(line) + sentence.statement.lines_down(sentence.quote)}"
    date = local(memory.valid_from).date().isoformat() if memory.dated else None
    return Quote(source, sentence.quote, memory.body, memory.context, date)
