"""Adding memweb to a coding agent's settings, and taking it out."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memories.errors import UsageError
from memweb import config
from memweb.agents import hook
from memweb.agents.clients import CLIENTS, MemoryFolder
from memweb.agents.settings_files import SettingsFile
from memweb.program import MEMWEB

SERVER = "memweb"
# The client's own limit. The hook gives up sooner.
HOOK_SECONDS = hook.START_SECONDS + 2
_OUR_HOOK = re.compile(r"memweb'? hook ")


@dataclass
class Edit:
    """`before` and `after` are memweb's own part only, since the rest of the file may hold keys."""

    file: str
    setting: str
    before: str | None
    after: str | None


class Plan:
    """The client's files as they should be. Nothing is written until `carry_out`."""

    def __init__(self, name: str, reach_flags: list[str], *, remove: bool = False) -> None:
        self.name, self.agent = name, CLIENTS[name]()
        self.servers, self.hooks = SettingsFile(self.agent.servers_file), SettingsFile(self.agent.hooks_file)
        self.edits: list[Edit] = []
        server = self.servers.get(self.agent.servers_key, SERVER)
        arguments = self.servers.get(self.agent.servers_key, SERVER, "args", kind=list)
        # Connecting again must not widen what the user had confined.
        self.reach_flags = reach_flags or _reach_flags_in(arguments)
        self._set_server(server, {} if remove else self._server(server))
        for event in hook.EVENTS[name]:
            self._set_hook(event, None if remove else self._hook_command())

    def carry_out(self) -> None:
        for file in (self.servers, self.hooks):
            if any(edit.file == str(file.path) for edit in self.edits):
                file.save()

    def memory_folders(self) -> list[MemoryFolder]:
        """Those that exist. An agent that is confined to a workspace would not see them, so it is offered none."""
        if any(flag.startswith("--workspace") for flag in self.reach_flags):
            return []
        return [folder for folder in self.agent.memory_folders() if folder.path.is_dir()]

    def _server(self, present: dict[str, Any]) -> dict[str, Any]:
        env = self.servers.get(self.agent.servers_key, SERVER, "env")
        home = str(config.home())
        if env.get("MEMWEB_HOME", home) != home and not os.environ.get("MEMWEB_HOME"):
            raise UsageError(
                f"{self.agent.title} uses the store in {env['MEMWEB_HOME']}, and this shell the one in {home}.",
                ["Set MEMWEB_HOME to the one that you want, and connect again."],
            )
        program, *leading = _program()
        arguments = [*leading, "mcp", *(self.reach_flags or self.agent.server_flags)]
        ours = {"command": program, "args": arguments, "env": env | {"MEMWEB_HOME": home}}
        return present | self.agent.server_fields | ours

    def _set_server(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        if before != after:
            self.servers.set(self.agent.servers_key, SERVER, after)
            setting = f"{self.agent.servers_key}.{SERVER}"
            self.edits.append(Edit(str(self.servers.path), setting, _command_of(before), _command_of(after)))

    def _hook_command(self) -> str:
        words = ["env", f"MEMWEB_HOME={config.home()}", *_program(), "hook", self.name, *self.reach_flags]
        # Prompts must also go through after memweb was moved or uninstalled.
        return f"{shlex.join(words)} || true"

    def _set_hook(self, event: str, command: str | None) -> None:
        entries = self.hooks.get("hooks", event, kind=list)
        present = [each["command"] for entry in entries for each in _hooks_in(entry) if _is_ours(each)]
        if present == ([command] if command else []):
            return
        entries = [kept for entry in entries for kept in _without_ours(entry)]
        if command:
            ours = {"type": "command", "command": command, "timeout": HOOK_SECONDS}
            entries.append({"hooks": [ours]} if self.agent.groups_hooks else ours)
            for key, value in self.agent.hooks_file_fields.items():
                self.hooks.document.setdefault(key, value)
        if entries or self.agent.groups_hooks:
            self.hooks.set("hooks", event, entries)
        else:
            # Cursor wants the section, even if it is empty.
            del self.hooks.document["hooks"][event]
        self.edits.append(Edit(str(self.hooks.path), f"hooks.{event}", next(iter(present), None), command))


def _program() -> list[str]:
    """By its whole path, since a desktop program does not have the shell's PATH."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "memweb" else list(MEMWEB)


def _reach_flags_in(arguments: list[Any]) -> list[str]:
    words = list(map(str, arguments))
    for index, word in enumerate(words):
        if word.startswith(("--workspace", "--all-workspaces")):
            return words[index : index + (2 if word == "--workspace" else 1)]
    return []


def _command_of(server: dict[str, Any]) -> str | None:
    if not server:
        return None
    env = server.get("env")
    home = [f"MEMWEB_HOME={env['MEMWEB_HOME']}"] if isinstance(env, dict) and "MEMWEB_HOME" in env else []
    return shlex.join(map(str, [*home, server.get("command", ""), *(server.get("args") or ())]))


def _hooks_in(entry: Any) -> list[Any]:
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def _is_ours(each: Any) -> bool:
    return isinstance(each, dict) and bool(_OUR_HOOK.search(str(each.get("command"))))


def _without_ours(entry: Any) -> list[Any]:
    """The user may have put hooks of their own into our group."""
    others = [each for each in _hooks_in(entry) if not _is_ours(each)]
    if others == _hooks_in(entry):
        return [entry]
    return [entry | {"hooks": others}] if others else []
