"""Plain text: the form in which it is compared, its hash, and how it is cut for display."""

import hashlib
import unicodedata


def normalised(text: str) -> str:
    """The form in which two texts are compared: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def has_surrogate(text: str) -> bool:
    """A stray byte or half of a pair, which UTF-8 cannot hold."""
    return any("\ud800" <= char <= "\udfff" for char in text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 file" or "1,200 files". Give `many` where adding an s will not do."""
    noun = one if count == 1 else many or f"{one}s"
    return f"{count:,} {noun}"


def both_ends(text: str, most: int) -> str:
    """At most `most` characters that PostgreSQL can hold. A request stands before or after what was pasted."""
    half = most // 2 - 1
    kept = text if len(text) <= most else f"{text[:half]}\n{text[-half:]}"
    return kept.encode(errors="replace").decode().replace("\0", " ")
