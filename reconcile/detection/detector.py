"""The cascade: places and rules first, then a cheap score, then the model on what they leave open."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reconcile.detection import places, scoring
from reconcile.detection.rules import alignment, restatements
from reconcile.detection.rules.alignment import Clash
from reconcile.detection.rules.same_text import proves_same
from reconcile.detection.shortlist import Prospect, prospects
from reconcile.detection.statements import Sentence, Statement
from reconcile.detection.vectors import SentenceVectors
from reconcile.detection.verdicts import COMPATIBLE, WHOLE, Inference, Relation, Verdict

if TYPE_CHECKING:
    from reconcile.detection.model.judge import Judge

# Clashes are rarer in documents, where a false alarm therefore weighs more.
LEAST_CONFIDENCE = {"facts": 0.5, "documents": 0.6}
# Two plain facts in different slots seldom clash, though the model often finds one of them surprising.
LEAST_CONFIDENCE_ACROSS_SLOTS = 0.92
# What the model sees of a sentence's neighbours: the most promising if it reaches the first of these, and so on.
LEAST_PROMISES = {"facts": (0.004, 0.04, 0.25, 0.6), "documents": (0.02, 0.02, 0.025, 0.04)}
# With so few neighbours the model has time for the best of them, whatever its promise.
FEW_NEIGHBOURS = 12
QUESTIONS_PER_MEMORY = 24
# With less sign of a clash in one direction, the other direction is not worth a call.
WORTH_REVERSING = 0.35
LINK_COSINE, COPIES_LINKED = 0.78, 3
WHOLE_TEXTS_ASKED, MOST_SENTENCES_OF_A_WHOLE = 2, 4
RULE_CONFIDENCE = {Clash.SLOT: 0.97, Clash.NEGATION: 0.85, Clash.NUMBER: 0.8}
RIVAL_TOOLS_CONFIDENCE = 0.8


class Question(NamedTuple):
    """Two sentences, or two whole texts that may restate each other. `verdict` is that of the rules."""

    a: Sentence
    b: Sentence
    cosine: float
    verdict: Verdict = COMPATIBLE
    needs_model: bool = True

    @property
    def kind(self) -> str:
        return "documents" if self.a.statement.is_in_document or self.b.statement.is_in_document else "facts"

    def in_order(self) -> "Question":
        """With the earlier statement on side `a`."""
        return self if _is_earlier(self.a.statement, self.b.statement) else self._replace(a=self.b, b=self.a)


def shortlist(own: Statement, others: Sequence[Statement], vectors: SentenceVectors) -> list[Question]:
    """What the rules find between `own` and its candidates, and what is worth asking. `own` is on side `a`."""
    copies = sorted((other for other in others if _is_copy(own, other)), key=lambda other: other.arrival)
    proved = Verdict(Relation.RESTATEMENT, 1.0)
    found = [
        Question(own.sentence(WHOLE), other.sentence(WHOLE), 1.0, proved, needs_model=False)
        for other in copies
        # Exact copies under one context are the business of the write path and of the invariants pass.
        if (own.body, own.context) != (other.body, other.context) and places.may_restate(own, other)
    ][:COPIES_LINKED]
    others = [other for other in others if other not in copies]
    promising = [
        each for near in prospects(own, others, vectors) for each in _promising(near, len(others), own)
    ]
    promising.sort(key=lambda each: -each[0])
    questions = [question for _, question in promising[:QUESTIONS_PER_MEMORY]]
    return found + questions + _about_whole_texts(own, questions)


def _is_copy(a: Statement, b: Statement) -> bool:
    if a.content != b.content or a.stance != b.stance:
        return False
    return a.body == b.body or proves_same(a.body, b.body, a.context)


def _promising(near: list[Prospect], neighbours: int, own: Statement) -> Iterator[tuple[float, Question]]:
    kind = "documents" if own.is_in_document else "facts"
    least = list(LEAST_PROMISES[kind])
    if neighbours <= FEW_NEIGHBOURS:
        least[0] = LEAST_PROMISES["facts"][0]
    scored = ((scoring.score(f"{kind} promise", each.features), each) for each in near)
    is_linked = own.is_in_document
    for promise, prospect in sorted(scored, key=lambda each: -each[0]):
        question = _by_rules(prospect)
        if question.verdict != COMPATIBLE or (question.needs_model and _says_it_the_other_way(prospect)):
            yield 1.0, question
        elif not question.needs_model:
            continue
        elif least and promise >= least.pop(0):
            yield promise, question
        elif not is_linked and prospect.cosine >= LINK_COSINE and _is_earlier(prospect.other.statement, own):
            # Many wordings of one fact would pair off in cliques. A link from each to an older one joins them all.
            is_linked = True
            yield promise, question


def _is_earlier(a: Statement, b: Statement) -> bool:
    return a.arrival < b.arrival


def _says_it_the_other_way(prospect: Prospect) -> bool:
    """The same words under Do and Don't, or under To do and Done."""
    a, b = prospect.own, prospect.other
    return a.stance != b.stance and len(a.terms ^ b.terms) <= 2 <= len(a.terms & b.terms)


