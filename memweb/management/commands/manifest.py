from argparse import Namespace

from memweb.cli import manifest
from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result


class Command(MemwebCommand):
    help = "List every command, flag, setting and error code."
    needs_database = False

    def run(self, options: Namespace) -> Result:
        described = manifest.manifest()
        return Result("cli.manifest", described, lambda: manifest.reference(described))
