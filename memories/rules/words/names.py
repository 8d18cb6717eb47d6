"""Proper names and product-like names in a text, found by rules."""

import re
from functools import lru_cache
from itertools import compress, count

from memories.rules.secrets import masked
from memories.rules.words.ordinary_words import COMMANDS, COMMON, DEALINGS, GRAMMAR

MOST_NAMES = 64
LONGEST_NAME = 80
WORDS_CACHED = 20_000

_OPENERS = "\"'“‘«([{<`*_"
_CLOSERS = "\"'”’»)]}>`*_,;:.!?…。"
_SENTENCE_ENDS = frozenset(".!?:…。")
_BULLETS = frozenset(("-", "*", "•", "–", "—", "#", "##", "###", ">", "|"))
_TITLES = frozenset(("Dr.", "Mr.", "Mrs.", "Ms.", "Mx.", "Prof.", "St.", "Mt.", "Sr.", "Jr."))
_JOINERS = frozenset(("of", "de", "del", "da", "di", "du", "van", "von", "der", "den", "la", "bin", "al"))
_VERBS = frozenset(
    """is was has had does did can cannot will would should must may might won't can't isn't wasn't doesn't
    didn't hasn't and also now never always often still only just no went got took made gave met left lent
    ran sold bought found felt said told wrote won lost paid grew became began broke built chose drove
    kept knew led read saw sent spent spoke taught thought quit""".split()
)
_ORDINARY_ENDING = re.compile(r"(?:[st]ion|ment|ness|ity|ance|ship|ing|ed|ies|(?:al|ter|[tesh])ly)$")
_DOTTED = re.compile(r"\.?[^\W\d_][\w-]+(?:\.[^\W\d_]\w+)+")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+")
_VERSION = re.compile(r"v?\d{1,3}(?:\.\d+)*")
_NOT_IN_A_NAME = re.compile(r"[=/\\@|$%<>(){}\[\]\"`,;:。，、]")


def names_in(text: str, *, is_masked: bool = False) -> list[str]:
    """Each name once, in order of appearance. A credential is none, however much it looks like one."""
    found: dict[str, None] = {}
    for line in (text if is_masked else masked(text)).splitlines():
        words = line.replace("—", " , ").replace("–", " , ").replace("--", " , ").split()
        resume = 0
        for at in compress(count(), map(_may_begin_name, words)):
            if at < resume:
                continue
            name, resume = _name_at(words, at)
            if name and len(name) <= LONGEST_NAME:
                found[name] = None
                if len(found) == MOST_NAMES:
                    return list(found)
    return list(found)


@lru_cache(maxsize=WORDS_CACHED)
def _may_begin_name(word: str) -> bool:
    return not (word.islower() and word.isalpha()) and _may_be_name(_bare(word)[0])


def _name_at(words: list[str], start: int) -> tuple[str, int]:
    """The name that begins at `start`, if one does, and the position after it."""
    first, closed = _bare(words[start])
    is_unit = start > 0 and words[start - 1][-1].isdigit() and first.isupper()
    if is_unit:
        return "", start + 1
    parts, end = [first], start + 1
    while not closed and end < len(words):
        step = _continuation(words, end, parts[-1])
        if not step:
            break
        parts += words[end : end + step - 1]
        word, closed = _bare(words[end + step - 1])
        parts.append(word)
        end += step
    if len(parts) == 1 and (first in _TITLES or (first.endswith(".") and len(first) == 2)):
        return "", end
    if first.istitle() and first.isalpha() and _opens_sentence(words, start):
        if len(parts) == 1 and not _reads_as_subject(first, words[start : start + 2]):
            return "", end
        is_verb = first.lower() in COMMANDS or first.lower() in DEALINGS
        if len(parts) > 1 and (is_verb or (parts[1][0].isdigit() and is_ordinary(first))):
            return "", start + 1
    return " ".join(parts), end


@lru_cache(maxsize=WORDS_CACHED)
def _bare(word: str) -> tuple[str, bool]:
    """The word without its punctuation and possessive, and whether those end the name."""
    if word.isalpha():
        return word, False
    word = word.lstrip(_OPENERS)
    if word in _TITLES or (word.isupper() and _INITIALS.fullmatch(word)):
        return word, False
    bare = word.rstrip(_CLOSERS)
    if "." in bare and bare.isupper() and word.startswith(f"{bare}.") and _INITIALS.fullmatch(f"{bare}."):
        return f"{bare}.", True
    for apostrophe in "'’":
        stem, mark, ending = bare.rpartition(apostrophe)
        if mark and ending in ("s", "ll", "d", "m", "re", "ve"):
            return stem, True
        if mark and ending == "t":
            return "", True
    return bare, bare != word


@lru_cache(maxsize=WORDS_CACHED)
def _may_be_name(word: str) -> bool:
    if not word or len(word) > LONGEST_NAME:
        return False
    if word.isalpha():
        return word != word.lower() and (word.lower() not in GRAMMAR or word in ("US", "IT", "WHO"))
    if word[0].isdigit() or _NOT_IN_A_NAME.search(word):
        return False
    return word != word.lower() or bool(_DOTTED.fullmatch(word))


def _continuation(words: list[str], at: int, previous: str) -> int:
    """How many words from `at` belong to the name so far: one, a joiner and one, or none."""
    word = words[at]
    if word in _JOINERS or word == "&":
        for step in (1, 2):
            following = words[at + step] if at + step < len(words) else ""
            if following[:1].isupper() and _may_be_name(_bare(following)[0]):
                return step + 1
            if following not in _JOINERS:
                break
        return 0
    if word[0].isupper():
        return int(_may_be_name(_bare(word)[0]))
    if word[0].isdigit() and not previous[0].isdigit():
        return int(bool(_VERSION.fullmatch(word.rstrip(_CLOSERS))))
    return 0


def _opens_sentence(words: list[str], at: int) -> bool:
    if at == 0 or words[at][0] in '"“':
        return True
    before = words[at - 1]
    return before in _BULLETS or before.rstrip("\"'”’)]*")[-1:] in _SENTENCE_ENDS


def is_ordinary(word: str) -> bool:
    lower = word.lower()
    return (
        lower in COMMON
        or (lower.endswith("s") and (lower[:-1] in COMMON or lower[:-2] in COMMON))
        or (len(lower) > 6 and bool(_ORDINARY_ENDING.search(lower)))
    )


def _reads_as_subject(word: str, written: list[str]) -> bool:
    """Whether a lone capitalised word that opens a sentence is used as a name is: owner or subject."""
    if is_ordinary(word):
        return False
    if written[0].endswith(("'s", "’s")):
        return True
    following = written[1].rstrip(_CLOSERS).replace("’", "'") if len(written) > 1 else ""
    if following in _VERBS:
        return True
    return following not in GRAMMAR and following.endswith(("s", "ed", "ly")) and not word.endswith("ing")
