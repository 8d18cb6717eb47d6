"""Real `serve`, `demo`, `worker` and `beat` processes for tests."""

import json
import os
import select
import signal
import subprocess
import tempfile
from contextlib import suppress

import httpx
import psutil

from tests.support import MEMWEB, wait_until

START_SECONDS = 120


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Service:
    """A running command. `data` is what it printed once it was ready. Keywords are settings."""

    def __init__(self, *arguments, **env):
        self._log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115 - closed by `close`
        with open(self._log.name, "a") as log:  # noqa: PTH123
            self.process = subprocess.Popen(
                [MEMWEB, *map(str, arguments)],
                env=os.environ | {name: str(value) for name, value in env.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        ready = select.select([self.process.stdout], [], [], START_SECONDS)[0]
        line = self.process.stdout.readline() if ready else b""
        if b'"data"' not in line:
            report = f"{arguments} did not start: {line} {self.log}"
            self.close()
            raise AssertionError(report)
        self.data = json.loads(line)["data"]
        self.url, self.link = self.data.get("url"), self.data.get("sign_in_url")

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def signed_in(self):
        """An HTTP client with a session. The printed link works once."""
        client = httpx.Client(base_url=self.url, trust_env=False, timeout=30)
        assert client.get(self.link).status_code == 302
        return client

    def family(self):
        """The process and everything under it."""
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(self.process.pid)
            return [leader, *leader.children(recursive=True)]
        return []

    def end(self, number=signal.SIGTERM):
        """Signals its process group, as a terminal does, and waits until nothing of it is left."""
        if self.process.poll() is None:
            family = self.family()
            os.killpg(self.process.pid, number)
            self.process.wait(30)
            wait_until(lambda: all(map(is_gone, family)))
        return self.process.returncode

    def close(self):
        self.end()
        self.process.stdout.close()
        self._log.close()
