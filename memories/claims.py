"""Sentences, claims and the test for "the same text"."""

import hashlib
import re
import unicodedata

import sentencex

_LIST_NUMBER = re.compile(r"\d+\.\s*")


def fold(text: str) -> str:
    """The form in which two texts are compared: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each exactly as it stands there."""
    groups: list[list[str]] = []
    for piece in sentencex.segment("en", text):
        if groups and _runs_on(groups[-1][-1], piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [sentence for group in groups if (sentence := "".join(group).strip())]


def _runs_on(before: str, after: str) -> bool:
    """Whether the splitter cut inside a name ("ASP.NET", "Jeopardy! is") or after a list number."""
    if before.endswith((".", "!", "?")):
        return not after[:1].isspace()
    return (before.endswith(("! ", "? ")) and after[:1].islower()) or bool(_LIST_NUMBER.fullmatch(before))


def claim_of(body: str) -> str:
    return fold(next(iter(sentences(body)), body))
