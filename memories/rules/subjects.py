"""Whether two contexts name different subjects or scopes, so that what stands under them cannot clash."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from memories.rules import globs, headings
from memories.rules.context import SCOPE_PREFIX
from memories.rules.times.moments import MONTH_NAME
from memories.rules.words.terms import query_terms

LONGEST_NAME = 3
# Comparing every two is quadratic. Past this many subjects, each meets only itself and what is general.
SUBJECTS_COMPARED = 200
_NUMBERING = re.compile(r"^\W*\d+(?:\.\d+)*[.)]\s")
# A time is no subject: what was true in one session can be overtaken in the next.
_TIME = re.compile(
    r"\b\d{4}[-/.]\d\d?[-/.]\d\d?\S*|\b\d\d?:\d\d\S*|\b(?:session|week|day|sprint|update|step) #?\d+|"
    rf"\b(?:\w+day,? )?(?:\d\d?\w{{0,2}} )?{MONTH_NAME}\.? \d[\w, ]*|"
    rf"\b\d\d?\w{{0,2}} {MONTH_NAME}",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_LETTER_LABEL = re.compile(r"(?<=\w )[AI]\b")


class _Variant(NamedTuple):
    among: int
    name: str
    is_general: bool


class Subject(NamedTuple):
    """What a context names. Two that differ only in a date or a number have the same."""

    labels: frozenset[frozenset[str]]
    terms: frozenset[str]
    variants: frozenset[_Variant]
    scope: str


GENERAL = Subject(frozenset(), frozenset(), frozenset(), "")


def are_apart(a: Sequence[str], b: Sequence[str]) -> bool:
    """General headings hide nothing, and a memory without a context meets every other."""
    if not a or not b or a == b:
        return False
    return differ(_read(tuple(a)), _read(tuple(b)))


def subject_of(context: Sequence[str]) -> Subject:
    if not context:
        return GENERAL
    read = _read(tuple(context))
    return read if read.scope or read.variants or not read.terms <= _general() else GENERAL


def differ(a: Subject, b: Subject) -> bool:
    return a != b and (_other_scopes(a, b) or _other_variants(a, b) or _other_names(a, b))


def meetings(subjects: Iterable[Subject]) -> dict[Subject, frozenset[Subject]]:
    """For each subject, those among them that it does not differ from."""
    distinct = frozenset(subjects)
    if len(distinct) > SUBJECTS_COMPARED:
        return {ours: distinct if ours == GENERAL else distinct & {ours, GENERAL} for ours in distinct}
    return {ours: frozenset(theirs for theirs in distinct if not differ(ours, theirs)) for ours in distinct}


def scopes_are_apart(a: Sequence[str], b: Sequence[str]) -> bool:
    """Whether each applies only to some paths, and no path is in both."""
    return _other_scopes(_read(tuple(a)), _read(tuple(b)))


def _other_scopes(a: Subject, b: Subject) -> bool:
    return bool(a.scope and b.scope) and not globs.may_overlap(a.scope, b.scope)


def names_a_subject(label: str) -> bool:
    read = _read((label,))
    is_variant = any(not variant.is_general for variant in read.variants)
    is_name = 0 < len(read.terms) <= LONGEST_NAME and read.terms.isdisjoint(_general())
    return is_variant or is_name


def _other_variants(a: Subject, b: Subject) -> bool:
    """Staging and Production, or Linux and Windows, whatever else the labels say."""
    for among in {variant.among for variant in a.variants}:
        ours, theirs = ({variant for variant in side.variants if variant.among == among} for side in (a, b))
        if theirs and ours.isdisjoint(theirs) and not all(each.is_general for each in ours | theirs):
            return True
    return False


def _other_names(a: Subject, b: Subject) -> bool:
    """Ana and Ben, or "Ana's notes" and "Ben's notes", but not "Payment rules" and "Search tips"."""
    ours, theirs = _own_names(a, b), _own_names(b, a)
    return bool(ours and theirs) and any(ours + theirs)


def _own_names(ours: Subject, theirs: Subject) -> list[bool]:
    """For each label that names what the other context does not, whether that name is all that differs."""
    differences = (label - theirs.terms for label in ours.labels)
    return [own.isdisjoint(_general()) for own in differences if 0 < len(own - _general()) <= LONGEST_NAME]


@lru_cache(maxsize=10_000)
def _read(context: tuple[str, ...]) -> Subject:
    scope = next((label for label in context if label.startswith(SCOPE_PREFIX)), "")
    texts = [_TIME.sub(" ", _NUMBERING.sub("", label)) for label in context if label != scope]
    labels = frozenset(map(_terms, texts))
    # By whole words, since "product" and "production" have one stem.
    words = _WORD.findall(" ".join(texts).lower())
    variants = frozenset(_variants()[word] for word in words if word in _variants())
    return Subject(labels, frozenset().union(*labels), variants, scope.removeprefix(SCOPE_PREFIX))


def _terms(label: str) -> frozenset[str]:
    """Without the variants, which are compared only with their alternatives."""
    label = _WORD.sub(lambda word: "" if word[0].lower() in _variants() else word[0], label)
    # The letter of "Plan A" would be dropped as a filler.
    return frozenset(query_terms(_LETTER_LABEL.sub(r"\g<0>0", label)))


@cache
def _general() -> frozenset[str]:
    return frozenset(term for word in headings.GENERAL.split() for term in query_terms(word))


@cache
def _variants() -> dict[str, _Variant]:
    found: dict[str, _Variant] = {}
    for among, line in enumerate(headings.VARIANTS.strip().splitlines()):
        for is_general, words in enumerate(line.split("|")):
            for spellings in words.split():
                names = spellings.split("=")
                found |= dict.fromkeys(names, _Variant(among, names[0], bool(is_general)))
    return found
