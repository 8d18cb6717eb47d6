"""The `entities` pass: folds spellings that are certainly one thing, and asks about likely ones."""

from memories.models import Memory
from reconcile.entities import pairs
from reconcile.runs.context import HELD_KEPT, RunContext


def run(context: RunContext) -> None:
    context.count_scanned(Memory.objects.active().count())
    pairs.match_new_names(context.progress)
    context.propose(pairs.certain_folds())
    questions, total = pairs.open_questions(None if context.run.uncapped else HELD_KEPT)
    context.propose(questions)
    context.allowance.held["question"] += total - len(questions)
