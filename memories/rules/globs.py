"""Whether two lists of path patterns can match one path."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

MOST_ALTERNATIVES = 64
_PATTERN = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_BRACES = re.compile(r"\{([^{}]*)\}")
_WILDCARD = re.compile(r"[*?\[\]{}]")


def split_globs(listed: str) -> list[str]:
    """At commas and line ends, but not at the commas in `{ts,tsx}`."""
    return [part.strip() for part in _PATTERN.findall(listed)]


@lru_cache(maxsize=10_000)
def may_overlap(a: str, b: str) -> bool:
    """Each is a list with commas. False only if how the patterns begin or end rules out a shared path."""
    return any(_may_share_a_path(ours, theirs) for ours in _patterns(a) for theirs in _patterns(b))


def covers(a: str, b: str) -> bool:
    """Whether every path of `b` is one of `a`, going by whether its patterns match when read as paths."""
    wide = _patterns(a)
    return all(each in wide or any(fnmatchcase(each, pattern) for pattern in wide) for each in _patterns(b))


def _patterns(listed: str) -> list[str]:
    waiting = split_globs(listed)
    done: list[str] = []
    while waiting:
        pattern = waiting.pop()
        braces = _BRACES.search(pattern)
        if braces and len(waiting) + len(done) < MOST_ALTERNATIVES:
            waiting += [pattern.replace(braces[0], each.strip(), 1) for each in braces[1].split(",")]
        elif not pattern.startswith("!"):
            done.append(pattern)
    return done or ["**"]


def _may_share_a_path(a: str, b: str) -> bool:
    (start_a, end_a), (start_b, end_b) = _fixed_ends(a), _fixed_ends(b)
    starts_agree = start_a.startswith(start_b) or start_b.startswith(start_a)
    return starts_agree and (end_a.endswith(end_b) or end_b.endswith(end_a))


def _fixed_ends(pattern: str) -> tuple[str, str]:
    """What every matching path begins and ends with."""
    parts = _WILDCARD.split(pattern.removeprefix("./").lstrip("/"))
    if len(parts) == 1 and "." not in parts[0].rpartition("/")[2]:
        return parts[0].rstrip("/") + "/", ""  # a folder
    # A bare file name matches in any folder.
    start = parts[0] if "/" in pattern else ""
    end = "" if pattern.endswith("/") else parts[-1].lstrip("/")
    return start, end
