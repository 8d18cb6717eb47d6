"""Proof that two texts say the same. Whatever these rules cannot show is at most a question."""

import re
import unicodedata
from collections.abc import Sequence

from memories.rules.secrets import find_secrets
from memories.rules.words.numbers import in_digits
from memories.rules.words.ordinary_words import COMMON, GRAMMAR

# Code and quotations count letter for letter. So does all that follows a mark that is never closed.
_VERBATIM = re.compile(r"""(`+[^`]*`*|"[^"]*"?|“[^”]*”?|(?<!\w)['‘][^'’]*['’]?)""")
_BOLD = re.compile(r"(?<!\S)\*\*([^\W\d_]+(?: [^\W\d_]+)*)\*\*(?![^\s.,:;])")
_NEGATION = re.compile(
    r"(?<!\S)([Dd]o|[Dd]oes|[Dd]id|[Ii]s|[Aa]re|was|were|has|have|had|must|should|would|could)n't\b"
)
_SPELT_OUT = {"won't": "will not", "can't": "cannot", "Can't": "Cannot", "I'm": "I am"}
_LOWER_CASE_WORDS = re.compile(r"(?<!\S)[a-z]+(?:[ -][a-z]+)*(?=[.,;]?(?:\s|$))")
_FULL_STOP = re.compile(r"(?:(?<=[^\W_])|(?<=[^\W_][`\"”)%]))[.。]$")


def proves_same(a: str, b: str, context: Sequence[str] = ()) -> bool:
    """Whether they differ only in ways that cannot change what they say.

    Those are spacing within a line of prose, a final full stop, an opening "The" or capital on an ordinary
    word, bold type, a contraction, and a number in words. The caller compares contexts and types.
    """
    label = context[-1] if context else ""
    return _plain_form(a, label) == _plain_form(b, label)


def _plain_form(text: str, label: str) -> str:
    text = unicodedata.normalize("NFC", text).strip("\r\n")
    # Lines and their indentation can be syntax, and a password may be any word at all.
    if "\n" in text or find_secrets(text, label):
        return "\n".join(line.rstrip() for line in text.splitlines())
    pieces = _VERBATIM.split(_FULL_STOP.sub("", text.strip()))
    pieces[::2] = map(_plain_prose, pieces[::2])
    return _plain_opening("".join(pieces))


def _plain_prose(prose: str) -> str:
    prose = _BOLD.sub(r"\1", re.sub(r"\s+", " ", prose).replace("’", "'"))
    prose = " ".join(_SPELT_OUT.get(word, word) for word in _NEGATION.sub(r"\1 not", prose).split(" "))
    return _LOWER_CASE_WORDS.sub(lambda words: in_digits(words[0]), prose)


def _plain_opening(text: str) -> str:
    first, space, rest = text.partition(" ")
    if first in ("The", "the") and rest[:1].islower():
        return rest
    word = first.lower()
    is_ordinary = word in GRAMMAR or word in COMMON or word.removesuffix("s") in COMMON
    return word + space + rest if rest and first.istitle() and is_ordinary else text
