"""Changing the raw lines of a statement so that they read as another text, with every other character kept.

A statement's text is its lines less their markers, indentation, bold marks and comments.
"""

import re
from collections.abc import Container, Iterator
from difflib import SequenceMatcher

from memories.importers.markdown.comments import CLOSES, OPENS, comments_in, without_comments
from memories.rules.prose.sentences import sentences_of, spans_in
from memories.rules.text import normalised

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")
_OPENING = re.compile(r"(?:[^\S\r\n]|>|(?:[-*+•◦▪‣–]|\d{1,9}[.)]|#{1,6}|\[[ xX]\])(?=\s))*")
_FENCED = re.compile(r"(?:`{3,}|~{3,})[^\n]*\n(.*)\n(?:`{3,}|~{3,})", re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)
_BOLD = "**"


class CannotRewrite(Exception):
    """Its message says why, for the person who has to edit the line."""


def lines_of(text: str) -> list[str]:
    """With their endings, and counted as the readers count them."""
    return _LINE.findall(text)


def rewritten(raw: str, old: str, new: str, line_end: str = "\n") -> str:
    """`raw` is whole lines that read as `old`. An empty `new` takes the statement out."""
    if (len(_FENCE.findall(old)) - len(_FENCE.findall(new))) % 2:
        raise CannotRewrite("the new text would leave a code fence open")
    if fenced := _FENCED.fullmatch(old):
        if not new:
            return ""
        if new_fenced := _FENCED.fullmatch(new):
            # An indented block has no fences in the file.
            has_fences = old.partition("\n")[0] in raw
            old, new = (old, new) if has_fences else (fenced[1], new_fenced[1])
        elif old.partition("\n")[0] not in raw:
            old = fenced[1]
    lines = _Lines(raw, old, line_end)
    return lines.reading(new) if new else lines.without_statement()


def marker_alone(raw: str) -> str:
    """The bullet or heading mark that opens these lines, as a line with nothing on it."""
    marker = re.sub(r"\[[ xX]\]", "", _opening(raw)).rstrip()
    return marker + raw[len(raw.rstrip("\r\n")) :]


def commented_in(raw: str, text: str) -> set[int]:
    """The positions of the comments in lines that read as `text`. One may open above them, or close below."""
    raw = raw.replace("\r\n", " \n").replace("\r", "\n")
    visible = without_comments(raw)
    above = OPENS if visible.count(CLOSES) > text.count(CLOSES) else ""
    below = CLOSES if visible.count(OPENS) > text.count(OPENS) else ""
    found = (n - len(above) for comment in comments_in(above + raw + below) for n in range(*comment))
    return {n for n in found if 0 <= n < len(raw)}


def blanked(raw: str, positions: Container[int]) -> str:
    return "".join(" " if n in positions else char for n, char in enumerate(raw))


