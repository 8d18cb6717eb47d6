from argparse import ArgumentParser, ArgumentTypeError, Namespace
from urllib.parse import urlsplit

from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result
from memweb.pages import sign_in


def server_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or not text.isprintable():
        raise ArgumentTypeError(f"must look like {sign_in.DEFAULT_BASE_URL}")
    return f"{parts.scheme}://{parts.netloc}"


class Command(MemwebCommand):
    help = "Make a link that signs one browser in to the web app."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url", type=server_address, help="The server's address. Default: where it was last served."
        )

    def run(self, options: Namespace) -> Result:
        url = sign_in.new_link(options.url or sign_in.last_base_url())
        lines = [f"Open this link within {sign_in.LIFETIME_MINUTES} minutes. It works once.", url]
        return Result("link.created", {"url": url}, lambda: lines)
