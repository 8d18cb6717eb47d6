from argparse import Namespace

from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result
from memweb.database import embedded


class Command(MemwebCommand):
    help = (
        "Stop this store's server, workers and embedded database. The next command starts the database again."
    )
    needs_database = False

    def run(self, options: Namespace) -> Result:
        from memweb.background import lifetime

        # They go first, since any of them would start the database again at once.
        services = lifetime.stop_registered()
        stopped = embedded.stop()
        lines = [f"Stopped {services} running `serve`, `worker` or `beat`."] if services else []
        lines.append("Stopped the database." if stopped else "The embedded database was not running.")
        return Result("database.stopped", {"stopped": stopped, "services": services}, lambda: lines)
