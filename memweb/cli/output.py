"""Writing results: one JSON document for programs, or text that cannot drive a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import orjson

from memories.errors import MemwebError
from memories.progress import Progress, silent
from memweb.terminal import harmless, harmless_json

API_VERSION = "1"


@dataclass
class Result:
    """`text` gives the lines for people, and is called only if they are wanted."""

    type: str
    data: Any
    text: Callable[[], Iterable[str]]
    failed: bool = False


def flags_in(arguments: Sequence[str]) -> Sequence[str]:
    """What follows `--` is a query or a path, however it is spelt."""
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def wants_json(arguments: Sequence[str]) -> bool:
    flags = flags_in(arguments)
    return "--json" in flags or ("--text" not in flags and not sys.stdout.isatty())


def write_json(document: object) -> None:
    encoded = orjson.dumps(document, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)
    sys.stdout.buffer.write(harmless_json(encoded))
    sys.stdout.flush()


def show(result: Result, as_json: bool) -> int:
    if as_json:
        write_json({"apiVersion": API_VERSION, "type": result.type, "data": result.data})
    else:
        print(harmless("\n".join(result.text())), flush=True)
    return int(result.failed)


def show_error(error: MemwebError, as_json: bool) -> int:
    message, hints = harmless(str(error)), [harmless(hint) for hint in error.suggestions]
    if as_json:
        write_json({"apiVersion": API_VERSION, "error": message, "code": error.code, "suggestions": hints})
    else:
        print(f"Error: {message}", *(f"  {hint}" for hint in hints), sep="\n", file=sys.stderr)
    return error.exit_status


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for the label that was reported last, on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                if tasks:
                    bars.remove_task(tasks.popitem()[1])
                tasks[label] = bars.add_task(label, total=total or None)
            bars.update(tasks[label], completed=done, total=total or None)

        yield update
