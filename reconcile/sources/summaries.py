"""Lines that sum up a Claude Code memory file. Agents read them first, and a write-back does not rewrite them."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from memories.errors import MemwebError
from memories.importers.files import MAX_DOCUMENT_BYTES, read_text
from memories.importers.markdown.front_matter import split_front_matter
from memories.rules.words.terms import telling_terms, text_terms

INDEX = "MEMORY.md"


def outdated_summaries(path: Path, old: str, new: str) -> Iterator[tuple[Path, int]]:
    """The file's description and its line in the index, if they have words that its text is losing."""
    front_matter, text = split_front_matter(new)
    lost = set(telling_terms(split_front_matter(old)[1])) - text_terms(text)
    description = (front_matter or {}).get("description", "")
    if lost & text_terms(str(description)):
        lines = enumerate(new.split("\n"), 1)
        yield path, next((number for number, line in lines if line.startswith("description")), 1)
    index, link = path.with_name(INDEX), re.compile(rf"[(</]{re.escape(path.name)}")
    for number, line in enumerate(_lines_of(index) if index != path else [], 1):
        if link.search(unquote(line)) and lost & text_terms(line):
            yield index, number


def _lines_of(index: Path) -> list[str]:
    try:
        return read_text(index, MAX_DOCUMENT_BYTES).text.split("\n") if index.is_file() else []
    except MemwebError:
        return []
