"""A file as text, within the size limits."""

import os
from dataclasses import dataclass
from pathlib import Path

from memories.errors import InvalidInput, TooLarge
from memories.rules.encodings import WINDOWS, decode

MAX_IMPORT_BYTES = 256 * 2**20
MAX_DOCUMENT_BYTES = 8 * 2**20
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")
NOTE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".text")
EXPORT_FORMAT = "memweb-export"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
NAMED_FOR_AN_AGENT = r"(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"


@dataclass(frozen=True, slots=True)
class TextFile:
    path: Path
    text: str
    # Its path within the folder that was read.
    within: str = ""
    # The path, from the top of the project, at which an agent meets it: that of a link or import, if any.
    in_project: str = ""
    is_windows_text: bool = False

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def is_markdown(self) -> bool:
        names = (self.path.name.lower(), self.in_project.rpartition("/")[2].lower())
        is_rule_file = any(name.endswith((*MARKDOWN_SUFFIXES, *RULE_FILES)) for name in names)
        return is_rule_file or self.path.parts[-2:] == (".windsurf", "rules")

    def place(self, line: int) -> str:
        return f"{self.name}:{line}"


def name_of(path: Path | str) -> str:
    """The path as the user gave it, so that "file:line" opens in an editor."""
    return os.fsencode(path).decode(errors="replace")


def read_bytes(path: Path, limit: int = MAX_IMPORT_BYTES) -> bytes:
    try:
        check_size(path, path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"{name_of(path)} cannot be read: {error.strerror}") from None


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"{name_of(path)} is larger than the limit of {limit // 2**20} MB", ["Split the file."]
        )


def text_file(path: Path, data: bytes, within: str = "", in_project: str = "") -> TextFile:
    """With any byte-order mark removed, and every line ending a plain newline."""
    text, encoding = decode(data, name_of(path))
    return TextFile(
        path, text.replace("\r\n", "\n").replace("\r", "\n"), within, in_project, encoding == WINDOWS
    )


def read_text(path: Path, limit: int = MAX_IMPORT_BYTES) -> TextFile:
    return text_file(path, read_bytes(path, limit))
