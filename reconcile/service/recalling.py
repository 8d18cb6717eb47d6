"""Recall: a compact block of memories for a model's context."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memories import limits
from memories.errors import InvalidInput
from memories.models import Memory
from memories.read import briefing
from memories.read.browsing import Filters
from memories.read.ranking.relevance import relevant
from memories.read.search import snippet, with_memories
from memories.read.tasks import open_tasks
from memories.rules.context import in_context
from memories.rules.search.days import dates_meant, day_of
from memories.rules.search.framing import Line, Section, framed
from memories.rules.search.passages import pieces
from memories.rules.secrets import masked
from memories.rules.text import both_ends, shortened
from memories.rules.times.order import newest_first
from memories.rules.vocabulary import TASK
from memories.rules.words.terms import text_terms
from reconcile.service import searching

MAX_CHARS = 4000
LEAST_CHARS = 200
# Of one memory, and of the other side of its dispute.
MEMORY_CHARS = 500
RIVAL_CHARS = 200
RIVALS_SHOWN = 2
RANKED = 30
MOST_RECENT = 10
# No line is shorter, so no more lines than the room divided by this can be shown.
SHORTEST_LINE = 25


@dataclass
class Recalled:
    """`text` is empty if there is nothing to recall. `paths` are the memories in it."""

    text: str
    paths: list[str]
    notes: list[str]


def recall(
    query: str | None, workspaces: Sequence[str] | None, max_chars: int = MAX_CHARS, *, suggest: bool = False
) -> Recalled:
    """What is relevant to `query`, or a briefing without one. `workspaces` of None means all.

    `suggest` is as in search.
    """
    if max_chars < LEAST_CHARS:
        raise InvalidInput(f"max_chars: must be at least {LEAST_CHARS}")
    filters = Filters(workspaces)
    writer = _LineWriter(min(MEMORY_CHARS, max_chars // 4))
    if query and query.strip():
        ranking = searching.ranked(both_ends(query, limits.PROMPT_CHARS), filters, RANKED)
        found = with_memories(relevant(ranking.scored))
        excerpts = [(m, snippet(m.masked_body, hit, writer.most)) for hit, m in found]
        sections, notes = [Section("", writer.lines(excerpts))], ranking.notes
    else:
        sections, notes = _briefing(filters, writer, max_chars // SHORTEST_LINE), []
    text, paths = framed(sections, max_chars)
    if not text and any(section.lines for section in sections):
        notes = [*notes, f"No memory fits in {max_chars:,} characters."]
    if suggest and not text:
        notes = notes + searching.about_workspaces(filters)
    return Recalled(text, paths, notes)


def _briefing(filters: Filters, writer: "_LineWriter", most: int) -> list[Section]:
    current = filters.searchable()
    parts = [
        ("Standing preferences and rules:\n", briefing.standing(current)[:most], 0.55),
        ("Open tasks:\n", list(open_tasks(current)[:most]), 0.25),
        ("Recent changes:\n", briefing.recent(current, MOST_RECENT), 0.2),
    ]
    if not any(memories for _, memories, _ in parts):
        parts = [("Latest notes:\n", briefing.latest(current, MOST_RECENT), 1)]
    return [
        Section(heading, writer.lines([(m, shortened(m.masked_body, writer.most)) for m in memories]), share)
        for heading, memories, share in parts
    ]


class _LineWriter:
    """Writes no line for a memory that an earlier line has shown whole."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.shown: set[UUID] = set()

    def lines(self, excerpts: list[tuple[Memory, str]]) -> list[Line]:
        disputes = searching.disputes([memory.id for memory, _ in excerpts])
        rivals = Memory.objects.in_bulk({rival for each in disputes.values() for rival in each})
        lines = []
        for memory, excerpt in excerpts:
            if memory.id not in self.shown:
                self.shown.add(memory.id)
                against = newest_first(rivals[each] for each in disputes[memory.id] if each in rivals)
                lines.append(self._line(memory, excerpt, against))
        return lines

    def _line(self, memory: Memory, excerpt: str, rivals: list[Memory]) -> Line:
        remarks = [f'"{words}" meant {days}' for words, days in dates_meant(excerpt, memory).items()]
        if memory.type == TASK:
            due = f", due {day_of(memory.due)}" if memory.due else ""
            remarks.append(f"task: {masked(memory.task_status) or 'open'}{due}")
        if memory.valid_until:
            remarks.append(f"until {day_of(memory.valid_until)}")
        if len(memory.masked_body) > self.most:
            remarks.append(f"part of {masked(memory.path)}")
        for rival in rivals[:RIVALS_SHOWN]:
            age = "a newer" if newest_first([memory, rival])[0] is rival else "an older"
            remarks.append(f"DISPUTED by {age} note, {_dated(rival, self._other_side(rival, excerpt))}")
        if rivals[RIVALS_SHOWN:]:
            remarks.append(f"and by {len(rivals) - RIVALS_SHOWN} more")
        text = " ".join([_dated(memory, excerpt), *(f"[{remark}]" for remark in remarks)])
        return Line(text, [each.path for each in (memory, *rivals[:RIVALS_SHOWN])])

    def _other_side(self, rival: Memory, excerpt: str) -> str:
        """A short one whole; of a long one, the sentence most like what it disputes."""
        body = rival.masked_body
        if len(body) <= RIVAL_CHARS:
            self.shown.add(rival.id)
            return body
        terms = text_terms(excerpt)
        sentences = [body[start:end] for start, end in pieces(body)]
        return shortened(max(sentences, key=lambda each: len(terms & text_terms(each))), RIVAL_CHARS)


def _dated(memory: Memory, excerpt: str) -> str:
    when = memory.valid_from if memory.dated else memory.asserted_at
    return f"{day_of(when)}: {masked(in_context(memory.context, excerpt))}"