class _Lines:
    def __init__(self, raw: str, old: str, line_end: str) -> None:
        self._raw, self._old = raw, old
        self._commented = commented_in(raw, old)
        visible = blanked(raw, self._commented)
        self._at = _positions(visible, old, len(_opening(raw)))
        # What each raw character becomes.
        self._out = [*raw, ""]
        opening = _opening(raw)
        indent = re.sub(r"[^\s>]", " ", re.sub(r"\[[ xX]\]\s+", "", opening))
        self._break = line_end + indent
        is_text = set(self._at.values())
        marks = [m.start() for m in re.finditer(r"\*\*", visible) if is_text.isdisjoint(range(*m.span()))]
        self._bold = list(zip(marks[::2], marks[1::2], strict=False))

    def without_statement(self) -> str:
        """Its lines go, unless they also hold something else, such as a comment or a lead-in."""
        is_text = set(self._at.values())
        start = len(_opening(self._raw))
        rest = "".join(char for n, char in enumerate(self._raw) if n >= start and n not in is_text)
        is_wrapped = re.fullmatch(r"\W*<([\w-]+)[^<>]*>\W*</\1>\W*", rest)
        if not self._commented and (is_wrapped or not any(map(str.isalnum, rest))):
            return ""
        self._remove(0, len(self._old))
        return self._result()

    def reading(self, new: str) -> str:
        ours, theirs = list(_spans(self._old)), list(_spans(new))
        before, after = [
            [normalised(text[a:b]) for a, b in spans] for text, spans in ((self._old, ours), (new, theirs))
        ]
        for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if tag == "equal":
                continue
            if tag == "delete":
                self._remove(ours[i][0], ours[j - 1][1])
            elif tag == "replace":
                self._replace(ours[i][0], ours[j - 1][1], new[theirs[k][0] : theirs[m - 1][1]])
            elif i:
                self._append(ours[i - 1][1], new[theirs[k - 1][1] : theirs[m - 1][1]])
            else:
                start = self._outside_bold(*self._raw_span(*ours[0]))[0]
                self._out[start] = self._indented(new[: theirs[m][0]]) + self._out[start]
        return self._result()

    def _result(self) -> str:
        for opens, closes in self._bold:
            if not "".join(self._out[opens + 2 : closes]).strip():
                self._out[opens : opens + 2] = self._out[closes : closes + 2] = ["", ""]
        return "".join(self._out)

    def _raw_span(self, start: int, end: int) -> tuple[int, int]:
        found = [self._at[n] for n in range(start, end) if n in self._at]
        return found[0], found[-1] + 1

    def _outside_bold(self, start: int, end: int) -> tuple[int, int]:
        """Widened over the bold marks that touch it."""
        opens_before = any(opens + 2 == start for opens, _ in self._bold)
        closes_after = any(closes == end for _, closes in self._bold)
        return start - 2 * opens_before, end + 2 * closes_after

    def _blank(self, start: int, end: int) -> None:
        """Comments stay. So do bold marks, until it is known whether anything is left between them."""
        marks = {mark + n for pair in self._bold for mark in pair for n in (0, 1)}
        for n in range(start, end):
            self._out[n] = self._out[n] if n in marks or n in self._commented else ""

    def _remove(self, first: int, last: int) -> None:
        raw = self._raw
        start, end = self._outside_bold(*self._raw_span(first, last))
        self._blank(start, end)
        line_start = max(raw.rfind("\n", 0, start), raw.rfind("\r", 0, start)) + 1
        line_end = found.end() if (found := _LINE_END.search(raw, end)) else len(raw)
        opens_line = not raw[line_start:start][len(_opening(raw[line_start:start] + " ")) :].strip()
        ends_line = not raw[end:line_end].strip() and self._commented.isdisjoint(range(start, end))
        holds_marker = not line_start and bool(_opening(raw).strip(" \t>"))
        # The indented lines of a bullet still need its marker.
        keeps_marker = holds_marker and raw[line_end:].lstrip("\r\n").startswith((" ", "\t", ">"))
        if opens_line and ends_line and not keeps_marker:
            self._blank(line_start, line_end)
            self._close_up(line_start, line_end)
        elif opens_line and ends_line:
            self._blank(end, min(n for n in [*self._at.values(), len(raw)] if n >= end))
        elif opens_line or (not ends_line and any(a == start and b >= end for a, b in self._bold)):
            self._blank(end, len(raw) - len(raw[end:].lstrip(" \t")))
        else:
            self._blank(len(raw[:start].rstrip(" \t")), start)

    def _close_up(self, start: int, end: int) -> None:
        """A paragraph with more text after it takes one of the blank lines around it along."""
        before, after = lines_of(self._raw[:start])[-1:], lines_of(self._raw[end:])[:1]
        if after and not "".join(before + after).strip():
            self._blank(end, end + len(after[0]))

    def _replace(self, first: int, last: int, new: str) -> None:
        """Only the words that differ, so that bold marks and line breaks around them stay."""
        ours, theirs = (list(re.finditer(r"\S+", text)) for text in (self._old[first:last], new))
        words = [[word[0] for word in side] for side in (ours, theirs)]
        most = min(len(ours), len(theirs)) - 1
        ahead = min(_shared(*words), most)
        behind = min(_shared(*(side[::-1] for side in words)), most - ahead)
        first, last = first + ours[ahead].start(), first + ours[-1 - behind].end()
        new = new[theirs[ahead].start() : theirs[-1 - behind].end()]
        # A full stop after bold marks stays outside them.
        if last - first > 1 and len(new) > 1 and new[-1] == self._old[last - 1] and not new[-1].isalnum():
            last, new = last - 1, new[:-1]
        start, end = self._raw_span(first, last)
        self._blank(start, end)
        self._out[start] = self._indented(new)

    def _append(self, after: int, new: str) -> None:
        end = self._outside_bold(*self._raw_span(after - 1, after))[1]
        self._out[end - 1] += self._indented(new)

    def _indented(self, text: str) -> str:
        """A blank line would cut a bullet or paragraph in two."""
        is_one_block = "\n\n" not in self._old and "```" not in text
        return (re.sub(r"\n\s*\n", "\n", text) if is_one_block else text).replace("\n", self._break)


def _shared(ours: list[str], theirs: list[str]) -> int:
    """How many words both begin with."""
    return next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(ours))


def _opening(raw: str) -> str:
    found = _OPENING.match(raw)
    return found[0] if found else ""


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Every sentence, and whatever stands between two, such as a closing fence."""
    read_to = 0
    for start, end in [*spans_in(text, sentences_of(text)), (len(text), len(text))]:
        if between := text[read_to:start].strip():
            at = text.index(between, read_to)
            yield at, at + len(between)
        if start < end:
            yield start, end
        read_to = end


def _positions(raw: str, text: str, opening: int) -> dict[int, int]:
    """Where each visible character of `text` stands in `raw`, whose markers end at `opening`."""
    first_word = text.split()[0]
    # Tags are searched only if they are part of the text.
    searched = _TAG.sub(
        lambda tag: tag[0] if normalised(tag[0]) in normalised(text) else " " * len(tag[0]), raw
    )
    start = 0 if _opening(text + " ").strip() else opening
    whole = searched.replace(_BOLD, "  ").find(first_word, start)
    for at in dict.fromkeys([whole if whole > start and raw[start] != first_word[0] else start, start]):
        found = {}
        for n, char in enumerate(text):
            if not char.isspace():
                if (at := searched.find(char, at)) < 0:
                    break
                found[n], at = at, at + 1
        else:
            return found
    raise CannotRewrite("its text could not be found in its lines")
