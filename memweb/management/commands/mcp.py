from argparse import ArgumentParser, Namespace
from pathlib import Path

from memweb.agents.reach import Reach, add_reach, reach_of
from memweb.cli.command import MemwebCommand, workspace_name


class Command(MemwebCommand):
    help = "Serve the memory tools to an MCP client, over stdin and stdout."
    # The tools open the store, so that the handshake does not wait for it.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_reach(parser, workspace_name)
        parser.add_argument(
            "--project",
            metavar="FOLDER",
            help="A folder in the project's git repository. Default: the current one.",
        )

    def run(self, options: Namespace) -> None:
        import asyncio
        import signal

        from memweb.mcp.server import serve

        # KeyboardInterrupt would wait for the thread that reads stdin. An open transaction rolls back.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve(reach_of(options, Path(options.project or ".").expanduser(), elsewhere=Reach())))
