"""A corrected or merged version of stored memories. Whatever is not changed is inherited."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from memories import limits
from memories.errors import InvalidInput
from memories.journal.record import Step
from memories.models import Memory
from memories.read.history import earlier_versions
from memories.rules.frames import frame_of
from memories.rules.prose import excerpts
from memories.rules.text import normalised
from memories.rules.times import windows
from memories.rules.titles import title_for
from memories.write import retiring
from memories.write.displacing import sentence_at_issue, version_of

if TYPE_CHECKING:
    from memories.inputs.corrections import Correction

_EDITABLE = ("title", "type", "context", "tags", "entities", "valid_until")


def corrected(memory: Memory, correction: "Correction", now: datetime) -> Memory:
    """The unsaved next version. It starts now, unless the memory is about a time that is over or yet to come."""
    version = version_of(memory, _corrected_text(memory, correction))
    version.continues_id, version.created_at, version.asserted_at = memory.id, now, now
    if correction.claim and correction.body:
        version.claim = normalised(correction.claim)
    for name in _EDITABLE:
        if (value := getattr(correction, name)) not in (None, ""):
            setattr(version, name, value)
    if not (correction.title or memory.has_own_title):
        version.title = title_for(version.context, version.claim)
    if correction.no_end:
        version.valid_until = None
    if correction.valid_from:
        version.valid_from, version.dated = correction.valid_from, True
        if not correction.valid_until and windows.end_of(version) <= correction.valid_from:
            version.valid_until = None
    elif version.valid_from <= now < windows.end_of(version):
        version.valid_from, version.dated = now, False
    if windows.end_of(version) < version.valid_from:
        raise InvalidInput("valid_until: is before the memory's start", ["Give another end, or none."])
    return version


def _checked(text: str) -> "Correction":
    from memories.inputs.corrections import Correction
    from memories.inputs.fields import validated

    return validated(Correction, {"body": text})


def _corrected_text(memory: Memory, correction: "Correction") -> str:
    claim, body = correction.claim, correction.body
    if claim and not body:
        text = _with_claim(memory, claim)
    elif claim and body and normalised(claim) not in normalised(body):
        text = f"{claim}\n\n{body}"
    else:
        text = body or memory.body
    return str(_checked(text).body)


def _with_claim(memory: Memory, claim: str) -> str:
    # Under a label such as "Settings:", a new value is meant for the line that has its frame.
    framed = sentence_at_issue(memory)
    ours, theirs = frame_of(framed), frame_of(claim)
    old = framed if ours and theirs and ours.key == theirs.key else memory.claim
    spans = excerpts.first_sentence(memory.body, old, claim)
    if excerpts.is_code(memory.body, spans[0]):
        raise InvalidInput("claim: this memory begins with code", ["Give its whole new text as the body."])
    # A claim that repeats all the other sentences is the whole new text.
    is_whole = not excerpts.not_in(excerpts.removed(memory.body, spans), claim)
    return claim if is_whole else excerpts.replaced_at(memory.body, spans, claim)


def changes_nothing(memory: Memory, version: Memory) -> bool:
    same_start = not version.dated or version.valid_from == memory.valid_from
    same_fields = all(getattr(memory, name) == getattr(version, name) for name in _EDITABLE)
    return version.text_key == memory.text_key and same_start and same_fields


def merged(sides: Sequence[Memory], text: str, now: datetime) -> Memory:
    """The next version of the last side, with what the others knew of the matter."""
    version = corrected(sides[-1], _checked(text), now)
    for name, value in retiring.merged_labels(version, sides).items():
        setattr(version, name, value)
    sources = dict.fromkeys(side.source for side in reversed(sides) if side.source)
    version.source = "; ".join(sources)[: limits.FIELD_CHARS]
    version.importance = max((side.importance for side in sides if side.importance), default=None)
    return version


def replace(step: Step, memory: Memory, version: Memory, reason: str) -> None:
    step.create(version)
    # A window that is over stands, as what was believed then.
    is_over = version.valid_from == memory.valid_from and windows.end_of(memory) <= step.journal.now
    retiring.supersede(step, memory, version, reason=reason, moment=memory.valid_until if is_over else None)
    if version.valid_from < memory.valid_from:
        retiring.end_earlier_versions(step, earlier_versions([memory.id]), version)
