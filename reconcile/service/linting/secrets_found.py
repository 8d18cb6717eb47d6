"""The secrets in what an audit reads: each is a finding, and none reaches the checks or the output."""

import re
from bisect import bisect_right
from dataclasses import fields, is_dataclass
from typing import Any

from memories.importers.files import TextFile
from memories.importers.records import Record
from memories.rules.secrets import NUMBERED_MASK, Secret, find_secrets, masked, numbered_mask
from memories.rules.text import digest
from memories.rules.vocabulary import DEFAULT_WORKSPACE
from reconcile.service.auditing import Group, Quote

QUOTE_CHARS = 300
# A shorter value, or one of letters alone, could be guessed from its hash or be an everyday word.
UNGUESSABLE_CHARS = 20
_CANDIDATE = re.compile(r"[^\s\"'`,;()<>\[\]{}]{6,}")


class Secrets:
    def __init__(self) -> None:
        self.found: list[Group] = []
        # For the baseline, by the id of a finding: what tells its value from another, where that is safe.
        self.marks: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        self._seen: set[tuple[str, str]] = set()

    def scan_note(self, file: TextFile) -> None:
        if not (secrets := find_secrets(file.text)):
            return
        breaks = [found.start() for found in re.finditer("\n", file.text)]
        lines = masked(file.text, self._mask_for).split("\n")
        for kind, start, end in secrets:
            line = bisect_right(breaks, start)
            self._note(kind, file.text[start:end], Quote(file.place(line + 1), lines[line].strip(), ""))
            self._seen.add((file.name, file.text[start:end].split()[-1]))

    def scan_record(self, record: Record) -> None:
        """Finds what a note's lines do not show, such as a cell under the heading "Password"."""
        context, body = record.fields.get("context", []), record.fields.get("body", "")
        label = context[-1] if context else ""
        others = [record.fields.get(name, "") for name in ("title", "article_html")]
        for text in (label, *others, *record.fields.get("tags", ())):
            self._note_unseen(record.place, text, find_secrets(text))
        if secrets := find_secrets(body, label):
            self._note_unseen(record.place, body, secrets, label)
            if label:
                record.fields["body"] = masked(body, self._mask_for, secrets)

    def _note_unseen(self, place: str, text: str, secrets: list[Secret], label: str = "") -> None:
        file = place.rpartition(":")[0]
        for kind, start, end in secrets:
            if (seen := (file, text[start:end].split()[-1])) not in self._seen:
                self._seen.add(seen)
                lead = f"{masked(label, self._mask_for)}: " if label else ""
                quote = Quote(place, lead + masked(text, self._mask_for, secrets), "")
                self._note(kind, text[start:end], quote)

    def _note(self, kind: str, value: str, quote: Quote) -> None:
        at = max(quote.quote.find(self._mask_for(value).rstrip()) - QUOTE_CHARS // 2, 0)
        quote.quote = quote.content = quote.quote[at : at + QUOTE_CHARS]
        self.found.append(
            Group(kind, DEFAULT_WORKSPACE, f"This looks like a credential ({kind}).", 1.0, [quote])
        )
        if len(value) >= UNGUESSABLE_CHARS and not value.replace(" ", "").isalpha():
            self.marks[id(self.found[-1])] = digest(value).hex()

    def _mask_for(self, value: str) -> str:
        """Numbered, so that two passwords still clash and do not pass for copies. Lines keep their numbers."""
        return numbered_mask(value, self._numbers) + "\n" * value.count("\n")

    def hidden(self, value: Any) -> Any:
        """Any text, list, mapping or dataclass with its secrets masked. A dataclass is changed in place."""
        if isinstance(value, str):
            return self._hidden_text(value)
        if isinstance(value, list):
            return [self.hidden(each) for each in value]
        if isinstance(value, dict):
            return {name: self.hidden(each) for name, each in value.items()}
        if is_dataclass(value):
            for field in fields(value):
                object.__setattr__(value, field.name, self.hidden(getattr(value, field.name)))
        return value

    def hidden_in(self, part: str, whole: str) -> str:
        """A sentence of `whole`, which may hold only a piece of a secret."""
        start = whole.find(part)
        for secret in reversed(find_secrets(whole) if start >= 0 else []):
            if secret.start < start + len(part) and secret.end > start:
                mask = self._mask_for(whole[secret.start : secret.end])
                part = part[: max(secret.start - start, 0)] + mask + part[secret.end - start :]
        return part

    def _hidden_text(self, text: str) -> str:
        parts = NUMBERED_MASK.split(text)
        masks = [*NUMBERED_MASK.findall(text), ""]
        text = "".join(masked(part, self._mask_for) + mask for part, mask in zip(parts, masks, strict=True))
        return _CANDIDATE.sub(self._hidden_word, text) if self._numbers else text

    def _hidden_word(self, found: re.Match[str]) -> str:
        """A value that is a secret in one place is one where it stands bare, too."""
        word = found[0].rstrip(".:!?")
        for value in (found[0], word, word.rpartition("=")[2]):
            if value in self._numbers and not (value.isalpha() and value.islower()):
                return found[0].replace(value, self._mask_for(value))
        return found[0]
