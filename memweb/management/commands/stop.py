from argparse import Namespace

from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result
from memweb.database import embedded


class Command(MemwebCommand):
    help = "Stop the embedded database. The next command starts it again."
    needs_database = False

    def run(self, options: Namespace) -> Result:
        stopped = embedded.stop()
        line = "Stopped the database." if stopped else "The embedded database was not running."
        return Result("database.stopped", {"stopped": stopped}, lambda: [line])