def _by_rules(prospect: Prospect) -> Question:
    a, b = prospect.own, prospect.other
    question = Question(a, b, prospect.cosine, needs_model=a.parsed.is_english and b.parsed.is_english)
    if places.use_rival_tools(a, b):
        return question._replace(
            verdict=Verdict(Relation.CONTRADICTION, RIVAL_TOOLS_CONFIDENCE), needs_model=False
        )
    if not places.wording_decides(a, b) or not (clash := alignment.clash_between(a.parsed, b.parsed)):
        return question
    is_settled = clash == Clash.SLOT and question.kind == "facts"
    verdict = Verdict(Relation.CONTRADICTION, RULE_CONFIDENCE[clash])
    return question._replace(verdict=verdict, needs_model=question.needs_model and not is_settled)


def _about_whole_texts(own: Statement, questions: list[Question]) -> list[Question]:
    """Where sentences of two short texts are close, one text may restate the other."""
    close = {
        each.b.statement: each.cosine
        for each in questions
        if each.cosine >= restatements.LEAST_COSINE
        and 2 < len(own.sentences) + len(each.b.statement.sentences) <= MOST_SENTENCES_OF_A_WHOLE
        and _may_restate(own, each.b.statement)
    }
    asked = list(close.items())[:WHOLE_TEXTS_ASKED]
    return [Question(own.sentence(WHOLE), other.sentence(WHOLE), cosine) for other, cosine in asked]


def _may_restate(a: Statement, b: Statement) -> bool:
    fewer, more = sorted((len(a.content), len(b.content)))
    return more <= 2 * fewer + 2 and places.may_restate(a, b)


def ask(judge: "Judge", questions: Sequence[Question]) -> list[list[Inference]]:
    """The model's answers to each question: from `a` to `b` and, if that gives cause, the reverse."""
    passages = [(each.a.passage(each.b), each.b.passage(each.a)) for each in questions]
    answers = [[answer] for answer in judge.infer(passages)]
    again = [
        n
        for n, ([answer], each) in enumerate(zip(answers, questions, strict=True))
        if answer.clashes >= WORTH_REVERSING
        or (answer.follows >= restatements.LIKELY and _may_restate(each.a.statement, each.b.statement))
    ]
    for n, answer in zip(again, judge.infer([passages[n][::-1] for n in again]), strict=True):
        answers[n].append(answer)
    return answers


def decide(judge: "Judge", questions: Sequence[Question]) -> list[Verdict]:
    """The final verdicts. Where the model is asked, its score replaces the rules' guess."""
    answers = iter(ask(judge, [each for each in questions if each.needs_model]))
    return [
        verdict_of(each, next(answers), judge.is_adapted) if each.needs_model else each.verdict
        for each in questions
    ]


def verdict_of(question: Question, answers: list[Inference], is_adapted: bool) -> Verdict:
    a, b, confidence = question.a, question.b, 0.0
    # The model takes "6pm" and "18:00", or two kinds of punctuation, for two values.
    if a.number != WHOLE and (a.parsed.words, a.stance) != (b.parsed.words, b.stance):
        weights = f"{question.kind} clash" if is_adapted else "unadapted clash"
        confidence = round(scoring.score(weights, scoring.final_features(a, b, question.cosine, answers)), 3)
        if confidence >= LEAST_CONFIDENCE[question.kind]:
            is_doubted = alignment.fill_different_slots(a.parsed, b.parsed)
            if is_doubted and confidence < LEAST_CONFIDENCE_ACROSS_SLOTS:
                return COMPATIBLE
            return Verdict(Relation.CONTRADICTION, confidence)
    if _may_restate(a.statement, b.statement) and restatements.are_likely(a.parsed, b.parsed, answers):
        return Verdict(Relation.LIKELY_RESTATEMENT, round(min(answer.follows for answer in answers), 3))
    return Verdict(Relation.COMPATIBLE, confidence)
