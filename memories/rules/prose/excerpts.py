"""Taking one sentence out of a text, or putting another in its place, with every other character kept."""

import re
from collections.abc import Iterable, Sequence

from memories.rules.prose.back_references import only_refers_back
from memories.rules.prose.sentences import Span, sentences_of, spans_in
from memories.rules.prose.wrapping import dangles
from memories.rules.text import normalised

_MARKER = re.compile(r"(?:(?:[-*+•>]|\d+[.)])[ \t]+(?:\[[ xX]\][ \t]+)?)+")
_FENCE_AFTER = re.compile(r"\s*\n[ \t]*(`{3,}|~{3,}).*?\n[ \t]*\1", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*(`{3,}+|~{3,}+)[^\n]*\n(.*?)^[ \t]*\1", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"#{1,6} ")
_END_OF_LEAD_IN = re.compile(r"(?<=[:：])[ \t\r]*\n")
_GOES_ON = re.compile(r"[ \t\r]*\n[ \t]*[a-z]")
_STOPS = (".", "!", "?", ":", "：")


def holds(text: str, quote: str) -> bool:
    """Whether the quote stands in the text and its last word ends there: "is 64" is not in "is 640"."""
    return bool(_exact(text, quote)) or _search(text, quote) is not None


def located(text: str, quote: str) -> list[Span]:
    """The whole sentences that a quote stands in. A quote that is not there stands for the first."""
    if exact := _exact(text, quote):
        return exact
    spans = _spans(text)
    found = _search(text, quote)
    touched = [span for span in spans if found and span.start < found.end() and found.start() < span.end]
    return touched or spans[:1]


def first_sentence(text: str, claim: str, new: str) -> list[Span]:
    """What `new` replaces: the claim, less a heading, code or further notes that it ran over for want of a stop."""
    start = located(text, claim)[0].start
    spans = [span for span in _spans(text) if span.start >= start]
    if not _HEADING.match(new):
        spans = [span for span in spans if not _HEADING.match(text, span.start)] or spans
    first, end = spans[0], spans[0].end
    for span in spans[1:]:
        if text.endswith(_STOPS, 0, end) or not _GOES_ON.match(text, end):
            break
        end = span.end
    if lead_in := _END_OF_LEAD_IN.search(text, first.start, end):
        return [Span(first.start, lead_in.start())]
    line, wrapped = text[first.start : first.end], text[first.start : end]
    # Mostly only the new words can tell a wrapped sentence from a list of short notes.
    if wrapped != line and (dangles(line) or _likeness(wrapped, new) > _likeness(line, new)):
        return [Span(first.start, end)]
    return _exact(text, line)


def is_code(text: str, span: Span) -> bool:
    return any(code.start() <= span.start < code.end() for code in _FENCED.finditer(text))


def _likeness(a: str, b: str) -> float:
    ours, theirs = set(a.lower().split()), set(b.lower().split())
    return len(ours & theirs) / len(ours | theirs)


def lost_with(text: str, quotes: Iterable[str]) -> list[Span]:
    """The quoted sentences, the code that they lead into, and sentences that only refer back to them."""
    quoted = {span for quote in quotes for span in located(text, quote)}
    lost: list[Span] = []
    for span in _spans(text):
        if lost and span.start < lost[-1].end:
            continue
        if span in quoted or (lost and _refers_to(text, span, lost[-1])):
            code = _FENCE_AFTER.match(text, span.end) if text.endswith(":", 0, span.end) else None
            lost.append(Span(span.start, code.end() if code else span.end))
    return lost


def _refers_to(text: str, span: Span, earlier: Span) -> bool:
    """Not across a fence: the code `it("works")` refers to nothing."""
    is_next = text[earlier.end : span.start].isspace()
    return is_next and only_refers_back(text[span.start : span.end], text[earlier.start : earlier.end])


def going_with(text: str, quote: str) -> str:
    """What else is lost with the quoted sentences."""
    lost = " ".join(text[start:end] for start, end in lost_with(text, [quote]))
    for start, end in located(text, quote):
        lost = lost.replace(text[start:end], "", 1)
    return lost.strip() if any(map(str.isalnum, lost)) else ""


def without(text: str, quotes: Iterable[str]) -> str:
    """What remains, which is empty if it would say nothing."""
    return removed(text, lost_with(text, quotes))


def removed(text: str, spans: Sequence[Span]) -> str:
    for span in reversed(spans):
        text = _cut(text, span)
    for emptied in reversed([code for code in _FENCED.finditer(text) if not code[2].strip()]):
        text = _cut(text, Span(*emptied.span()))
    return text.strip() if any(map(str.isalnum, text)) else ""


def not_in(text: str, other: str) -> str:
    """The text less the sentences that `other` has too."""
    theirs = {_bare(sentence) for sentence in sentences_of(other)}
    return removed(text, [span for span in _spans(text) if _bare(text[span.start : span.end]) in theirs])


def replaced(text: str, quote: str, new: str) -> str:
    return replaced_at(text, located(text, quote), new)


def replaced_at(text: str, spans: Sequence[Span], new: str) -> str:
    """`new` takes the place of the first span, and the others go."""
    first, *again = spans
    for span in reversed(again):
        text = _cut(text, span)
    marker = None if _MARKER.match(new) else _MARKER.match(text, first.start, first.end)
    rest = text[first.end :]
    # Without a stop, it would run on into the next sentence.
    stop = "." if new[-1:].isalnum() and rest[:1] == " " else ""
    return text[: marker.end() if marker else first.start] + new + stop + rest


def _spans(text: str) -> list[Span]:
    return spans_in(text, sentences_of(text))


def _bare(sentence: str) -> str:
    marker = _MARKER.match(sentence)
    return normalised(sentence[marker.end() if marker else 0 :])


def _exact(text: str, quote: str) -> list[Span]:
    wanted = _bare(quote)
    return [span for span in _spans(text) if _bare(text[span.start : span.end]) == wanted]


def _search(text: str, quote: str) -> re.Match[str] | None:
    words = r"\s+".join(map(re.escape, quote.split()))
    return re.search(rf"(?<!\w){words}(?![.,]?\w)", text) if words else None


def _cut(text: str, span: Span) -> str:
    before, after = text[: span.start], text[span.end :].lstrip(" \t")
    if after and not after.startswith(("\n", "\r")):
        marker = _MARKER.match(text, span.start, span.end)
        return before + (marker[0] if marker else "") + after
    before = before.rstrip(" \t")
    if before and not before.endswith("\n"):
        return before + after
    # It had a line to itself, which goes too. So does one of the blank lines around a paragraph.
    after = after.partition("\n")[2]
    return before + (after.removeprefix("\n") if before.endswith("\n\n") else after)
