import sys
from argparse import ArgumentParser, Namespace

from memweb.cli import text
from memweb.cli.command import MemwebCommand, count, workspace_name
from memweb.cli.output import Result, flags_in
from memweb.terminal import harmless
from reconcile.service import upkeep
from reconcile.service.recalling import MAX_CHARS, recall


class Command(MemwebCommand):
    help = "Print a block for a model's context: what is relevant to a query, or else a briefing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("query", nargs="*", help="A question or a whole prompt.")
        parser.add_argument(
            "--workspace", type=workspace_name, action="append", help="Only this workspace. Can be repeated."
        )
        parser.add_argument(
            "--max-chars", type=count, default=MAX_CHARS, metavar="N", help="The most characters to print."
        )

    def run_arguments(self, name: str, arguments: list[str]) -> int:
        """The block is what a pipe wants too, so JSON has to be asked for."""
        names_json = "--json" in flags_in(arguments)
        return super().run_arguments(name, arguments if names_json else ["--text", *arguments])

    def run(self, options: Namespace) -> Result | None:
        upkeep.catch_up()
        recalled = recall(" ".join(options.query), options.workspace, options.max_chars, suggest=True)
        if options.json:
            return Result("memory.recall", recalled, lambda: [recalled.text])
        sys.stderr.writelines(f"{harmless(note)}\n" for note in text.notes(recalled.notes))
        sys.stdout.write(recalled.text and f"{recalled.text}\n")
        return None
