"""Inbox items and answers, for people."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memories.rules.context import in_context
from memories.rules.vocabulary import Status
from memweb.cli import patch_text, text
from memweb.cli.output import Result
from reconcile.inbox.listing import ConflictView, EntityQuestionView, PossibleView, SideView

if TYPE_CHECKING:
    from reconcile.service.answering import Decided


def _side(label: str, side: SideView) -> Iterator[str]:
    yield f"  {label:<9}{in_context(side.context, text.one_line(side.quote))}"
    yield f"           {side.path}, {text.window(side.valid_from, side.valid_until)}"
    if side.also_goes and side.status == Status.ACTIVE:
        yield f"           if it loses, this goes too: {text.one_line(side.also_goes)}"
    if side.remains and side.status == Status.ACTIVE:
        yield f"           if it loses, this stays: {text.one_line(side.remains)}"


def conflict_lines(conflict: ConflictView) -> Iterator[str]:
    yield f"{conflict.id}  {conflict.resolution or conflict.reason}"
    yield from _side("new", conflict.incoming)
    for candidate in conflict.candidates:
        yield from _side("existing", candidate)


def possible_lines(found: PossibleView) -> Iterator[str]:
    yield f"{found.id}  {found.confidence:.0%}  {found.reason}"
    yield from _side("new", found.new_memory)
    yield from _side("old", found.old_memory)


def entity_lines(question: EntityQuestionView) -> Iterator[str]:
    yield f"{question.id}  {question.reason}"
    yield f"  Is {question.entity.name!r} the same as {question.into.name!r}?"


def decided(done: "Decided") -> Result:
    lines = [f"Answered: {done.action}."]
    lines += [f"This stays, as {rest.path}: {text.one_line(rest.content)}" for rest in done.remaining]
    lines.append(text.undo_hint(done.decision_id))
    return Result("inbox.decided", done, lambda: [*lines, *patch_text.waiting_after(done.decision_id)])


def add_answer_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seen",
        action="append",
        metavar="ID",
        help="Each side that you saw. Refuses the answer if they have changed.",
    )
    parser.add_argument(
        "--whole", action="store_true", help="Retire all of a loser, not only the sentence at issue."
    )
