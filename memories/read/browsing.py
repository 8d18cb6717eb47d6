"""Finding, listing and describing memories. A `workspace` of None means all of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, DateTimeField, Func, Max, Q, QuerySet, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce
from django.db.models.lookups import Regex
from django.utils import timezone

from memories import limits
from memories.db.sql import fetch
from memories.errors import InvalidInput, PathNotFound, TooLarge
from memories.ids import parse_id
from memories.models import Assertion, Entity, Lookup, Memory, MemoryQuerySet, Mention
from memories.rules import paths
from memories.rules.search.days import STORED_WITHIN
from memories.rules.text import has_surrogate, normalised
from memories.rules.vocabulary import TYPES, split_entity, type_named
from memories.rules.words.terms import hashtags, text_terms

REPEATS_SHOWN = 50

_TAG_LINES = Func("tags", Value("\n"), function="array_to_string", output_field=TextField())
# The first 48 bits of an id are the milliseconds at which it was made.
_MILLISECONDS = "('x' || left(replace(%(expressions)s::text, '-', ''), 12))::bit(48)::bigint"
_STORED_AT = Func("id", template=f"to_timestamp({_MILLISECONDS} / 1000.0)", output_field=DateTimeField())
# The memories for which `days.said_on` has a day.
TIME_IS_KNOWN = Q(dated=True) | Q(origin="") | Q(created_at__lt=_STORED_AT - STORED_WITHIN)


@dataclass
class Repeat:
    """A later write of the same text. `stated` has the other fields that it gave."""

    asserted_at: datetime
    source: str | None
    path: str | None
    stated: dict[str, Any]


@dataclass
class MemoryView:
    """Only `read` fills in `repeats`."""

    id: UUID
    path: str
    title: str
    claim: str
    content: str
    context: list[str]
    metadata: dict[str, Any]
    article_html: str | None
    workspace: str
    type: str
    status: str
    cause: str | None
    reason: str | None
    tags: list[str]
    entities: list[str]
    importance: int | None
    confidence: float | None
    source: str | None
    session_id: str | None
    prompt_id: str | None
    turn_uuid: str | None
    task_status: str | None
    due: datetime | None
    created_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    retired_at: datetime | None
    superseded_by: str | None
    asserted_at: datetime
    repeats: list[Repeat]


def view_all(memories: Sequence[Memory]) -> list[MemoryView]:
    successors = successor_paths(memory.superseded_by_id for memory in memories)
    copied = [
        field.name
        for field in fields(MemoryView)
        if field.name not in ("content", "superseded_by", "repeats")
    ]
    return [
        MemoryView(
            content=memory.body,
            repeats=[],
            superseded_by=successors.get(memory.superseded_by_id),
            **{name: None if (value := getattr(memory, name)) == "" else value for name in copied},  # type: ignore[arg-type]
        )
        for memory in memories
    ]


def successor_paths(successors: Iterable[UUID | None]) -> dict[UUID | None, str]:
    ids = set(successors) - {None}
    return dict(Memory.objects.filter(id__any=ids).values_list("id", "path")) if ids else {}


def check_text(name: str, text: str | None) -> None:
    """PostgreSQL cannot even compare against these, so say so before it does."""
    if text and ("\0" in text or has_surrogate(text)):
        raise InvalidInput(f"{name}: contains a NUL character or is not valid UTF-8 text")


def find_memory(ref: str | UUID, workspace: str | None = None) -> Memory:
    """By id or path. A path that an undone write gave up names its new holder, if there is one."""
    check_text("path", str(ref))
    memories = Memory.objects.within(workspace)
    if memory_id := parse_id(ref):
        found = memories.filter(id=memory_id).first()
    else:
        path = paths.tidy_path(str(ref))
        named = memories.filter(path=path)
        further = Assertion.objects.naming([path]).values("memory")
        found = named.kept().first() or memories.filter(id__in=further).first() or named.last()
    if found is None:
        raise PathNotFound(
            f"No memory has the id or path {str(ref)[:200]!r}.", ["Find it with `memweb search`."]
        )
    return found


def read(ref: str, workspace: str | None = None) -> MemoryView:
    [view] = view_all([find_memory(ref, workspace)])
    view.repeats = repeats_of(view.id)
    return view


def repeats_of(memory_id: UUID) -> list[Repeat]:
    """Newest first. Of those that gave just the same fields, only the last."""
    in_force = Assertion.objects.filter(memory=memory_id, in_force=True)
    latest = (
        in_force.values_list("source", "path", "stated").annotate(last=Max("asserted_at")).order_by("-last")
    )
    return [
        Repeat(last, source or None, path or None, stated)
        for source, path, stated, last in latest[:REPEATS_SHOWN]
    ]


@dataclass(frozen=True)
class Filters:
    """`workspace` is one name, or several that are read together."""

    workspace: str | Sequence[str] | None = None
    type: str | None = None
    tags: Sequence[str] = ()
    entities: Sequence[str] = ()
    include_archived: bool = False
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def workspaces(self) -> list[str] | None:
        if self.workspace is None:
            return None
        names = [self.workspace] if isinstance(self.workspace, str) else self.workspace
        return list(dict.fromkeys(map(normalised, names)))

    def apply(self) -> MemoryQuerySet:
        """The memories that pass every filter but those of validity and status."""
        check_text("filter", "".join([*(self.workspaces or ()), *self.tags, *self.entities]))
        if any(len(label) > limits.FIELD_CHARS for label in (*self.tags, *self.entities)):
            raise TooLarge(f"A tag or entity is over the limit of {limits.FIELD_CHARS:,} characters")
        if self.since and self.until and self.until < self.since:
            raise InvalidInput("until: is before since")
        memories = Memory.objects.all()
        if self.workspaces is not None:
            memories = memories.filter(workspace__any=self.workspaces)
        if self.since:
            memories = memories.filter(valid_from__gte=self.since)
        if self.until:
            memories = memories.filter(valid_from__lte=self.until)
        if self.type:
            if not (name := type_named(self.type)):
                raise InvalidInput(f"type: must be one of {', '.join(TYPES)}")
            memories = memories.filter(type=name)
        for tag in self.tags:
            memories = memories.filter(_tagged(normalised(tag).removeprefix("#")))
        for label in self.entities:
            mentions = Mention.objects.filter(entity__any=_spellings_of(label))
            memories = memories.filter(id__in=mentions.values("memory"))
        return memories

    def searchable(self) -> MemoryQuerySet:
        """What is valid at `as_of`, by default now, and with `include_archived` what had ended by then."""
        if not self.include_archived:
            return self.apply().valid_at(self.as_of or timezone.now())
        kept = self.apply().kept()
        return kept.filter(valid_from__lte=self.as_of) if self.as_of else kept


def holding(tsquery: str) -> Q:
    """A filter for the memories whose terms pass a text search query."""
    return Q(id__in=Lookup.objects.filter(terms_pass(tsquery)).values("memory"))


def terms_pass(tsquery: str) -> Q:
    """The same filter, for rows of Lookup."""
    return Q(RawSQL("terms @@ %s::tsquery", [tsquery], BooleanField()))


def _tagged(name: str) -> Q:
    """By its tags, or by `#name` in its text."""
    # The plain test is quicker than the pattern, and tells the planner how common the tag is.
    tagged = Q(tags__contains=[name]) | Q(Regex(_TAG_LINES, f"(?n)^#?{_in_any_case(name)}$"))
    if (written := f"#{name}".casefold()) in hashtags(written):
        tagged |= holding(f"'{written}'")
    # Either way its words are keywords, which narrows it down by the index.
    words = " & ".join(f"'{term}'" for term in text_terms(name.lower()))
    return holding(words) & tagged if words else tagged


def _in_any_case(text: str) -> str:
    """A pattern. The database's own idea of case depends on its locale, which may know only ASCII."""
    cases = ({char, char.lower(), char.upper()} for char in text)
    return "".join(f"({'|'.join(map(re.escape, sorted(each)))})" for each in cases)


