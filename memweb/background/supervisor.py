"""Keeps the web server, the worker and beat running, and takes them down with it."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from memories.errors import MemwebError
from memweb.background import listening
from memweb.background.lifetime import GRACE_SECONDS
from memweb.program import MEMWEB

LOOK_EVERY_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger("memweb.serve")


class Child:
    """A command in a process group of its own, so that it and whatever it forked can be ended together."""

    def __init__(self, name: str, arguments: Sequence[str], descriptors: Sequence[int] = ()) -> None:
        self.name, self.arguments, self.descriptors = name, arguments, descriptors
        self.process: subprocess.Popen[bytes] | None = None
        self.started_at = self.restart_at = self.pause = 0.0

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [*MEMWEB, *self.arguments, "--supervised", "--text"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=self.descriptors,
            # Not a session of its own: Linux shares the cores equally between sessions, whatever their priority.
            process_group=0,
        )

    def has_ended(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def keep_up(self) -> None:
        """One that keeps dying is restarted less and less often."""
        now = time.monotonic()
        if self.process is None and now >= self.restart_at:
            self.start()
        elif self.process and self.has_ended():
            was_steady = now - self.started_at > 2 * LONGEST_PAUSE_SECONDS
            self.pause = 0 if was_steady else min(2 * self.pause or LOOK_EVERY_SECONDS, LONGEST_PAUSE_SECONDS)
            self.restart_at = now + self.pause
            log.warning("The %s ended with status %s; starting it again.", self.name, self.process.returncode)
            self.kill()

    def kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


def supervise(host: str, listener: socket.socket, on_ready: Callable[[dict[str, int]], None]) -> None:
    """Runs until interrupted. The socket is held here, so requests wait while the web server restarts."""
    descriptor = listener.fileno()
    web = Child("web server", ["serve", f"--host={host}", f"--descriptor={descriptor}"], [descriptor])
    children = {"web": web, "worker": Child("worker", ["worker"]), "beat": Child("beat", ["beat"])}
    try:
        for child in children.values():
            child.start()
        _wait_for_answer(listener, web)
        on_ready({role: child.process.pid for role, child in children.items() if child.process})
        while True:
            time.sleep(LOOK_EVERY_SECONDS)
            for child in children.values():
                child.keep_up()
    except KeyboardInterrupt:
        pass
    finally:
        _shut_down(list(children.values()))


def _wait_for_answer(listener: socket.socket, web: Child) -> None:
    with socket.create_connection(listening.local_address(listener)) as probe:
        probe.sendall(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n")
        probe.settimeout(LOOK_EVERY_SECONDS)
        while not web.has_ended():
            with suppress(TimeoutError, ConnectionError):
                while probe.recv(4096):
                    pass
                return
    raise MemwebError("The web server would not start.", ["Its own message is on stderr."])


def _shut_down(children: Sequence[Child]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    # A second Ctrl-C only cuts the wait short.
    with suppress(KeyboardInterrupt):
        for child in children:
            if child.process:
                child.process.terminate()
        while time.monotonic() < deadline and not all(child.has_ended() for child in children):
            time.sleep(0.02)
    for child in children:
        child.kill()
