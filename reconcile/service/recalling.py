"""Recall: a compact block of memories for a model's context."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memories import limits
from memories.errors import InvalidInput
from memories.importers.markdown.phrasing import as_label
from memories.models import Memory
from memories.read import briefing
from memories.read.browsing import Filters
from memories.read.ranking.relevance import relevant
from memories.read.search import snippet, with_memories
from memories.read.tasks import open_tasks
from memories.rules.context import in_context
from memories.rules.prose.sentences import sentences
from memories.rules.search.days import dates_meant, day_of
from memories.rules.search.framing import Line, Section, framed
from memories.rules.search.passages import pieces
from memories.rules.secrets import masked
from memories.rules.text import both_ends, shortened
from memories.rules.times.order import newest_first
from memories.rules.vocabulary import FOLDS, TASK, Status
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

# A workspace, and a context down to one of its labels.
_LabelPath = tuple[str, ...]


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
        self.outdated: set[_LabelPath] = set()

    def lines(self, excerpts: list[tuple[Memory, str]]) -> list[Line]:
        disputes = searching.disputes([memory.id for memory, _ in excerpts])
        rivals = Memory.objects.in_bulk({rival for each in disputes.values() for rival in each})
        self.outdated = _outdated_labels([*(memory for memory, _ in excerpts), *rivals.values()])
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
            remarks.append(f"DISPUTED by {age} note, {self._dated(rival, self._other_side(rival, excerpt))}")
        if rivals[RIVALS_SHOWN:]:
            remarks.append(f"and by {len(rivals) - RIVALS_SHOWN} more")
        text = " ".join([self._dated(memory, excerpt), *(f"[{remark}]" for remark in remarks)])
        return Line(text, [each.path for each in (memory, *rivals[:RIVALS_SHOWN])])

    def _other_side(self, rival: Memory, excerpt: str) -> str:
        """A short one whole; of a long one, the sentence most like what it disputes."""
        body = rival.masked_body
        if len(body) <= RIVAL_CHARS:
            self.shown.add(rival.id)
            return body
        terms = text_terms(excerpt)
        passages = [body[start:end] for start, end in pieces(body)]
        return shortened(max(passages, key=lambda each: len(terms & text_terms(each))), RIVAL_CHARS)

    def _dated(self, memory: Memory, excerpt: str) -> str:
        when = memory.valid_from if memory.dated else memory.asserted_at
        # Marked and not dropped, since a line may mean something else without its label.
        context = [
            f"{path[-1]} [OUTDATED]" if path in self.outdated else path[-1] for path in _label_paths(memory)
        ]
        return f"{day_of(when)}: {masked(in_context(context, excerpt))}"


def _label_paths(memory: Memory) -> list[_LabelPath]:
    return [(memory.workspace, *memory.context[: n + 1]) for n in range(len(memory.context))]


def _outdated_labels(memories: Iterable[Memory]) -> set[_LabelPath]:
    """The lead-ins and parents that were memories too, and no longer hold. Their file may still have them."""
    paths = {
        path
        for memory in memories
        for path, kind in zip(_label_paths(memory), memory.structure.get("labels", ()), strict=False)
        if kind in ("lead-in", "parent")
    }
    # By status, so that the usual case reads only the retired memories.
    retired = Memory.objects.kept().filter(status=Status.ARCHIVED)
    ended = _stated_by(retired.exclude(cause__in=FOLDS), paths)
    standing = Memory.objects.valid_at(timezone.now()) | Memory.objects.filter(cause__in=FOLDS)
    return ended - _stated_by(standing, ended)


def _stated_by(memories: QuerySet[Memory], paths: set[_LabelPath]) -> set[_LabelPath]:
    """Those labels that one of the memories says, as all of its text or as its last sentence."""
    beside = memories.filter(
        workspace__in={path[0] for path in paths}, context__in=[list(path[1:-1]) for path in paths]
    )
    return paths & {
        (workspace, *context, as_label(text))
        for workspace, context, body in beside.values_list("workspace", "context", "body")
        for text in (body, *sentences(body)[-1:])
    }
