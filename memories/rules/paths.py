"""The readable name that a memory keeps for life."""

import re
import unicodedata
from collections.abc import Container, Sequence
from uuid import UUID

from memories import limits
from memories.ids import parse_id
from memories.rules.secrets import Secret, find_secrets, masked

SLUG_CHARS = 60
_CUT_SECRET_CHARS = 4
_WORD = re.compile(r"[^\W_]+")


def suggested_path(workspace: str, title: str, body: str, body_secrets: Sequence[Secret]) -> str:
    """Paths turn up in logs and addresses, so no secret of the title or the body goes into one."""
    # A title that was cut from the body can end in the middle of a secret, which only the body shows.
    for secret in body_secrets[:SLUG_CHARS]:
        title = _without(body[secret.start : secret.end], title)
    if not body.startswith(title):
        title = masked(title, lambda value: " ")
    slug = "-".join(_WORD.findall(unicodedata.normalize("NFKC", title[: SLUG_CHARS * 2]).lower()))
    return f"{workspace}/{slug[:SLUG_CHARS].strip('-') or 'memory'}"


def _without(value: str, title: str) -> str:
    title = title.replace(value, " ")
    start = title.find(value[:_CUT_SECRET_CHARS])
    return title[:start] if start >= 0 else title


def free_path(wanted: str, taken: Container[str], memory_id: UUID) -> str:
    return f"{wanted}-{memory_id.hex[-10:]}" if wanted in taken else wanted


def tidy_path(path: str) -> str:
    return unicodedata.normalize("NFC", path.strip().lstrip("/"))


def is_usable(path: str) -> bool:
    """Whether a tidy path can name a memory: printable, without dot segments or a secret, and not an id."""
    return (
        len(path) <= limits.PATH_CHARS
        and path.isprintable()
        and not {"", ".", ".."} & set(path.split("/"))
        and parse_id(path) is None
        and not find_secrets(path)
    )
