"""When two spellings are one value. Write results, last-wins and the inbox all ask here."""

import re
from functools import lru_cache

from memories.rules.text import normalised
from memories.rules.words.numbers import in_digits

# What a program reads letter by letter, so that even a first capital counts.
_READ_EXACTLY = re.compile(
    r"\b(?:pass(?:word|phrase|code)|secret|token|key|pin|id|identifier|variable|flag|branch|tag|path|file"
    r"|filename|folder|directory|username|login|ssid|code|command|function|method|class|column|field|table"
    r"|prefix|suffix|symbol|unit)s?\b"
)
_WRAPPED = re.compile(r"(?<!\S)(\*\*|\*|[\"“'‘])(\w(?:[^*\"“”]{0,200}?\S)??)(?:\1|[”’])(?![\w*])")
_CODE = re.compile(r"`+([^`]+)`+")
_FINAL_MARK = re.compile(r"(?<=\w)[.!。]$")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w)")
_PER_CENT = re.compile(r"(?<=\d) ?per ?cent\b")
_NUMBER_THEN_UNIT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) (?=[^\W\d]|%)")
_CAPITALISED = re.compile(r"[(\[]?([^\W\d_]{2,}(?:['-][^\W\d_]+)*)[)\],;]?")
_UNIT = re.compile(r"\w{1,3}|\w{1,2}(?:bps|bits?|bytes?)")


def value_key(value: str, subject: str = "") -> str:
    """The same for two spellings of one value: articles, quotes, number words and a word's first capital aside.

    Symbols always count, and so does the case of code, of units, and of a value whose `subject` (the frame)
    is something like a password or a file.
    """
    return _key(value, _READ_EXACTLY.search(subject.lower()) is not None)


@lru_cache(maxsize=10_000)
def _key(value: str, is_exact: bool) -> str:
    text = normalised(value)
    parts = _CODE.split(_WRAPPED.sub(r"\2", text if is_exact else _FINAL_MARK.sub("", text)))
    # The odd parts stood in backticks.
    parts[::2] = [part if is_exact else _as_prose(part) for part in parts[::2]]
    text = _ARTICLE.sub("", "".join(parts))
    return _NUMBER_THEN_UNIT.sub(r"\1", _PER_CENT.sub("%", text)) or value


def _as_prose(text: str) -> str:
    words = in_digits(text.replace("’", "'")).split(" ")
    return " ".join(
        word if before[-1:].isdigit() and _UNIT.fullmatch(word) else _without_capital(word)
        for before, word in zip(["", *words], words, strict=False)
    )


def _without_capital(word: str) -> str:
    plain = _CAPITALISED.fullmatch(word)
    if plain and all(part[1:] == part[1:].lower() for part in plain[1].split("-")):
        return word.casefold()
    return word


def same_value(a: str, b: str, subject: str = "") -> bool:
    return value_key(a, subject) == value_key(b, subject)
