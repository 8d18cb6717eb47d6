from argparse import ArgumentParser, Namespace

from memweb.cli import text
from memweb.cli.command import MemwebCommand, add_limit
from memweb.cli.output import Result
from reconcile.status import list_changes


class Command(MemwebCommand):
    help = "List what `undo` can take back, newest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_limit(parser, 20)

    def run(self, options: Namespace) -> Result:
        changes = list_changes(options.limit)
        lines = (
            f"{c.id}  {text.when(c.created_at)}  {c.kind}{' (undone)' if c.undone_at else ''}  {text.tally(c.summary)}"
            for c in changes
        )
        return Result("change.list", {"changes": changes}, lambda: text.or_else(lines, "No changes yet."))
