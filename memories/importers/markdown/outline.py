"""Statements, and the labels that each stands under."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memories.importers.markdown.phrasing import as_label, prohibits
from memories.importers.markdown.wrappers import Tag
from memories.rules.context import Form, LabelKind


@dataclass(slots=True, eq=False)
class Label:
    kind: LabelKind
    text: str
    line: int
    is_used: bool = False


@dataclass(slots=True)
class Statement:
    """`line` and `last_line` count from 1. `block` is the first line of its list or table."""

    line: int
    last_line: int
    text: str
    form: Form = "paragraph"
    labels: Sequence[Label] = ()
    block: int | None = None
    key: str | None = None

    @property
    def heading(self) -> str | None:
        return next((each.text for each in reversed(self.labels) if each.kind in ("title", "heading")), None)


@dataclass(slots=True)
class _Level:
    label: Label
    # A heading's depth, or the last line of a tag.
    depth: int = 0
    last_line: int = 0

    def is_tag_closed_before(self, line: int) -> bool:
        return not self.depth and self.last_line < line


@dataclass
class Outline:
    """The headings and tags that are open, as a note is read from the top down."""

    tags: list[Tag]
    _next_tag: int = 0
    _open: list[_Level] = field(default_factory=list)

    def labels_at(self, line: int) -> list[Label]:
        while self._next_tag < len(self.tags) and (tag := self.tags[self._next_tag]).first < line:
            self._close_tags(tag.first + 1)
            self._open.append(_Level(Label("tag", as_label(tag.written), tag.first + 1), 0, tag.last + 1))
            self._next_tag += 1
        self._close_tags(line)
        return [level.label for level in self._open]

    def closed_before(self, line: int) -> int:
        """The first line of the outermost tag that has ended on the way to `line`, else `line` itself."""
        ended = (level.label.line for level in self._open if level.is_tag_closed_before(line))
        return next(ended, line)

    def open_heading(self, label: Label, depth: int) -> list[Label]:
        """The labels above the new heading. One inside a tag closes none outside it."""
        self.labels_at(label.line)
        while self._open and self._open[-1].depth >= depth:
            self._open.pop()
        above = [level.label for level in self._open]
        self._open.append(_Level(label, depth))
        return above

    def _close_tags(self, line: int) -> None:
        for n, level in enumerate(self._open):
            if level.is_tag_closed_before(line):
                del self._open[n:]
                return


@dataclass(slots=True)
class LeadIns:
    """The lead-ins in force among neighbouring blocks. A caption, such as a bold line, outlasts a plain one."""

    caption: list[Label] = field(default_factory=list)
    plain: list[Label] = field(default_factory=list)
    # A lead-in over a list or code ends at the next paragraph; a short one over paragraphs goes on.
    caption_goes_on: bool | None = None
    plain_goes_on: bool | None = None

    @property
    def labels(self) -> list[Label]:
        return self.caption + self.plain

    def open_caption(self, label: Label) -> None:
        stacked = self.labels if self.labels and not self.labels[-1].is_used else []
        self.caption = [*(each for each in stacked[-3:] if not each.is_used), label]
        self.plain, self.caption_goes_on = [], None

    def open_plain(self, label: Label) -> None:
        self.plain = [*(each for each in self.plain[-3:] if not each.is_used), label]
        self.plain_goes_on = None

    def meet(self, *, paragraph: bool) -> None:
        if paragraph and self.caption_goes_on is False:
            self.caption = []
        if paragraph and self.plain_goes_on is False:
            self.plain = []
        if self.caption_goes_on is None:
            self.caption_goes_on = paragraph
        if self.plain and self.plain_goes_on is None:
            self.plain_goes_on = paragraph and _governs_paragraphs(self.plain[-1].text)


def _governs_paragraphs(lead_in: str) -> bool:
    return len(lead_in.split()) <= 3 or (prohibits(lead_in) and "following" in lead_in)
