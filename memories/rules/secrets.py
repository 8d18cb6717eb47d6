"""Text that looks like a credential: where it is, and the text without it.

This runs on every write, so each pattern is tried only on a text that has one of its cues.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

MASK = "[secret]"
# In any case, since a model may quote it so.
NUMBERED_MASK = re.compile(r"\[secret \d+\]", re.IGNORECASE)


class Secret(NamedTuple):
    """`text[start:end]` is the value alone, without the name that it is given."""

    kind: str
    start: int
    end: int


# Tokens that their issuers mark with a prefix.
_TOKENS = {
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{22,}",
    "GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{16,}",
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Google key": r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20,}",
    "Slack token": r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{15,}",
    "Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{14,}",
    "API key": r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{12})[\w-]{18,}|(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_)[A-Za-z0-9]{30,}",
    "access token": r"(?:hf|npm|dop_v1|shpat|sbp)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}",
    "SendGrid key": r"SG\.[\w-]{20,}\.[\w-]{20,}",
    "Telegram token": r"\d{8,10}:AA[\w-]{32,}",
    "JSON web token": r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    "private key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
}
_SHORTEST_TOKEN = 20
_TOKEN = r"(?<![\w-])(?:" + "|".join(f"({pattern})" for pattern in _TOKENS.values()) + ")"
# Up to the closing line, or as far as the text looks like a key's body if that was cut off.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:(?!-----)[\s\S])++-----END [A-Z ]{1,40}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)+)"
)
_IN_ADDRESS = {
    "password in a URL": r"://[^\s/:@]{0,100}:([^\s/]{3,200})@[\w\[]",
    "webhook": r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
}
_IN_COMMAND = {
    "--pass": r"--pass(?:word|phrase)? [\"']?([^\s\"'`-][^\s\"'`]{3,200})",
    "curl ": r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"'`]{4,200})",
    "mysql": r"\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?([^\s\"'`]{4,200})",
}
_PIN = r"\bPIN(?: code| number)?(?: (?:for|of|to|on)(?: [\w.'’-]{1,30}){1,4}?)?(?: is| was|:|=) ?(\d{4,12})\b"
_AUTHORIZATION = r"(?i)\b(?:bearer|authorization[\"']?: ?[\"']?(?:basic|token)) ([\w.~+/-]{12,}=*)"
_NAMED = r"""(?ix)
    (?: (?P<password> pass(?:word|wd|phrase|code) | (?<![a-z])pwd | (?<=_)pass )
      | secret | token | (?:api|access|secret|private|account|auth|signing|encryption|master|license)[ _-]?key )
    (?: _(?:base|prod|production|staging|dev|\d{1,2}) )?
    (?: ["'`*\]]{0,3} [ \t]{0,8} (?P<sign> := | => | [:=›] ) \*{0,2} [ \t]{0,8}
      | (?: \ (?:for|of|to|on) (?:\ [\w.'’-]{1,30}){1,4}? )? (?:\ (?:is|was)(?:\ now)?:? | :)\  )
    (?: (?P<quote>["'`]) (?P<quoted>[^\n"'`]{4,500}) (?P=quote) | (?P<bare>[^\s"'`]{4,}) )
"""
_NAME_CUES = ("pass", "pwd", "secret", "token", "key")
_PLACEHOLDER = r"""(?ix)
    ^[<\[{(%/~] | ^\$[{(a-z_] | ^\.\.?/ | \.\.\. | … | \*\*\* | xxxx | \{\{ | ^\w+:// | ^(.)\1+$
  | (?<![a-z]) (?:your|example|sample|dummy|fake|placeholder|redacted|change[_-]?me|replace|here|todo) (?![a-z])
  | EXAMPLE(?:KEY)?$
  | ^(?:(?:my|the|some|test|db|api|access|user)[ _-]?)* (?:pass(?:word|wd)?|secret|token|key|pwd)$
  | ^(?:true|false|null|none|string|required|optional)$
"""
# Code that fetches a credential, or the name of the variable that holds it.
_REFERENCE = r"[A-Za-z_][\w.]*[(\[<].*|[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+!?|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
_PLAIN_WORDS = r"[^\W\d_]+(?:[ _/-][^\W\d_]+)*|\d+-[a-z]+"

# Compiled on first use, so that a command which writes nothing pays nothing.
_compiled = cache(re.compile)


def find_secrets(text: str, under: str = "") -> list[Secret]:
    """In order and without overlaps. A placeholder, such as `<token>` or `$API_KEY`, is not a secret.

    The label that the text stands `under` can name its value, as "Password" does over "plum4river".
    """
    candidates = [*_candidates(text), *_named_by(under, text)] if under else _candidates(text)
    secrets: list[Secret] = []
    for secret in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if not secrets or secret.start >= secrets[-1].end:
            secrets.append(secret)
        elif secret.end > secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=secret.end)
    return secrets


def masked(
    text: str, mask_for: Callable[[str], str] = lambda value: MASK, secrets: Sequence[Secret] | None = None
) -> str:
    """Give `secrets` if they have been found already."""
    pieces, read_to = [], 0
    for secret in find_secrets(text) if secrets is None else secrets:
        pieces += [text[read_to : secret.start], mask_for(text[secret.start : secret.end])]
        read_to = secret.end
    return "".join([*pieces, text[read_to:]])


def numbered_mask(value: str, numbers: dict[str, int]) -> str:
    """Two secrets still differ behind these. `numbers` keeps those that were given out."""
    return f"[secret {numbers.setdefault(value, len(numbers) + 1)}]"


def unnumbered(text: str) -> str:
    return NUMBERED_MASK.sub(MASK, text)


def _named_by(label: str, text: str) -> Iterator[Secret]:
    if "PIN" in label or _has_name_cue(label.lower()):
        lead = f"{label.rstrip(': ')}: "
        for kind, start, end in _candidates(lead + text):
            if start >= len(lead):
                yield Secret(kind, start - len(lead), end - len(lead))


def _candidates(text: str) -> Iterator[Secret]:
    if max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN:
        for found in _compiled(_TOKEN).finditer(text):
            if not _is_placeholder(found[0]):
                yield Secret(list(_TOKENS)[(found.lastindex or 1) - 1], *found.span())
    if "PRIVATE KEY" in text:
        for found in _compiled(_PRIVATE_KEY).finditer(text):
            yield Secret("private key", *found.span())
    if "://" in text:
        for kind, pattern in _IN_ADDRESS.items():
            for found in _compiled(pattern).finditer(text):
                if not _is_placeholder(found[1]):
                    yield Secret(kind, *found.span(1))
    for cue, pattern in _IN_COMMAND.items():
        for found in _compiled(pattern).finditer(text) if cue in text else ():
            if not (_is_placeholder(found[1]) or _compiled(_PLAIN_WORDS).fullmatch(found[1].rstrip(".,"))):
                yield Secret("password", *found.span(1))
    if "PIN" in text:
        yield from (Secret("password", *found.span(1)) for found in _compiled(_PIN).finditer(text))
    lowered = text.lower()
    if "bearer" in lowered or "authorization" in lowered:
        for found in _compiled(_AUTHORIZATION).finditer(text):
            if _looks_random(found[1]) and not _is_placeholder(found[1]):
                yield Secret("access token", found.start(1), found.start(1) + len(found[1].rstrip(".")))
    if _has_name_cue(lowered):
        yield from _named_values(text)


def _has_name_cue(lowered: str) -> bool:
    return any(map(lowered.__contains__, _NAME_CUES))


def _named_values(text: str) -> Iterator[Secret]:
    """`DB_PASSWORD=...`, `"api_key": "..."` and "the password is ..."."""
    read_to = 0
    while found := _compiled(_NAMED).search(text, read_to):
        start = found.start("quoted" if found["quote"] else "bare")
        value = found["quoted"] or found["bare"].rstrip(".,;:)}")
        read_to = start + len(value)
        if len(value) < 4 or _is_placeholder(value) or _compiled(_REFERENCE).fullmatch(value):
            continue
        if found["password"] and _is_password(value, found):
            yield Secret("password", start, read_to)
        elif _looks_random(value) or (_is_variable(found) and len(value) >= 8):
            yield Secret("key or token", start, read_to)


def _is_password(value: str, found: re.Match[str]) -> bool:
    """A password can be a plain word, but so can the rest of a sentence: "the password is stored in ..."."""
    if found["quote"] or _is_variable(found) or not _compiled(_PLAIN_WORDS).fullmatch(value):
        return True
    following = found.string[found.start("bare") + len(value) :][:2]
    ends_clause = following[:1] in ("", ".", ",", ";", "\n")
    describes = value.islower() and value.endswith(("ed", "ing", "ble", "ive", "wrong", "correct", "valid"))
    return ends_clause and len(value) >= 6 and not describes


def _is_variable(found: re.Match[str]) -> bool:
    """As an environment file sets one: `NAME=value`."""
    name = found.string[found.start() : found.start("sign")]
    return found["sign"] == "=" and name.isupper() and not name.endswith(" ")


def _looks_random(value: str) -> bool:
    has_digit = any(map(str.isdigit, value))
    has_mixed_case = sum(map(str.isupper, value)) >= 5 and sum(map(str.islower, value)) >= 5
    is_one_word = " " not in value
    return len(value) >= 8 and is_one_word and any(map(str.isalpha, value)) and (has_digit or has_mixed_case)


def _is_placeholder(value: str) -> bool:
    return bool(_compiled(_PLACEHOLDER).search(value))
