"""A model's finding counts only if it can point at the words in both memories."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memories.rules.prose.sentences import sentences
from memories.rules.secrets import MASK, Secret, find_secrets, masked, unnumbered
from memories.rules.text import normalised
from reconcile.paid.prompts import Clash, Clashes, Note, one_line

SHORTEST_QUOTE = 15
_DENIAL = re.compile(r"\b(?:not?|not an?|\w+n't) contradict", re.IGNORECASE)
_FINAL_STOPS = ".!?。！？"


class VerifiedClash(NamedTuple):
    other: int
    """A position in the list of others, from 0."""
    belief_quote: str
    other_quote: str
    reason: str
    confidence: float


def verified_quote(quote: str, note: Note) -> str | None:
    """The quote as the note has it, if it occurs there, case and spacing aside, and is long enough."""
    text = note.text
    secrets = find_secrets(text, note.under)
    if not secrets:
        return _found_in(text, quote)
    # The model saw masks. Inbox items quote the stored text, so the values go back in.
    shown = masked(text, secrets=secrets)
    found = _found_in(shown, unnumbered(quote))
    if found is None or found not in shown:
        return None
    start = shown.index(found)
    return text[_unmasked(start, secrets) : _unmasked(start + len(found), secrets)]


def _unmasked(place: int, secrets: list[Secret]) -> int:
    """The place in a text that answers to `place` in its masked form."""
    for secret in secrets:
        if place > secret.start:
            place = max(place + secret.end - secret.start - len(MASK), secret.start)
    return place


def _found_in(text: str, quote: str) -> str | None:
    quote = normalised(quote)
    wanted = quote.casefold()
    if not wanted.strip(_FINAL_STOPS) or wanted not in normalised(text).casefold():
        return None
    if len(quote) < SHORTEST_QUOTE:
        whole = {normalised(sentence).casefold().rstrip(_FINAL_STOPS) for sentence in sentences(text)}
        if wanted.rstrip(_FINAL_STOPS) not in whole:
            return None
    found = re.search(r"\s+".join(map(re.escape, quote.split())), text, re.IGNORECASE)
    return found[0] if found else quote


def _is_retracted(clash: Clash) -> bool:
    return clash.verdict != "contradictory" or clash.confidence <= 0 or bool(_DENIAL.search(clash.reason))


def verified_clashes(answer: Clashes, belief: Note, others: Sequence[Note]) -> Iterator[VerifiedClash | None]:
    """Each clash that the model asserts, once, or None in its place if it cannot be verified."""
    seen = set()
    for clash in answer.clashes:
        if _is_retracted(clash) or clash.other in seen:
            continue
        if not 1 <= clash.other <= len(others):
            yield None
            continue
        ours = verified_quote(clash.belief_quote, belief)
        theirs = verified_quote(clash.other_quote, others[clash.other - 1])
        if ours and theirs:
            seen.add(clash.other)
            confidence = min(1.0, max(0.0, clash.confidence))
            yield VerifiedClash(clash.other - 1, ours, theirs, one_line(clash.reason), confidence)
        else:
            yield None
