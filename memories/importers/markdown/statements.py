"""Cutting Markdown into statements: one for each bullet, paragraph, table row or block of code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memories.errors import TooLarge
from memories.importers.markdown import phrasing
from memories.importers.markdown.nodes import (
    Paragraph,
    Part,
    code_of,
    first_line_of,
    is_label_line,
    joined,
    last_line_of,
    leading_code,
    rows_of,
    text_of,
)
from memories.importers.markdown.outline import Label, LeadIns, Outline, Statement
from memories.importers.markdown.phrasing import CHECKBOX, COLONS, LONG_LABEL, as_label
from memories.importers.markdown.wrappers import NOTHING, Unwrapped, unwrapped
from memories.limits import BODY_CHARS
from memories.rules.context import LabelKind

MAX_NESTING = 60
MAX_LINES = 200_000
_LISTS = ("bullet_list", "ordered_list")


@dataclass(slots=True)
class Note:
    """`left_out` holds the line of each thing that is in no statement or label, and what it is."""

    statements: list[Statement]
    left_out: list[tuple[int, str]]


@cache
def _parser(indented_code: bool) -> MarkdownIt:
    # Only blocks are parsed. Inside them the text stays as written, so `__init__.py` and `*.py` survive.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    return parser.disable(["inline", "reference", "html_block", *([] if indented_code else ["code"])])


def read_note(text: str, *, is_markdown: bool = True) -> Note:
    if text.count("\n") > MAX_LINES:
        raise TooLarge(f"a note has at most {MAX_LINES:,} lines; split it into several files")
    source = unwrapped(text)
    # What a tag wraps is often indented, and is no more code for that.
    tokens = _parser(is_markdown and not source.tags).parse("\n".join(source.lines))
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise TooLarge(f"lists or quotes are nested more than {MAX_NESTING // 2 - 2} deep")
    nodes = SyntaxTreeNode(tokens).children
    is_one_block = [node.type for node in nodes] == ["paragraph"]
    return _Cutter(source, nodes, not is_markdown and is_one_block and _is_a_fact_a_line(nodes[0])).note()


def _is_a_fact_a_line(block: SyntaxTreeNode) -> bool:
    """A text file with no blank lines or bullets is a list of facts, unless its lines wrap mid-sentence."""
    lines = text_of(block).split("\n")
    runs_on = any(
        after[:1].islower() and not before.endswith((".", "!", "?", ":")) for before, after in pairwise(lines)
    )
    return not (runs_on and lines[-1].endswith("."))


def _heads(part: Paragraph, following: Part | None) -> bool:
    """Whether a line with no colon heads the next block: a bold one, or one that is no sentence, over a list."""
    if following is None or len(part.lines) > 1 or len(line := part.lines[0]) > LONG_LABEL:
        return False
    is_over_list = not isinstance(following, Paragraph) and following.type in _LISTS
    is_bold = line.startswith("**") and line.endswith("**") and line.count("**") == 2
    if is_bold or phrasing.caption_in(line):
        return is_over_list or (phrasing.prohibits(line) and len(line.split()) <= 4)
    return is_over_list and line[-1].isalpha() and not line.startswith("@")


class _Cutter:
    def __init__(self, source: Unwrapped, nodes: list[SyntaxTreeNode], by_line: bool) -> None:
        self._source, self._nodes, self._by_line = source, nodes, by_line
        self._outline = Outline(source.tags)
        self._tag_edges = {edge for tag in source.tags for edge in (tag.first + 1, tag.last + 2)}
        self._found: list[Statement] = []
        # Each label with the statement that it becomes if nothing turns out to stand under it.
        self._waiting: list[tuple[Label, Statement]] = []
        tops = [node for node in nodes if node.tag == "h1"]
        self._title = nodes[0] if len(tops) == 1 and tops[0] is nodes[0] else None

    def note(self) -> Note:
        self._blocks(self._nodes, [], None)
        left_out = [(line, "an HTML comment") for line in self._source.comment_lines]
        for label, statement in reversed(self._waiting):
            if label.is_used:
                continue
            if statement.form == "heading" and phrasing.is_mere_name(statement.text):
                left_out.append((statement.line, "a heading with nothing under it"))
            else:
                self._add(statement)
        return Note(sorted(self._found, key=lambda statement: statement.line), sorted(left_out))

    def _add(self, statement: Statement) -> None:
        self._found.append(statement)
        for label in statement.labels:
            label.is_used = True

    def _under(self, line: int, inner: Sequence[Label]) -> list[Label]:
        outer = self._outline.labels_at(line)
        labels = (
            sorted([*outer, *inner], key=lambda label: label.line) if self._tag_edges else [*outer, *inner]
        )
        return [label for label in labels if label.text]

    def _label(self, kind: LabelKind, statement: Statement, *, states: bool) -> Label:
        label = Label(kind, as_label(statement.text), statement.line)
        if states or CHECKBOX.match(statement.text):
            self._add(statement)
        else:
            self._waiting.append((label, statement))
        return label

    def _blocks(self, nodes: list[SyntaxTreeNode], above: list[Label], block: int | None) -> list[Label]:
        """Read neighbouring blocks, those of one item if `block` is set. Returns a lead-in left dangling."""
        parts = [part for node in nodes for part in self._parts(node)]
        lead_ins, n = LeadIns(), 0
        while n < len(parts):
            part, n = parts[n], n + 1
            line = part.line if isinstance(part, Paragraph) else first_line_of(part)
            self._end_with_tags(lead_ins, line)
            if isinstance(part, Paragraph):
                code = leading_code(parts, n)
                opens_item = block is not None and n == 1
                following = parts[n] if n < len(parts) else None
                if self._joins_code(part, code, lead_ins, above, block):
                    n += len(code)
                    if opens_item and n < len(parts):
                        above = [*above, Label("parent", as_label(joined(part)), line)]
                elif opens_item and following:
                    above = [*above, self._parent(part, above, block)]
                else:
                    self._paragraph(part, following, lead_ins, above, block)
            elif part.type == "heading":
                lead_ins = LeadIns()
                self._heading(part, lead_ins, above, is_nested=nodes is not self._nodes)
            elif part.type == "hr":
                lead_ins = LeadIns()
            else:
                lead_ins.meet(paragraph=False)
                for dangling in self._block(part, above + lead_ins.labels, block):
                    lead_ins.open_plain(dangling)
        return [label for label in lead_ins.labels if not label.is_used]

    def _end_with_tags(self, lead_ins: LeadIns, line: int) -> None:
        """A lead-in inside a tag ends with the tag."""
        ended_from = self._outline.closed_before(line)
        lead_ins.caption = [label for label in lead_ins.caption if label.line < ended_from]
        lead_ins.plain = [label for label in lead_ins.plain if label.line < ended_from]

    def _parts(self, node: SyntaxTreeNode) -> Iterator[Part]:
        """A paragraph is cut where a tag, caption or lead-in begins or ends inside it."""
        if node.type != "paragraph":
            yield node
            return
        part = Paragraph(first_line_of(node), [])
        was_label = False
        for number, line in enumerate(map(str.strip, node.children[0].content.split("\n")), part.line):
            if line == NOTHING:
                part = Paragraph(number + 1, [])
                continue
            starts_afresh = not part.lines or was_label or not line[:1].islower()
            is_label = starts_afresh and is_label_line(line, part.lines[-1] if part.lines else "")
            if part.lines and (self._by_line or is_label or was_label or number in self._tag_edges):
                yield part
                part = Paragraph(number, [])
            part.lines.append(line)
            was_label = is_label
        if part.lines:
            yield part

    def _statement(self, part: Paragraph, inner: list[Label], block: int | None) -> Statement:
        last_line, labels = part.line + len(part.lines) - 1, self._under(part.line, inner)
        return Statement(part.line, last_line, joined(part), "item" if block else "paragraph", labels, block)

    def _joins_code(
        self,
        part: Paragraph,
        code: list[SyntaxTreeNode],
        lead_ins: LeadIns,
        above: list[Label],
        block: int | None,
    ) -> bool:
        """A sentence and the command that completes it are one statement. "Bad:" is only a label."""
        if not code or phrasing.caption_in(part.lines[-1]):
            return False
        text, last_line = joined(part), last_line_of(code[-1], self._source)
        is_label = len(text.split()) <= 3 or (
            phrasing.prohibits(text[-LONG_LABEL:]) and phrasing.points_ahead(text)
        )
        crosses_tag = self._tag_edges and not self._tag_edges.isdisjoint(range(part.line + 1, last_line + 1))
        if is_label or crosses_tag or not (block or text.endswith(COLONS)) or len(text) >= BODY_CHARS:
            return False
        lead_ins.meet(paragraph=True)
        statement = self._statement(part, above + lead_ins.labels, block)
        self._add(replace(statement, text="\n".join([text, *map(code_of, code)]), last_line=last_line))
        return True

    def _parent(self, part: Paragraph, above: list[Label], block: int | None) -> Label:
        statement = self._statement(part, above, block)
        if statement.text.endswith(COLONS):
            label = self._lead_in(statement, phrasing.lead_in_start(statement.text) or 0)
            label.kind, label.text = "parent", as_label(statement.text)
            return label
        return self._label("parent", statement, states=not phrasing.is_mere_name(statement.text))

    def _paragraph(
        self,
        part: Paragraph,
        following: Part | None,
        lead_ins: LeadIns,
        above: list[Label],
        block: int | None,
    ) -> None:
        caption = phrasing.caption_in(part.lines[0]) if len(part.lines) == 1 else None
        if caption and not phrasing.is_claim(caption):
            lead_ins.open_caption(label := Label("lead-in", as_label(caption), part.line))
            statement = self._statement(part, above + lead_ins.caption[:-1], block)
            if phrasing.gives_a_number(caption):
                self._add(statement)
            else:
                self._waiting.append((label, statement))
            return
        lead_ins.meet(paragraph=True)
        statement = self._statement(part, above + lead_ins.labels, block)
        start = phrasing.lead_in_start(statement.text) if following or block else None
        if start is None and not _heads(part, following):
            self._add(statement)
            return
        earlier = [label for label in lead_ins.plain if label.is_used]
        statement.labels = [label for label in statement.labels if start or label not in earlier]
        if start is None:
            states = phrasing.is_claim(statement.text) or phrasing.gives_a_number(statement.text)
            lead_ins.open_plain(self._label("lead-in", statement, states=states))
        else:
            lead_ins.open_plain(self._lead_in(statement, start))

    def _lead_in(self, statement: Statement, start: int) -> Label:
        """The label that begins at `start`. What comes before it is a statement of its own."""
        before, lead_in = statement.text[:start].rstrip(), statement.text[start:]
        if phrasing.is_claim(lead_in) or len(lead_in) > LONG_LABEL or CHECKBOX.match(statement.text):
            self._add(statement)
            return Label("lead-in", as_label(lead_in), statement.line)
        if before:
            self._add(replace(statement, text=before, last_line=statement.line + before.count("\n")))
        line = statement.line + statement.text.count("\n", 0, start)
        return self._label("lead-in", replace(statement, text=lead_in, line=line), states=False)

    def _heading(
        self, node: SyntaxTreeNode, lead_ins: LeadIns, above: list[Label], *, is_nested: bool
    ) -> None:
        text, line = text_of(node), first_line_of(node)
        label = Label("title" if node is self._title else "heading", as_label(text), line)
        if is_nested:
            labels = self._under(line, above)
            lead_ins.caption, lead_ins.caption_goes_on = [label], True
        else:
            labels = [each for each in self._outline.open_heading(label, int(node.tag[1])) if each.text]
        statement = Statement(line, last_line_of(node, self._source), text, "heading", labels)
        if text.endswith((".", "。")) and phrasing.is_claim(text):
            self._add(statement)
        elif text:
            self._waiting.append((label, statement))

    def _block(self, node: SyntaxTreeNode, above: list[Label], block: int | None) -> list[Label]:
        line = first_line_of(node)
        if node.type in _LISTS:
            return self._list(node, above)
        if node.type == "blockquote":
            return self._blocks(node.children, above, None)
        if node.type == "table":
            self._table(node, above)
        elif node.content.strip():
            last_line = last_line_of(node, self._source)
            self._add(Statement(line, last_line, code_of(node), "code", self._under(line, above), block))
        return []

    def _list(self, node: SyntaxTreeNode, above: list[Label]) -> list[Label]:
        """Writers forget to indent, so "- Never:" also governs the items that follow it at its own depth."""
        carried: list[Label] = []
        dangling: list[Label] = []
        for item in node.children:
            first = item.children[0] if item.children else None
            if first and first.type == "paragraph" and is_label_line(first.children[0].content, ""):
                carried = []
            dangling = self._blocks(item.children, above + carried, first_line_of(node))
            carried = [label for label in dangling if phrasing.prohibits(label.text)] or carried
        return dangling

    def _table(self, node: SyntaxTreeNode, above: list[Label]) -> None:
        for line, text, key in rows_of(node):
            self._add(Statement(line, line, text, "row", self._under(line, above), first_line_of(node), key))
