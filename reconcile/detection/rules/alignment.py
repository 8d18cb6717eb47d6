"""Rules for two sentences that line up: what is the same, and what stands in the place that differs."""

from enum import Enum, auto
from typing import NamedTuple

from memories.rules.frames import LINKING_WORDS, Frame
from memories.rules.values import same_value
from reconcile.detection.rules import english, guards
from reconcile.detection.rules.parsing import Parse
from reconcile.detection.rules.relations import IN_CHARGE, OPEN_VERBS
from reconcile.detection.rules.single_values import is_single_valued

LONGEST_VALUE = 10
_NOT_COUNTED = english.ARTICLES | english.NEGATIONS | {"do", "does", "did", "longer", "anymore", "still"}


class Clash(Enum):
    SLOT = auto()
    NUMBER = auto()
    NEGATION = auto()


class Gap(NamedTuple):
    """Two sentences agree before `start`, and again from `end_a` and `end_b` on."""

    start: int
    end_a: int
    end_b: int


def gap_between(a: Parse, b: Parse) -> Gap:
    start, end_a, end_b = 0, len(a.words), len(b.words)
    while start < min(end_a, end_b) and a.words[start] == b.words[start]:
        start += 1
    while start < min(end_a, end_b) and a.words[end_a - 1] == b.words[end_b - 1]:
        end_a, end_b = end_a - 1, end_b - 1
    return Gap(start, end_a, end_b)


def share_in_line(a: Parse, b: Parse) -> float:
    """How much of the shorter the two begin and end with alike."""
    gap = gap_between(a, b)
    return (gap.start + len(a.words) - gap.end_a) / max(1, min(len(a.words), len(b.words)))


def clash_between(a: Parse, b: Parse) -> Clash | None:
    """The way in which the wording alone shows that both cannot be true."""
    gap = gap_between(a, b)
    if a.is_english and b.is_english and _gives_slot_two_values(a, b, gap):
        return Clash.SLOT
    if _changes_a_number(a, b):
        return Clash.NUMBER
    return Clash.NEGATION if _only_negates(a, b) else None


def _gives_slot_two_values(a: Parse, b: Parse, gap: Gap) -> bool:
    for split in range(gap.start, max(a.verb_at, 2), -1):
        ours, theirs = _slot_at(a, split), _slot_at(b, split)
        if ours and theirs:
            said_a, said_b = a.content.intersection(a.terms[split:]), b.content.intersection(b.terms[split:])
            # One value inside the other is a refinement: "Bergen" and "Bergen, Norway".
            return not (
                said_a <= said_b or said_b <= said_a or same_value(ours.value, theirs.value, ours.key)
            )
    return False


def _slot_at(parsed: Parse, split: int) -> Frame | None:
    """The single-valued slot whose value starts at `split`. Unlike the frame rule, any linking word will do."""
    if not 0 < len(parsed.words) - split <= LONGEST_VALUE or parsed.written[split - 1] not in LINKING_WORDS:
        return None
    frame = Frame(
        " ".join(parsed.written[:split]).lower().replace(" 's", "'s"), " ".join(parsed.written[split:])
    )
    return frame if is_single_valued(frame) else None


def fill_different_slots(a: Parse, b: Parse) -> bool:
    """Whether each plainly gives a name to a slot, and the slots are worded differently."""
    keys = [
        {
            slot.key
            for split in range(max(3, len(parsed.words) - LONGEST_VALUE), len(parsed.words))
            if (slot := _slot_at(parsed, split)) and parsed.terms[split] not in parsed.amounts
        }
        for parsed in (a, b)
    ]
    return all(keys) and keys[0].isdisjoint(keys[1])


def _changes_a_number(a: Parse, b: Parse) -> bool:
    """The same words with another amount, which neither names the subject nor dates an event."""
    if not (a.amounts and b.amounts) or len(a.terms) != len(b.terms) or len(a.content) < 2:
        return False
    changed = [n for n, (ours, theirs) in enumerate(zip(a.terms, b.terms, strict=True)) if ours != theirs]
    if len(changed) != 1 or a.terms[changed[0]] not in a.amounts or b.terms[changed[0]] not in b.amounts:
        return False
    [at] = changed
    if _is_label(a, at) or not OPEN_VERBS.isdisjoint(a.words) or not english.ADDITIONS.isdisjoint(a.words):
        return False
    return not (a.is_english and a.is_past)


def _is_label(parsed: Parse, at: int) -> bool:
    """Whether a number tells one thing from another, as in "room 2 is closed"."""
    if at == len(parsed.words) - 1:
        return False
    if parsed.amounts[parsed.terms[at]].kind:
        return parsed.is_english and 0 < at < parsed.verb_at
    if not parsed.is_english:
        return at == 1
    before = parsed.words[at - 1] if at else ""
    return at < parsed.verb_at or (
        parsed.terms[at - 1] in parsed.content
        and before.isalpha()
        and at - 1 != parsed.verb_at
        and parsed.words[at + 1] in english.FINITE
    )


def _only_negates(a: Parse, b: Parse) -> bool:
    may_deny = a.negations != b.negations or len(a.content ^ b.content) <= 2
    if not (may_deny and guards.negation_differs(a, b)):
        return False
    ignored = _NOT_COUNTED | guards.FOREIGN_NEGATIONS | set(guards.opposites(a, b) or ())
    ours, theirs = ([term for word, term in side.words_and_terms if word not in ignored] for side in (a, b))
    return bool(ours) and ours == theirs


def subject_names_differ(a: Parse, b: Parse) -> bool:
    """Whether each subject has a name or a number that the other sentence lacks."""
    return not (a.labels <= b.content or b.labels <= a.content)


def about_different_things(a: Parse, b: Parse) -> bool:
    """Whether the subjects are built alike but name different things, and do not compete for one post."""
    if not subject_names_differ(a, b):
        return False
    kinds = a.subject - a.labels, b.subject - b.labels
    if kinds[0] != kinds[1] and (a.names | b.names) <= {*a.terms[:1], *b.terms[:1]}:
        return False  # a capital that opens a sentence is too little to go by
    if a.terms[0] in a.amounts and b.terms[0] in b.amounts:
        return False  # "2 approvals are needed"
    if kinds[0] != kinds[1]:
        return a.words[a.verb_at : a.verb_at + 3] == b.words[b.verb_at : b.verb_at + 3]
    predicates = [side.names.intersection(side.terms[side.verb_at :]) for side in (a, b)]
    both_name_more = predicates[0] - b.content and predicates[1] - a.content
    return bool(kinds[0] or both_name_more) or not (_claims_a_post(a) or _claims_a_post(b))


def _claims_a_post(parsed: Parse) -> bool:
    verb, *rest = parsed.words[parsed.verb_at : parsed.verb_at + 4]
    if verb in IN_CHARGE or not IN_CHARGE.isdisjoint(rest[:2]):
        return True
    is_definite = rest[:1] in (["the"], ["our"], ["my"], ["now"], ["head"]) or "'s" in rest
    return verb in ("is", "are") and (is_definite or rest[1:2] == ["of"])
