"""Says in a sentence why two statements seem to clash."""

from collections.abc import Collection
from dataclasses import replace

from memories.rules.secrets import NUMBERED_MASK, find_secrets, masked, unnumbered
from reconcile.detection.rules import alignment, english, guards
from reconcile.detection.rules.parsing import Parse
from reconcile.detection.rules.stances import Stance, stance_of_label
from reconcile.detection.statements import Sentence

LONGEST_QUOTED = 8


def explain(first: Sentence, second: Sentence) -> str:
    """A side is called older only where both have a date."""
    (first, ours), (second, theirs) = _without_secrets(first), _without_secrets(second)
    if ours - theirs and theirs - ours:
        return _by_stance(first, second) or "They give different secrets."
    dates = first.statement.date, second.statement.date
    if dates[0] and dates[1] and dates[0] != dates[1]:
        a, b = (first, second) if dates[0] < dates[1] else (second, first)
        reason = _by_stance(a, b) or _by_wording(a, b, "the older", "the newer")
    else:
        reason = _by_stance(first, second) or _by_wording(first, second, "one", "the other")
    return reason[0].upper() + reason[1:]


def _without_secrets(sentence: Sentence) -> tuple[Sentence, set[str]]:
    """The sentence masked, and what it hid. A reason quotes neither a secret nor the number of an audit's mask."""
    quote = unnumbered(sentence.quote)
    secrets = find_secrets(quote, sentence.context[-1] if sentence.context else "")
    hidden = {*NUMBERED_MASK.findall(sentence.quote), *(quote[start:end] for _, start, end in secrets)}
    return replace(sentence, quote=masked(quote, secrets=secrets)) if hidden else sentence, hidden


def _by_stance(a: Sentence, b: Sentence) -> str | None:
    for ours, theirs in ((a, b), (b, a)):
        is_reported = theirs.stance == Stance.DONE or theirs.statement.is_event or theirs.parsed.is_past
        if ours.stance == Stance.OPEN and theirs.stance != Stance.OPEN and is_reported:
            return f"It is still open in one{_under(ours)}, but done in the other{_under(theirs)}."
        if ours.stance == Stance.FORBIDDEN != theirs.stance and _under(ours):
            return f"One forbids it{_under(ours)}, and the other does not{_under(theirs)}."
    return None


def _under(sentence: Sentence) -> str:
    """The label that gives it its stance."""
    labels = [
        label for label in sentence.context if stance_of_label(label) == sentence.stance != Stance.PLAIN
    ]
    return f" (under “{labels[-1]}”)" if labels else ""


def _by_wording(first: Sentence, second: Sentence, one: str, other: str) -> str:
    a, b = first.parsed, second.parsed
    gap = alignment.gap_between(a, b)
    was, now = a.written[gap.start : gap.end_a], b.written[gap.start : gap.end_b]
    reports_change = [not english.CHANGES.isdisjoint(side.words) for side in (a, b)]
    is_denied = guards.negation_differs(a, b)
    is_in_line = was and now and max(len(was), len(now)) <= min(LONGEST_QUOTED, len(a.words) * 2 // 3)
    if guards.same_words_in_other_roles(a, b):
        return "They give the same names opposite roles."
    if is_in_line and not is_denied:
        return f"{one} says “{' '.join(was)}” where {other} says “{' '.join(now)}”."
    if (tools := first.tools & second.rivals) and (rivals := second.tools & first.rivals):
        return f"They name different tools for one job: {min(tools)} in {one}, {min(rivals)} in {other}."
    if (ours := _own(a, b, _amounts(first, second))) and (theirs := _own(b, a, _amounts(second, first))):
        return f"They give different amounts: {ours} in {one}, {theirs} in {other}."
    if reports_change[0] != reports_change[1]:
        changed, stale = (other, one) if reports_change[1] and one != "one" else (one, other)
        return f"{changed} reports a change that {stale} does not reflect{_about(a, b)}."
    if is_denied:
        return f"One denies what the other states{_about(a, b)}."
    if (ours := _own(a, b, a.names)) and (theirs := _own(b, a, b.names)):
        return f"{one} names {ours} where {other} names {theirs}."
    return f"They seem to say things that cannot both be true{_about(a, b)}."


def _amounts(ours: Sentence, theirs: Sentence) -> Collection[str]:
    """Our numbers for the things that both count, or else all of them."""
    return ours.differing_measures(theirs) or ours.parsed.amounts.keys()


def _own(ours: Parse, theirs: Parse, among: Collection[str]) -> str:
    """The first two of our words `among` some terms that they lack. A capital that opens a sentence is no name."""
    own = [
        written
        for n, (written, term) in enumerate(zip(ours.written, ours.terms, strict=True))
        if term in among and term not in theirs.terms and (n or not written.istitle())
    ]
    return " and ".join(own[:2])


def _about(a: Parse, b: Parse) -> str:
    """The shared words that best say what is at issue: names, and then long words."""
    shared = {
        term: written
        for written, term in zip(a.written, a.terms, strict=True)
        if term in a.content and term in b.content and len(written) > 3
    }
    telling = sorted(shared, key=lambda term: (term not in a.names, -len(term)))[:2]
    words = [f"“{written}”" for term, written in shared.items() if term in telling]
    return f", about {' and '.join(words)}" if words else ""
