"""Recognising memories that were imported before files were followed.

They have no context and no placement. Their source is the path as it was typed, and a lead-in opens their text.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import F, Func, Q, TextField, Value

from memories.db import bulk
from memories.models import Memory
from memories.rules.prose import excerpts
from memories.rules.text import normalised
from memories.rules.vocabulary import FOLDS, Cause
from memories.vectors import index_queue
from reconcile.inbox import parting
from reconcile.inbox.answers import Action
from reconcile.models import Comparison, Document, Item, Placement, Side
from reconcile.scanning import backlog
from reconcile.sources import hashes
from reconcile.sources.lineages import Lineages
from reconcile.sources.pairing import FileStatement, file_and_line
from reconcile.sources.survey import Survey, real_name

# Marks the origin of a memory from a followed file. Other origins are hexadecimal, and sort before it.
ORIGIN_PREFIX = "line:"
LEAD_INS_TRIED = 8
_LEAD_IN_END = re.compile(r": (?:\[[ xX]\] )?")
_STATED = ("task_status", "due", "valid_until")


class Unplaced:
    """Sets `was` on the statements that it recognises, in files that are followed for the first time."""

    def __init__(self, survey: Survey, statements: list[FileStatement], lineages: Lineages) -> None:
        # Certainly from one of these files, and no longer in it as they were.
        self.left_over: list[Placement] = []
        self._recognised: dict[UUID, FileStatement] = {}
        self._lineages = lineages
        documents = {each.id: each for each in survey.read.values() if each._state.adding}
        in_file: dict[UUID, list[FileStatement]] = defaultdict(list)
        for statement in statements:
            if statement.placed.document_id in documents:
                in_file[statement.placed.document_id].append(statement)
        first_seen = [statement for each in in_file.values() for statement in each]
        if not first_seen or not (earlier := self._earlier(first_seen, list(documents.values()))):
            return
        named = _by_document(earlier, list(documents.values()))
        for document, memories in named.items():
            self._recognise_by_text(in_file[document.id], memories)
        by_origin = {memory.origin: memory for memory in earlier}
        for statement in first_seen:
            memory = by_origin.get(statement.draft.origin)
            if memory and not statement.was and memory.id not in self._recognised:
                self._recognise(statement, memory)
        for document, memories in named.items():
            self.left_over += self._left_over(document, memories)
        self._unfold()

    def _earlier(self, statements: list[FileStatement], documents: list[Document]) -> list[Memory]:
        file_name = Func(
            F("source"),
            Value(r"^.*/|:\d+$"),
            Value(""),
            Value("g"),
            function="regexp_replace",
            output_field=TextField(),
        )
        memories = (
            Memory.objects.kept()
            .exclude(origin="")
            .filter(origin__lt=ORIGIN_PREFIX, continues=None, placements=None)
            .filter(workspace__any={each.draft.workspace for each in statements})
        )
        if not memories.exists():
            return []
        found = memories.alias(file_name=file_name).filter(
            Q(origin__any={each.draft.origin for each in statements})
            | Q(file_name__any={document.path.rpartition("/")[2] for document in documents})
        )
        ids = list(found.order_by("id").values_list("id", flat=True))
        self._lineages.load(ids)
        return [self._lineages.memories[each] for each in ids]

    def _recognise_by_text(self, statements: list[FileStatement], memories: list[Memory]) -> None:
        for endings in (_whole, _after_lead_ins):
            having: dict[tuple[str, str], list[Memory]] = defaultdict(list)
            for memory in reversed(memories):
                for text in endings(normalised(memory.body)):
                    having[memory.workspace, text].append(memory)
            for statement in statements:
                equal = having.get((statement.draft.workspace, normalised(statement.draft.body)), [])
                while equal and not statement.was:
                    if (memory := equal.pop()).id not in self._recognised:
                        self._recognise(statement, memory)

    def _recognise(self, statement: FileStatement, memory: Memory) -> None:
        self._recognised[memory.id] = statement
        placed, draft = statement.placed, statement.draft
        was = statement.was = Placement(
            document_id=placed.document_id,
            memory_id=memory.id,
            workspace=placed.workspace,
            line=file_and_line(memory.source)[1],
            is_retired=placed.is_retired,
            **{name: getattr(placed, name) for name in Placement.WORDING},
        )
        if not memory.is_active:
            return
        states_the_same = all(getattr(memory, name) == getattr(draft, name) for name in _STATED)
        if normalised(memory.body) != normalised(draft.body) or not states_the_same:
            was.details, was.text = b"", hashes.text_hash(memory.body)

    def _left_over(self, document: Document, memories: list[Memory]) -> Iterator[Placement]:
        """A relative path may be another folder's file of the same name, unless its lines show otherwise."""
        own = [each for each in map(self._recognised.get, (m.id for m in memories)) if each]
        is_most = 2 * sum(each.placed.document_id == document.id for each in own) > len(memories)
        for memory in memories:
            name, line = file_and_line(memory.source)
            if memory.id not in self._recognised and (is_most or name.startswith("/")):
                text = hashes.text_hash(memory.body)
                yield Placement(
                    document_id=document.id,
                    memory_id=memory.id,
                    workspace=memory.workspace,
                    line=line,
                    key=memory.text_key,
                    origin=memory.text_key,
                    text=text,
                    sentences=hashes.packed_marks(memory.body),
                    details=b"",
                )

    def _unfold(self) -> None:
        """One text under two headings was folded as a duplicate, and is two memories."""
        for memory_id, statement in list(self._recognised.items()):
            memory = self._lineages.memories[memory_id]
            if memory.cause in FOLDS and memory.superseded_by_id:
                keeper = self._recognised.get(memory.superseded_by_id)
                if statement.draft.context != (keeper.draft.context if keeper else []):
                    statement.was, statement.arrival.restores = None, memory

    def not_at_issue(self, statement: FileStatement) -> str:
        """Of a statement whose memory lost before it was recognised, the sentences that nobody disputed."""
        was = statement.was
        if not was or was.memory_id not in self._recognised or was.is_retired:
            return ""
        memory = self._lineages.memories[was.memory_id]
        if memory.cause not in (Cause.SUPERSEDED, Cause.REJECTED) or self._lineages.of(was).text:
            return ""
        if Memory.objects.filter(continues=memory).exists():
            return ""
        lost = Side.objects.filter(memory=memory, item__in=Item.objects.answered().exclude(kept=memory.id))
        lost = lost.exclude(item__resolution__in=[Action.KEEP_BOTH, Action.DISMISS])
        quotes = [quote or memory.claim for quote in lost.values_list("quote", flat=True)]
        return excerpts.without(statement.draft.body, quotes or [memory.claim])

    def give_context(self) -> None:
        """In place, so that they keep their ids and their questions, and earlier changes can still be undone."""
        states = [
            {
                "id": memory_id,
                **{name: getattr(each.draft, name) for name in ("context", "structure", "source", "origin")},
            }
            for memory_id, each in self._recognised.items()
            if each.placed.memory_id == memory_id
        ]
        if states:
            bulk.update(Memory, states)
            ids = [state["id"] for state in states]
            index_queue.index_again(ids)
            Comparison.objects.filter(memory__any=ids).delete()
            backlog.add([self._lineages.memories[each] for each in ids])
            parting.follow_contexts([state["id"] for state in states if state["context"]])


def _whole(text: str) -> list[str]:
    return [text]


def _after_lead_ins(text: str) -> list[str]:
    return [text[end.end() :] for end in list(_LEAD_IN_END.finditer(text))[:LEAD_INS_TRIED]]


def _by_document(memories: list[Memory], documents: list[Document]) -> dict[Document, list[Memory]]:
    """The memories whose source could be each file."""
    with_name: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        with_name[file_and_line(memory.source)[0]].append(memory)
    with_ending: dict[str, list[Memory]] = defaultdict(list)
    for name, named in with_name.items():
        ending = real_name(name) if name.startswith("/") else os.path.normpath("/" + name)[1:]
        with_ending[ending] += named
    found: dict[Document, list[Memory]] = {}
    # The longest path that fits goes first, and of two files that one fits, the one nearer the top takes it.
    for document in sorted(documents, key=lambda each: each.path.count("/")):
        parts = document.path.split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        if fitting := [memory for ending in endings for memory in with_ending.pop(ending, [])]:
            found[document] = fitting
    return found
