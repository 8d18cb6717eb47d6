"""Ranking a query of any length, to any depth, in an order that does not depend on the depth."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from memories import limits
from memories.errors import InvalidInput, ModelUnavailable, TooLarge
from memories.read.browsing import Filters, check_text
from memories.read.ranking.candidates import Gatherer
from memories.read.ranking.keywords import Keywords, known_weights
from memories.read.ranking.scoring import Scored, scored
from memories.rules.search.days import day_of
from memories.rules.search.long_queries import split_prompt
from memories.rules.search.questions import Question, read_question
from memories.rules.words.terms import MAX_QUERY_TERMS, telling_terms
from memories.vectors import index_queue
from memories.vectors.embedder import start_embedding
from memories.vectors.scope import Scope

# Each round ranks this many candidates of each kind, and settles as many places. Later rounds only add to them.
FIRST_POOL = 45
WIDENING = 6
# Of what was pasted into a prompt, the lines with the most telling words are searched for too.
PASTED_LINES = 2
PASTED_TERMS = 300
PASTED_WEIGHT = 0.7


class Ranking(NamedTuple):
    scored: list[Scored]
    degraded: bool
    notes: list[str]


def rank(
    query: str,
    filters: Filters,
    most: int,
    reordered: Callable[[list[Scored]], list[Scored]],
    prefix: bool = False,
) -> Ranking:
    """The best `most`, or all if that is 0. `reordered` has the last word on each round."""
    if len(query) > limits.PROMPT_CHARS:
        raise TooLarge(f"query: is over the limit of {limits.PROMPT_CHARS:,} characters")
    if not query.strip():
        raise InvalidInput("query: is empty")
    check_text("query", query)
    among = Scope(filters.searchable(), filters.workspaces)
    asked, pasted = split_prompt(query)
    # "Last year" must stay within the calendar, wherever `as_of` is.
    today = min(max(day_of(filters.as_of or timezone.now()), date(1100, 1, 1)), date(8900, 1, 1))
    questions = [read_question(text, today) for text in asked]
    questions += [_as_pasted(line) for line in _most_telling(pasted, among)]
    # The model runs while PostgreSQL counts the words.
    embeddings = [start_embedding(question.text) for question in questions]
    unfinished = prefix and not query[-1].isspace()
    keywords = [Keywords(question.terms, among.workspaces, unfinished) for question in questions]
    notes = _what_is_not_indexed(among)
    try:
        vectors = [embedding.result() for embedding in embeddings]
    except ModelUnavailable as error:
        vectors = [None] * len(questions)
        notes = [f"Searched by keyword only. {error}"]
    gatherers = [
        Gatherer(question, words, among, vector)
        for question, words, vector in zip(questions, keywords, vectors, strict=True)
    ]

    settled: dict[UUID, Scored] = {}
    pool, ceiling = FIRST_POOL, 1.0
    while not most or len(settled) < most:
        found = reordered(_merged([scored(gatherer, pool) for gatherer in gatherers], len(asked)))
        for hit in found:
            if len(settled) < pool and hit.memory.id not in settled:
                hit.score = ceiling = min(hit.score, ceiling)
                settled[hit.memory.id] = hit
        if len(found) < pool:
            break
        pool *= WIDENING
    return Ranking(list(settled.values())[: most or None], bool(notes), notes)


def _as_pasted(line: str) -> Question:
    """Its dates are not asked about."""
    return Question(
        text=line,
        terms=telling_terms(line)[:MAX_QUERY_TERMS],
        periods=[],
        relative_terms=[],
        wants_tasks=False,
        wants_latest=False,
        wants_time=False,
    )


def _most_telling(lines: list[str], among: Scope) -> list[str]:
    """Those that share the most rare words with the store. Numbers alone are mostly times and counts."""
    terms = {line: [term for term in telling_terms(line) if not term.isdigit()] for line in lines}
    last_first = dict.fromkeys(term for each in reversed(terms.values()) for term in each)
    weights = known_weights(list(last_first)[:PASTED_TERMS], among.workspaces)
    shared = {
        line: sum(weights.get(term, 0) for term in each) / (len(each) or 1) ** 0.5
        for line, each in terms.items()
    }
    return sorted(filter(shared.get, shared), key=lambda line: -shared[line])[:PASTED_LINES]


def _merged(rankings: list[list[Scored]], asked: int) -> list[Scored]:
    """Each memory at its best score. The first `asked` rankings are for what was asked, the main question's first."""
    if len(rankings) == 1:
        return rankings[0]
    for ranking in rankings[1:]:
        for place, hit in enumerate(ranking):
            # So that a lesser part cannot crowd out the answer to the main question.
            hit.score /= 1 + place
    for ranking in rankings[asked:]:
        for hit in ranking:
            hit.score *= PASTED_WEIGHT
    best: dict[UUID, Scored] = {}
    for hit in sorted((hit for ranking in rankings for hit in ranking), key=lambda hit: -hit.score):
        best.setdefault(hit.memory.id, hit)
    merged = list(best.values())
    # The best answer to the main question comes no later than second.
    if rankings[0] and (place := merged.index(best[rankings[0][0].memory.id])) > 1:
        merged.insert(1, merged.pop(place))
    return merged


def _what_is_not_indexed(among: Scope) -> list[str]:
    if not settings.MEMWEB_EMBED or not index_queue.lacks_vectors(among.workspaces):
        return []
    if index_queue.outdated().exists():
        return ["The index is being brought up to date. Until then, dates and long memories match less well."]
    return ["Some memories have no vector from this model yet and are found by keyword only."]
