from argparse import ArgumentParser, Namespace

from memweb.cli.command import MemwebCommand, workspace_name


class Command(MemwebCommand):
    help = "Serve the memory tools to an MCP client, over stdin and stdout."
    # The tools open the store, so that the handshake does not wait for it.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--workspace", type=workspace_name, help="Confine the tools to this workspace.")

    def run(self, options: Namespace) -> None:
        import asyncio
        import signal

        from memweb.mcp.server import serve

        # KeyboardInterrupt would wait for the thread that reads stdin. An open transaction rolls back.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve(options.workspace))
