"""The entry point of `memweb` and `manage.py`."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from memories.errors import MemwebError, UsageError


def main() -> int:
    if os.name != "posix":
        from memweb import platforms

        # The dependencies install on Windows too.
        platforms.check()
    os.environ["DJANGO_SETTINGS_MODULE"] = "memweb.settings"
    # Start-up and bulk writes allocate many objects that all stay alive; looking for cycles in them is wasted.
    gc.set_threshold(700_000, 20, 20)
    _prepare_streams()
    if sys.argv[1:2] == ["hook"]:
        from memweb.agents import hook

        # Each prompt waits for this, so it does not load Django.
        if hook.needs_no_store(sys.argv[2:]):
            return hook.run(sys.argv[2:])
    status = run(sys.argv[1:])
    # Exit waits for a model that is still loading. Ctrl-C during that wait would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The search for cycles at exit can take a fifth of a short command.
    gc.freeze()
    return status


def _prepare_streams() -> None:
    # The number of a closed stream would otherwise go to the next file opened, such as the database's socket.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def _drop_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. No expected failure leaves here as an exception."""
    from memweb.cli import output

    # An MCP client reads stdout as the protocol, and shows stderr to its user.
    as_json = "--json" in arguments if "mcp" in arguments[:1] else output.wants_json(arguments)
    try:
        return _dispatch(list(arguments))
    except MemwebError as error:
        return output.show_error(error, as_json)
    except KeyboardInterrupt:
        return output.show_error(
            MemwebError("Interrupted. Whatever was not finished was rolled back."), as_json
        )
    except BrokenPipeError:
        _drop_output()
        return 1
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _drop_output()
            hint = "Free some space. `memweb changes` shows whether the command's work was stored."
            return output.show_error(MemwebError(f"{error.strerror}.", [hint]), as_json=False)
        from memweb.database.failures import as_known_failure

        if known := as_known_failure(error):
            return output.show_error(known, as_json)
        raise


def _dispatch(arguments: list[str]) -> int:
    import django
    from django.core import management

    django.setup()
    from memweb.cli.command import COMMANDS, load_command

    leading = [flag for flag in arguments[:1] if flag in ("--json", "--text")]
    name, *rest = arguments[len(leading) :] or ["help"]
    if name in ("help", "--help", "-h"):
        name, rest = (rest[0], ["--help"]) if rest else ("help", [])
    if name in ("help", "--version"):
        from memweb.cli import manifest

        print(manifest.overview() if name == "help" else manifest.version())
        return 0
    if name in COMMANDS:
        return load_command(name).run_arguments(name, [*leading, *rest])
    if name in management.get_commands():
        management.execute_from_command_line(["memweb", name, *rest])
        return 0
    import difflib

    close = [f"Did you mean `memweb {match}`?" for match in difflib.get_close_matches(name, COMMANDS, 1)]
    raise UsageError(f"There is no command {name!r}.", close or ["`memweb help` lists the commands."])
