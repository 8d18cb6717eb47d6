"""What `serve`, `demo`, `worker` and `beat` share."""

import os
import socket
import subprocess
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.db import connection
from django.utils.html import format_html

from memweb.cli import output
from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result
from memweb.database.schema import ensure_schema


class ServiceCommand(MemwebCommand):
    """A command that runs until it is interrupted."""

    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)


@contextmanager
def service(role: str, options: Namespace) -> Iterator[None]:
    from memweb.background import lifetime

    lifetime.log_to_stderr(role)
    lifetime.interrupt_on_signals()
    if options.supervised:
        lifetime.end_with_supervisor()
    try:
        with nullcontext() if options.supervised else lifetime.registered():
            ensure_schema()
            yield
    except KeyboardInterrupt:
        lifetime.leave(0)


def announcer(role: str, options: Namespace) -> Callable[[], None]:
    def announce() -> None:
        line = f"The {role} is running. Ctrl-C stops it."
        output.show(Result(f"{role}.started", {"pid": os.getpid()}, lambda: [line]), options.json)

    return announce


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def add_serve_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=4319, help="The port; 0 takes any free one.")
    parser.add_argument("--host", default="127.0.0.1", help="The address to listen on.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the sign-in link.")


def serve(listener: socket.socket, options: Namespace) -> None:
    from memweb.background import listening, supervisor
    from memweb.background.app import prepare_broker
    from memweb.pages.sign_in import new_link

    url = settings.MEMWEB_PUBLIC_URL or listening.base_url(listener)

    def announce(processes: dict[str, int]) -> None:
        link, home = new_link(url), str(settings.MEMWEB_HOME)
        lines = [f"Serving {home} at {url}", f"Sign in: {link}", "Ctrl-C stops it."]
        if not listening.is_loopback(listener) and not url.startswith("https:"):
            lines.append(
                "Note: this is plain HTTP, readable on the network. See MEMWEB_PUBLIC_URL for HTTPS."
            )
        data = {"url": url, "sign_in_url": link, "port": listener.getsockname()[1], "home": home}
        output.show(Result("server.started", data | {"pids": processes}, lambda: lines), options.json)
        if not options.no_browser:
            _open_browser(new_link(url))
        connection.close()

    prepare_broker()
    supervisor.supervise(options.host, listener, announce)


def _open_browser(link: str) -> None:
    """Detached, and without TERM, so that no browser writes to our output or takes over the terminal."""
    from memories.private_files import private_file

    # Every local user can read a program's arguments, so the link goes through a private file.
    page = settings.MEMWEB_HOME / "sign-in.html"
    with private_file(page) as file:
        file.write(format_html('<meta http-equiv="refresh" content="0; url={}">', link).encode())
    subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", page.as_uri()],
        env={name: value for name, value in os.environ.items() if name != "TERM"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
