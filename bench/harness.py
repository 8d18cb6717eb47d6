"""Driving memweb and memhtml from outside, as a user does, and timing them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

MEMWEB = str(Path(sys.executable).with_name("memweb"))
NO_MODELS = {"MEMWEB_EMBED": "off", "MEMWEB_JUDGE": "off"}


@dataclass
class Timed:
    seconds: float
    megabytes: float | None = None
    data: dict = field(default_factory=dict)
    p95: float | None = None
    remark: str = ""


def run_timed(command: list, env: dict[str, str]) -> Timed:
    """Wall time and peak resident memory of one process."""
    with (
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        tempfile.NamedTemporaryFile("r") as usage,
    ):
        # Measured from a small parent: a child's peak would otherwise start at the size of this process.
        measured = [sys.executable, "-S", Path(__file__).with_name("measure.py"), usage.name, *command]
        status = subprocess.run(
            list(map(str, measured)), env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )
        out.seek(0)
        err.seek(0)
        if status.returncode:
            raise RuntimeError(f"{command} failed: {out.read(500)!r} {err.read()[-2000:]!r}")
        seconds, kilobytes = map(float, usage.read().split())
        return Timed(seconds, kilobytes / 1024, json.load(out).get("data", {}))


def median_of(timings: Iterable[Timed]) -> Timed:
    ordered = sorted(timings, key=lambda timed: timed.seconds)
    return ordered[len(ordered) // 2]


def spread(seconds: list[float]) -> Timed:
    return Timed(statistics.median(seconds), p95=sorted(seconds)[int(len(seconds) * 0.95)])


def latencies(call: Callable, inputs: list, warm_up: int = 5) -> Timed:
    seconds = []
    for each in inputs:
        start = time.perf_counter()
        call(each)
        seconds.append(time.perf_counter() - start)
    return spread(seconds[warm_up:])


def user_environment() -> dict[str, str]:
    """Without memweb's settings, and with Python's bytecode cache on, as it is for users."""
    unwanted = ("MEMWEB_", "OPENROUTER_", "RECONCILE_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


class Server:
    def __init__(self, data: dict, token: str, process: subprocess.Popen) -> None:
        self.url, self.link, self.token, self.process = data["url"], data["sign_in_url"], token, process

    def client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=None)

    def megabytes(self) -> float:
        """The largest process of the server."""
        return max(each.memory_info().rss for each in psutil.Process(self.process.pid).children(True)) / 2**20


class Memweb:
    """A store of its own, with its database already started."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = user_environment() | {"MEMWEB_HOME": str(folder / "home")}
        self.run("status")

    def run(self, *arguments: object, **env: str) -> Timed:
        return run_timed([MEMWEB, *arguments], self.env | env)

    def script(self, module: str, *arguments: object) -> Timed:
        env = self.env | {"DJANGO_SETTINGS_MODULE": "memweb.settings"}
        return run_timed([sys.executable, "-m", module, *arguments], env)

    @contextmanager
    def served(self, **env: str) -> Iterator[Server]:
        token = self.run("token").data["token"]
        command = [MEMWEB, "serve", "--port", "0", "--no-browser"]
        with subprocess.Popen(command, env=self.env | env, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout
                yield Server(json.loads(process.stdout.readline())["data"], token, process)
            finally:
                process.terminate()


@contextmanager
def fresh_store() -> Iterator[Memweb]:
    folder = Path(tempfile.mkdtemp(prefix="memweb-bench-"))
    store = Memweb(folder)
    try:
        yield store
    finally:
        store.run("stop")
        shutil.rmtree(folder)


class Memhtml:
    """The peer, with everything that would call a cloud service switched off."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.env = user_environment() | {
            "MEMHTML_EMBED": "off",
            "MEMHTML_LLM": "off",
            "MEMHTML_EXTRACT_ENTITIES": "off",
            "AWS_EC2_METADATA_DISABLED": "true",
            "MEMHTML_ROOT": str(folder / "memhtml"),
            "MEMHTML_TRACE_ROOT": str(folder / "memhtml-traces"),
        }
        self.run("init")

    def run(self, *arguments: object) -> Timed:
        return run_timed([self.program, *arguments], self.env)


def post(client: httpx.Client, route: str, **body: object) -> dict:
    return client.post(f"/memory/{route}", json=body).raise_for_status().json()
