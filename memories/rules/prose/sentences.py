"""Cutting a text into sentences, the first of which is its claim."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import sentencex

from memories.rules.prose.wrapping import unwrapped_lines
from memories.rules.text import normalised

# The splitter's time grows with the square of the number of quotation marks that it is given at once.
WINDOW_CHARS = 4000
_LIST_NUMBER = re.compile(r"\d+\.\s*")


class Span(NamedTuple):
    start: int
    end: int


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each exactly as it stands there."""
    groups: list[list[str]] = []
    for piece in _pieces(text):
        if groups and _runs_on(groups[-1][-1], piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [sentence for group in groups if (sentence := "".join(group).strip())]


def sentences_of(text: str) -> tuple[str, ...]:
    """What findings and answers are about. Lines count too, since notes and lists seldom end in a full stop."""
    found = [sentence for line in unwrapped_lines(text) for sentence in sentences(line)]
    return tuple(sentence for sentence in found if any(map(str.isalnum, sentence))) or (text,)


def spans_in(text: str, found: Iterable[str]) -> list[Span]:
    """Where each of the sentences that were found in `text` stands."""
    spans, end = [], 0
    for sentence in found:
        start = text.index(sentence, end)
        end = start + len(sentence)
        spans.append(Span(start, end))
    return spans


def _pieces(text: str) -> list[str]:
    """A window at a time. The last piece of each may be cut short, so the next window starts with it."""
    pieces: list[str] = []
    start = read_to = 0
    while len(text) - read_to > WINDOW_CHARS:
        *whole, last = sentencex.segment("en", text[read_to : read_to + WINDOW_CHARS])
        for piece in whole:
            read_to += len(piece)
            pieces.append(text[start:read_to])
            start = read_to
        read_to += max(len(last) - WINDOW_CHARS // 2, 0)
    rest = sentencex.segment("en", text[read_to:])
    return [*pieces, text[start:read_to] + rest[0], *rest[1:]] if read_to else rest


def _runs_on(before: str, after: str) -> bool:
    """Whether the splitter cut inside a name ("ASP.NET", "Jeopardy! is") or after a list number."""
    if before.endswith((".", "!", "?")):
        return not after[:1].isspace()
    return (before.endswith(("! ", "? ")) and after[:1].islower()) or bool(_LIST_NUMBER.fullmatch(before))


def claim_of(body: str) -> str:
    return normalised(next(iter(sentences(body)), body))
