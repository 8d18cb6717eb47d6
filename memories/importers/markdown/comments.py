"""Finding HTML comments, and the code in which their marks are plain text."""

import re
from itertools import accumulate, pairwise

from memories.rules.prose.sentences import Span

OPENS, CLOSES = "<!--", "-->"
# What may stand before a block on its first line.
LINE_START = r"[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?"
FENCE_MARK = r"(?:`{3,}+(?![^\n]*`)|~{3,}+)"
FENCED_CODE = re.compile(
    rf"^{LINE_START}(?P<fence>{FENCE_MARK}).*?(?:\n{LINE_START}(?P=fence)[`~]*+[^\S\n]*$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_NEW_BLOCK = rf"[ \t>]*+(?:$|\||(?:[-*+]|\d+[.)]|#+)\s|{FENCE_MARK})"
_CODE_SPAN = rf"(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?!{_NEW_BLOCK})){{1,1000}}?(?<!`)(?P=ticks)(?!`)"
_ESCAPED = r"\\[\\`<]"
_OPENING_A_LINE = rf"^{LINE_START}(?P<block><!(?=--).*?-->)"
# After text the mark may be a stray one. So the comment ends within its paragraph, or else at the end of a line.
_WITHIN_A_PARAGRAPH = rf"(?:(?!<!--|\n{_NEW_BLOCK}).)*?-->"
_TO_A_LINE_END = rf"(?:(?!<!--|-->|\n{LINE_START}{FENCE_MARK}).)*+-->(?=[ \t\r]*$)"
_AFTER_TEXT = rf"(?P<inline><!(?=--)(?:{_WITHIN_A_PARAGRAPH}|{_TO_A_LINE_END}))"
# Whichever begins first holds the others as mere text.
_CODE_OR_COMMENT = re.compile(
    "|".join([FENCED_CODE.pattern, _CODE_SPAN, _ESCAPED, _OPENING_A_LINE, _AFTER_TEXT]), FENCED_CODE.flags
)


def comments_in(text: str) -> list[Span]:
    if OPENS not in text or CLOSES not in text:
        return []
    # Past the last closing mark, each opening one would be searched to the end of the text.
    line_end = text.find("\n", text.rfind(CLOSES))
    found = _CODE_OR_COMMENT.finditer(text, 0, line_end if line_end >= 0 else len(text))
    return [Span(*each.span(kind)) for each in found for kind in ("block", "inline") if each[kind]]


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    kept, read_to = [], 0
    for start, end in comments_in(text):
        kept += [text[read_to:start], "\n" * text.count("\n", start, end)]
        # One space is enough between the words around it.
        is_spaced = bool(kept[-1]) or not text[max(start - 1, 0) : start].strip()
        read_to = end + (is_spaced and text.startswith(" ", end))
    return "".join([*kept, text[read_to:]])


def comment_lines(text: str) -> list[int]:
    """The lines, from 0, on which a comment begins."""
    starts = [0, *(comment.start for comment in comments_in(text))]
    return list(accumulate(text.count("\n", before, start) for before, start in pairwise(starts)))
