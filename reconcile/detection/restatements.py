"""When one text may be folded into another, and when a person should be asked."""

import itertools
from collections.abc import Sequence

from reconcile.detection import guards
from reconcile.detection import vocabulary as english
from reconcile.detection.reading import Reading, read
from reconcile.detection.verdicts import Inference, Relation

SURE, LIKELY = 0.9, 0.5
MOST_WORDS_REPLACED = 2
# Left out or put in, these change no fact.
_LIGHT = frozenset(("all", "any", "each", "every", "1"))


def same_wording(a: str, b: str) -> bool:
    """Whether they differ only in case, punctuation, articles and the spelling of amounts. Needs no model."""
    first, second = read(a), read(b)
    if a.rstrip().endswith(("?", "？")) != b.rstrip().endswith(("?", "？")):
        return False
    return bool(first.content) and _exact_words(first) == _exact_words(second)


def _exact_words(reading: Reading) -> list[str]:
    # A capital "A" inside a sentence is a label, and case matters in an identifier.
    return [
        written if term in reading.names and not written.isalpha() else word
        for n, (written, word, term) in enumerate(
            zip(reading.written, reading.words, reading.terms, strict=True)
        )
        if not (reading.is_english and word in english.ARTICLES and (n == 0 or written.islower()))
    ]


def relation_by_model(a: str, b: str, answers: Sequence[Inference]) -> Relation:
    """`answers` holds the model's view in each direction: a restatement follows both ways."""
    follows = min(answer.follows for answer in answers)
    if len(answers) < 2 or follows < LIKELY:
        return Relation.COMPATIBLE
    first, second = read(a), read(b)
    is_certain = follows >= SURE and all(answer.is_whole for answer in answers) and ("?" in a) == ("?" in b)
    if is_certain and not guards.diverges(a, b) and _says_no_more(first, second) and _in_step(first, second):
        return Relation.RESTATEMENT
    return Relation.COMPATIBLE if _other_values(first, second) else Relation.LIKELY_RESTATEMENT


def _other_values(a: Reading, b: Reading) -> bool:
    """Each has an amount of one kind that the other lacks, whatever the model thinks."""
    ours, theirs = ({r.amounts[t].kind for t in r.amounts.keys() - o.amounts} for r, o in ((a, b), (b, a)))
    return bool(ours & theirs - {""}) or guards.same_words_in_other_roles(a, b)


def _says_no_more(a: Reading, b: Reading) -> bool:
    """A word or two may be replaced, but none added, and identifiers stay as written."""
    ours, theirs = (r.content - o.content - _LIGHT - english.NEGATIONS for r, o in ((a, b), (b, a)))
    identifiers = [
        {w for w, t in zip(r.written, r.terms, strict=True) if t in r.names and not w.isalpha()}
        for r in (a, b)
    ]
    return identifiers[0] == identifiers[1] and len(ours) == len(theirs) <= MOST_WORDS_REPLACED


def _in_step(a: Reading, b: Reading) -> bool:
    """The shared words are in one order, but for a phrase that moved from one end to the other."""
    places = [place for term, place in guards.shared_places(a, b) if term in a.content]
    drops = sum(later < earlier for earlier, later in itertools.pairwise(places))
    shared = a.content & b.content
    if sum(term in shared for term in a.terms) != sum(term in shared for term in b.terms):
        return False
    return not drops or (drops == 1 and places[-1] < places[0])
