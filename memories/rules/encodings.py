"""Turning the bytes of a user's file into text."""

import re

from memories.errors import InvalidInput

WINDOWS = "windows-1252"
# Any other 8-bit encoding is taken for it, so each reader says so.
READ_AS_WINDOWS = "is not UTF-8, and was read as Windows-1252"
# Left to choose among all that it knows, the detector takes a short Windows note for Hebrew or Cyrillic.
_KNOWN = f"utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be {WINDOWS}".split()


def encoding_of(data: bytes) -> str:
    """The codec that reads `data` and drops its byte-order mark. ASCII counts as UTF-8."""
    # Loading the detector takes longer than a small write. UTF-16 without a mark is ASCII but for its NULs.
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_KNOWN)["encoding"]
    encoding = (found or "utf-8").lower()
    return "utf-8" if encoding == WINDOWS and _is_damaged_utf8(data) else encoding


def _is_damaged_utf8(data: bytes) -> bool:
    """Reading it as Windows-1252 for the sake of a stray byte would garble every other accent."""
    beyond_ascii = re.sub("[\0-\x7f]+", "", data.decode(errors="replace"))
    return 2 * beyond_ascii.count("\N{REPLACEMENT CHARACTER}") <= len(beyond_ascii)


def decode(data: bytes, name: str = "the text") -> tuple[str, str]:
    """The text, with its own line endings, and its encoding."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{name}:{line}: this is not UTF-8, UTF-16 or Windows-1252 text; save the file as UTF-8"
        ) from None


def encode_like(text: str, original: bytes) -> bytes:
    """`text` with the encoding, byte order and mark of `original`. Raises UnicodeEncodeError if it cannot be."""
    encoding = encoding_of(original)
    if encoding not in ("utf-16", "utf-32"):
        return text.encode(encoding)
    marked = "\N{BYTE ORDER MARK}" + text
    little_endian = marked[0].encode(f"{encoding}-le")
    return marked.encode(f"{encoding}-le" if original.startswith(little_endian) else f"{encoding}-be")