def _spellings_of(label: str) -> list[UUID]:
    """The entities of that name in any case, with all that are folded together with them."""
    kind, name = split_entity(normalised(label))
    # The first letter narrows it down by the index.
    begins = Q(name__startswith=name[:1].lower()) | Q(name__startswith=name[:1].upper()) | Q(name=name)
    named = Entity.objects.filter(begins, name__regex=f"^{_in_any_case(name)}$")
    named = named.filter(type=kind) if kind else named
    roots = list(named.values_list(Coalesce("merged_into", "id"), flat=True))
    return list(
        Entity.objects.filter(Q(id__in=roots) | Q(merged_into__in=roots)).values_list("id", flat=True)
    )


def listed(filters: Filters) -> MemoryQuerySet:
    """Newest first: what search would look in. The archive also lists writes that were undone."""
    memories = filters.apply() if filters.include_archived and not filters.as_of else filters.searchable()
    return memories.order_by("-created_at", "-id")


def page(rows: QuerySet, limit: int, offset: int = 0) -> list:
    """A limit of 0 means all."""
    return list(rows[offset : offset + limit if limit else None])


def list_memories(filters: Filters, limit: int, offset: int = 0) -> list[MemoryView]:
    return view_all(page(listed(filters), limit, offset))


def workspaces() -> list[str]:
    """Hops through the index, so the cost follows the number of workspaces and not of memories."""
    rows = fetch(
        """
        WITH RECURSIVE found AS (
            SELECT min(workspace) AS name FROM memories_memory
            UNION ALL SELECT (SELECT min(workspace) FROM memories_memory WHERE workspace > name)
            FROM found WHERE name IS NOT NULL
        )
        SELECT name FROM found WHERE name IS NOT NULL
        """
    )
    return [name for (name,) in rows]
