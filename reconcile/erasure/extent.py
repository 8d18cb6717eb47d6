"""Which memories go with an erased one, and which others still say the same."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from memories.db.sql import fetch
from memories.models import Memory
from memories.read.history import Link, earlier_versions, ids_along
from memories.rules.prose.quoting import Sentences
from memories.rules.prose.sentences import sentences_of

REMAINING_LISTED = 50


@dataclass
class Remaining:
    id: UUID
    path: str
    workspace: str
    reason: str


def to_be_erased(target: Memory) -> list[Memory]:
    """The memory, its earlier versions, what they superseded, and retired copies of those texts.

    Never another current memory, so the sentences that a superseded one passed on to its next version stay.
    """
    own = [target, *(each for each in _chain(target, "continues_id") if not each.is_active)]
    earlier = [version for version in earlier_versions([each.id for each in own]) if not version.is_active]
    same_text = list(Memory.objects.filter(lookup__text_key__any={each.text_key for each in own + earlier}))
    # A text that was interrupted and is current again keeps its past.
    resumed = {each.text_key for each in same_text if each.is_active} - {each.text_key for each in own}
    replaced: dict[UUID | None, list[Memory]] = defaultdict(list)
    for version in earlier:
        if version.text_key not in resumed:
            replaced[version.superseded_by_id].append(version)
    history = list(own)
    # The list grows as it is walked, so it reaches what the replaced versions replaced in turn.
    for version in history:
        history += replaced.pop(version.id, [])
    texts = {version.text_key for version in history}
    copies = (each for each in same_text if each.text_key in texts and not each.is_active)
    return list(dict.fromkeys([*history, *copies]))


def _chain(memory: Memory, link: Link) -> list[Memory]:
    ids = ids_along(memory, link)
    found = {each.id: each for each in Memory.objects.filter(id__any=ids)}
    return [found[each] for each in ids if each in found]


def remaining_after(target: Memory, erased: list[Memory]) -> list[Remaining]:
    gone = {memory.id for memory in erased}
    found = {
        later: "It is the current version." for later in _chain(target, "superseded_by_id") if later.is_active
    }
    twins = Memory.objects.active().filter(lookup__text_key__any={memory.text_key for memory in erased})
    for twin in twins.order_by("id")[: REMAINING_LISTED + 1]:
        found[twin] = "It is current and has the same text."
    for holder in islice(_holders(target, gone), REMAINING_LISTED):
        found.setdefault(holder, "It contains one of the same sentences.")
    return [Remaining(m.id, m.path, m.workspace, reason) for m, reason in found.items() if m.id not in gone]


def _holders(target: Memory, gone: set[UUID]) -> Iterator[Memory]:
    sentences = Sentences(sentences_of(target.body))
    # Wildcards in a cue only let more rows through to the exact test.
    cues = ["%" + cue.replace("\\", "_") + "%" for cue in sentences.cues]
    rows = fetch(
        "SELECT id FROM memories_memory "
        "WHERE lower(concat_ws(' ', body, title, array_to_string(context, ' '))) LIKE ANY(%s::text[]) ORDER BY id",
        [cues],
    )
    likely = Memory.objects.filter(id__any=[each for (each,) in rows if each not in gone]).order_by("id")
    for memory in likely.only("path", "workspace", "body", "title", "context").iterator():
        if any(map(sentences.are_in, (memory.body, memory.title, *memory.context))):
            yield memory
