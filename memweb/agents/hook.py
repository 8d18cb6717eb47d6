"""What a coding agent runs at the start of a session and before each prompt. It prints what is recalled."""

import json
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NoReturn

from memories.limits import PROMPT_CHARS
from memories.rules.text import both_ends
from memories.rules.vocabulary import DEFAULT_WORKSPACE
from memweb import config
from memweb.agents import sockets
from memweb.agents.reach import Reach, add_reach, reach_of
from memweb.program import MEMWEB

START, PROMPT = "SessionStart", "UserPromptSubmit"
# Cursor's prompt hook can stop a prompt, but cannot add to it.
EVENTS = {"claude-code": (START, PROMPT), "codex": (START, PROMPT), "cursor": ("sessionStart",)}
PROMPT_SECONDS = 3
# A session's start may have to wait for the database to start.
START_SECONDS = 8
# Makes `memweb hook` an ordinary command, which loads the store and answers one request.
ANSWER_FLAG = "--answer"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("client", choices=list(EVENTS), help="Whose event is on stdin.")
    add_reach(parser)


def needs_no_store(arguments: list[str]) -> bool:
    return not {"--help", "-h", ANSWER_FLAG} & set(arguments)


def run(arguments: list[str]) -> int:
    """Always 0, since any other status shows the user an error or rejects the prompt."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(PROMPT_SECONDS)
    try:
        reply = _reply(arguments)
        signal.alarm(0)
        if reply:
            print(json.dumps(reply), flush=True)
    except Exception as error:
        signal.alarm(0)
        print(f"memweb recalled nothing: {error!r}", file=sys.stderr)
    return 0


def _give_up(*ignored: object) -> NoReturn:
    raise RuntimeError("The time ran out.")


def _reply(arguments: list[str]) -> dict[str, Any] | None:
    parser = _Parser()
    add_arguments(parser)
    options = parser.parse_args(arguments)
    event = json.load(sys.stdin.buffer)
    name = event["hook_event_name"]
    # Cursor also runs the hooks in Claude Code's settings, with its own names for the events.
    if name not in EVENTS[options.client] or not config.home().is_dir():
        return None
    query = None
    if name != PROMPT:
        signal.alarm(START_SECONDS)
    elif not (query := both_ends(event["prompt"].strip(), PROMPT_CHARS)):
        return None
    folder = next(iter(event.get("workspace_roots") or ()), event.get("cwd") or ".")
    # Nobody asked for this text, so outside a project it does not draw on the projects' workspaces.
    reach = reach_of(options, Path(folder), elsewhere=Reach((DEFAULT_WORKSPACE,)))
    request = json.dumps({"query": query, "workspaces": reach.workspaces}).encode()
    text = json.loads(sockets.ask(request) or _ask_new_process(options.client, request))["text"]
    if not text:
        return None
    if options.client == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _ask_new_process(client: str, request: bytes) -> bytes:
    """If the time runs out, it is left to finish starting the database or fetching the model."""
    from subprocess import DEVNULL, PIPE, Popen

    command = [*MEMWEB, "hook", client, ANSWER_FLAG, "--json"]
    child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True)
    reply = child.communicate(request)[0]
    if child.returncode:
        raise RuntimeError(reply.decode().strip() or "Try `memweb recall` to see the cause.")
    return reply
