"""Taking off what wraps a note's statements (a fence, comments, tags), while every line keeps its number."""

import re
from dataclasses import dataclass, field

from memories.errors import TooLarge
from memories.importers.markdown.comments import (
    FENCE_MARK,
    FENCED_CODE,
    LINE_START,
    comment_lines,
    without_comments,
)

MAX_TAG_DEPTH = 20
# Fills an item that held only a comment, since a bare "-" would make a heading of the line above.
NOTHING = "<!---->"
_BARE_ITEM = re.compile(r"([ \t>]*+(?:[-*+]|\d+[.)]))(?: +\[[ xX]\])?\s*")
_FENCE = re.compile(rf"{LINE_START}({FENCE_MARK})(.*)")
_TYPED_BULLET = re.compile(r"^([ \t]*)[•◦▪‣–][ \t]+")
_OPENING = re.compile(r"[ \t]*<([A-Za-z][\w-]*)(?: [^<>]*)?>")
_CLOSING = re.compile(r"</([A-Za-z][\w-]*)>")
_HEADING = re.compile(r" {0,3}#{1,6} ")
# These lay a page out and say nothing of what they hold.
_LAYOUT = re.compile(
    "a|b|i|u|p|br|hr|em|strong|code|pre|kbd|sub|sup|span|div|center|img|picture|source|details|summary|"
    "table|thead|tbody|tr|td|th|ul|ol|li|h[1-6]"
)


@dataclass(slots=True, eq=False)
class Tag:
    """A tag such as <never>, which holds the lines from `first` to `last`, counted from 0."""

    name: str
    written: str
    first: int
    last: int = -1


@dataclass(slots=True)
class Unwrapped:
    lines: list[str]
    tags: list[Tag] = field(default_factory=list)
    comment_lines: list[int] = field(default_factory=list)


def without_outer_fence(text: str) -> str:
    """Models often save their whole reply, fence and all."""
    opening = re.match(
        r"\s*(`{3,}|~{3,})(?:markdown|md|mdc|instructions|(?=\n\s*(?:---\n|# )))[ \t]*\n", text
    )
    inside, _, closing = text[opening.end() if opening else 0 :].rstrip().rpartition("\n")
    if not opening or closing.strip() != opening[1]:
        return text
    # A bare fence that no inner one opened would have closed the outer one early.
    inner = [fence for line in inside.split("\n") if (fence := _FENCE.match(line)) and fence[1] == opening[1]]
    is_several = inner and not inner[0][2].strip() and (len(inner) % 2 or inner[1][2].strip())
    return text if is_several else "\n" * opening[0].count("\n") + inside + "\n"


def without_data_fence(text: str) -> str:
    """The same for JSON or CSV, which holds no fences of its own."""
    fenced = re.match(r"\s*```\w*[ \t]*\n", text)
    if not fenced or not (rest := text[fenced.end() :].rstrip()).endswith("\n```"):
        return text
    return "\n" * fenced[0].count("\n") + rest.removesuffix("```")


def unwrapped(text: str) -> Unwrapped:
    """Blank the comments and wrapping tags outside code, and turn typed bullets into real ones."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    note = Unwrapped(without_comments(text).split("\n"))
    prose = [n for n, line in enumerate(prose_of(text).split("\n")) if line]
    last_closed = {name: n for n in prose for name in _CLOSING.findall(note.lines[n])}
    open_tags: list[Tag] = []
    for n in prose:
        if _HEADING.match(note.lines[n]):
            # A tag that is never closed holds the rest of its section.
            while open_tags and last_closed.get(open_tags[-1].name, -1) < n:
                open_tags.pop().last = n - 1
        line = _without_tags(note.lines[n], n, note.tags, open_tags, last_closed)
        note.lines[n] = _TYPED_BULLET.sub(r"\1- ", line)
    for tag in open_tags:
        tag.last = len(note.lines)
    for n in comment_lines(text):
        note.comment_lines.append(n + 1)
        if item := _BARE_ITEM.fullmatch(note.lines[n]):
            note.lines[n] = f"{item[1]} {NOTHING}"
    return note


def prose_of(text: str) -> str:
    """The text with its code and comments blanked."""
    return FENCED_CODE.sub(lambda code: "\n" * code[0].count("\n"), without_comments(text))


def _without_tags(
    line: str, n: int, tags: list[Tag], open_tags: list[Tag], last_closed: dict[str, int]
) -> str:
    if "<" not in line:
        return line
    while opening := _OPENING.match(line):
        name, rest = opening[1], line[opening.end() :]
        if _LAYOUT.fullmatch(name) or opening[0].endswith("/>"):
            line = line if rest.strip() else ""
            break
        # "<name> is the user's name" begins with a placeholder, not with a wrapper.
        if rest.strip() and last_closed.get(name, -1) < n:
            break
        if len(open_tags) >= MAX_TAG_DEPTH:
            raise TooLarge(f"tags are nested more than {MAX_TAG_DEPTH} deep")
        if open_tags and open_tags[-1].name == name and last_closed.get(name, -1) < n:
            open_tags.pop().last = n - 1
        tags.append(Tag(name, opening[0].strip(), n))
        open_tags.append(tags[-1])
        line = rest.lstrip()

    def close(closing: re.Match[str]) -> str:
        if all(tag.name != closing[1] for tag in open_tags):
            return "" if closing[0] == line.strip() else closing[0]
        while True:
            tag = open_tags.pop()
            tag.last = n
            if tag.name == closing[1]:
                return ""

    return _CLOSING.sub(close, line)
