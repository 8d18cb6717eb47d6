"""Telling the line ends that finish a note from those where a sentence was only wrapped."""

import re

# No line of prose is wrapped earlier than this.
SHORTEST_WRAPPED = 40
_FENCE = re.compile(r"[ \t]{0,16}(?:`{3,9}|~{3,9})[\w+#-]{0,30}")
_LOWER_CASE = re.compile(r"[ \t]{0,16}[a-z]")
_ITEM_OR_LABEL = re.compile(
    r"[ \t]{0,16}(?:(?:[-*+>]|#{1,6}|\d{1,3}[.)]) |\||\[?\d{4}-\d\d-\d\d|[*`]{0,2}[\w /.-]{1,40}[*`]{0,2}:\**\s)"
)
# Code, a bracket, a number or an acronym: what a sentence goes on with more often than it begins.
_NO_CLEAR_START = re.compile(r"[ \t]{0,16}(?:[`(\[\"'“*_~+\d-]|[A-Z][A-Z\d]+\b)")
_DANGLING = re.compile(
    r"(?:[,(—–]|\b(?:an?|the|of|to|in|on|for|from|with|by|via|as|at|and|or|is|are|that|than|not))$"
)
_STOP = re.compile(r"[.!?][)\"'”*`]{0,3}(?:\s|$)")


def unwrapped_lines(text: str) -> list[str]:
    """The lines of `text`, with those that were wrapped left together. The marks around code are in none."""
    if "\n" not in text:
        return [text]
    lines, has_code = text.split("\n"), "```" in text or "~~~" in text
    runs: list[list[str]] = []
    following, reaches_a_stop, in_code = "", False, sum(map(_is_fence, lines)) % 2 == 1
    # Backwards, since what a line end is depends on whether the words after it come to a full stop.
    for line in reversed(lines):
        if _is_fence(line):
            following, in_code = "", not in_code
            continue
        is_cut_short = not in_code and _is_cut_short(line.rstrip(), following, reaches_a_stop)
        if is_cut_short or _goes_on_in_lower_case(line, following, has_code):
            runs[-1].append(line)
        else:
            runs.append([line])
            reaches_a_stop = False
        following, reaches_a_stop = line, reaches_a_stop or bool(_STOP.search(line))
    return ["\n".join(reversed(run)) for run in reversed(runs)]


def dangles(line: str) -> bool:
    """Whether it ends as no sentence does."""
    return bool(_DANGLING.search(line[-8:]))


def _is_fence(line: str) -> bool:
    return bool(_FENCE.fullmatch(line))


def _goes_on_in_lower_case(line: str, following: str, has_code: bool) -> bool:
    """After a short line, lower case begins another note or setting."""
    is_short = len(line) < SHORTEST_WRAPPED and not line.endswith((",", "\\"))
    return bool(_LOWER_CASE.match(following)) and (has_code or not is_short or following[0].isspace())


def _is_cut_short(line: str, following: str, reaches_a_stop: bool) -> bool:
    if len(line) < SHORTEST_WRAPPED or not following.strip() or _ITEM_OR_LABEL.match(following):
        return False
    if line.lstrip().startswith(("#", "|")) or line.rstrip(")\"'”*`").endswith((".", "!", "?", ":")):
        return False
    return dangles(line) or bool(reaches_a_stop and _NO_CLEAR_START.match(following))
