"""The demo's home, which lies inside the user's own, and running a command there."""

import os
from pathlib import Path
from typing import NoReturn

from memweb import config
from memweb.program import MEMWEB

# Set, to the demo's home, only in the processes that work on it.
IN_DEMO = "MEMWEB_DEMO_HOME"
CARRIED_OVER = (
    "MEMWEB_EMBED",
    "MEMWEB_EMBED_MODEL",
    "MEMWEB_JUDGE",
    "MEMWEB_JUDGE_MODEL",
    "RECONCILE_ENABLED",
)


def folder() -> Path:
    return config.home() / "demo-store"


def is_demo() -> bool:
    return os.environ.get(IN_DEMO) == str(config.home())


def is_serving() -> bool:
    from memweb.background import lifetime

    return bool(lifetime.registered_processes(folder()))


def start_again(command: str, flags: list[str], as_json: bool) -> NoReturn:
    """Settings are read once, at start-up, so other settings need another start."""
    chosen = {
        each.name: config.text(each.name) if each.name in CARRIED_OVER else "" for each in config.SETTINGS
    }
    chosen |= dict.fromkeys(("MEMWEB_HOME", IN_DEMO), str(folder()))
    os.execve(MEMWEB[0], [*MEMWEB, command, *flags, "--json" if as_json else "--text"], os.environ | chosen)
