"""Listing the files of a folder that could hold memories, and passing over what is not the user's own."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from memories.errors import InvalidInput, TooLarge
from memories.importers.choosing.agent_files import HIDDEN_FOLDERS, MEMORY_FOLDERS, is_agent_file
from memories.importers.files import NOTE_SUFFIXES, name_of
from memories.importers.records import Reading
from memories.rules.repositories import repository_of

MAX_FILES = 500_000
_TOOL_FOLDERS = {".git", ".memhtml", ".obsidian", "__pycache__"}
_PACKAGE_FOLDERS = {"node_modules", "site-packages", "venv"}
_COPIED_CODE = {"vendor", "third_party"}
# In a plain folder everything in these is read. Of the other agents' folders, only the agent files are.
_HIDDEN_NOTES = {".claude", ".codex", ".cursor", ".aim"}
_NOT_A_NOTE = re.compile(
    r"(?:LICEN[CS]E|COPYING|NOTICE)(?:[-.].*)?|(?:[\w-]*-)?(?:requirements|constraints)(?:[-_]\w+)?\.txt|"
    r"CMakeLists\.txt|robots\.txt"
)


class Found(NamedTuple):
    """`seen_as` is its path within the folder that was read, or that of the link which led to it."""

    path: str
    seen_as: str
    is_agent_file: bool
    # Whether it lies where nothing but agent files is read.
    is_in_project: bool


@dataclass(frozen=True, slots=True)
class _Place:
    path: str
    # The path from the folder that was read, and from the nearest repository: empty, or ending in a slash.
    within: str
    from_top: str
    is_project: bool = False
    is_agents_own: bool = False
    # Each .gitignore above, with the length of its folder's `from_top`. None outside a repository.
    ignores: tuple[tuple[int, GitIgnoreSpec], ...] | None = None

    def is_ignored(self, name: str) -> bool:
        verdicts = (
            spec.check_file(self.from_top[start:] + name).include for start, spec in self.ignores or ()
        )
        return next((verdict for verdict in verdicts if verdict is not None), False)


class Walk:
    def __init__(self, root: Path, is_excluded: Callable[[str], bool], reading: Reading) -> None:
        self._root, self._inside = root, root.resolve()
        self._is_excluded, self._reading = is_excluded, reading
        self._linked: set[Path] = set()
        self._seen = 0

    def files(self) -> Iterator[Found]:
        """In a fixed order, a folder's own files first."""
        waiting = [self._start()]
        while waiting:
            entries = self._entries(waiting[-1].path)
            if not (place := self._entered(waiting.pop(), {entry.name for entry in entries})):
                continue
            folders = []
            for entry in entries:
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    folders.append(self._folder(entry, place))
                elif found := self._file(entry, place):
                    yield found
            waiting += filter(None, reversed(folders))

    def _start(self) -> _Place:
        """A folder that was named is read even if git ignores it."""
        top = repository_of(self._root)
        place = _Place(str(self._root), "", "")
        if top is None or top == self._inside:
            return place
        place = replace(place, ignores=_ignores_in(top / ".git/info/exclude", 0))
        for name in self._inside.relative_to(top).parts:
            own = _ignores_in(top / place.from_top / ".gitignore", len(place.from_top))
            place = replace(place, ignores=own + (place.ignores or ()))
            ignores = () if place.is_ignored(f"{name}/") else place.ignores
            place = replace(place, from_top=f"{place.from_top}{name}/", ignores=ignores)
        return place

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            with self._reading.record_at(name_of(Path(folder))):
                raise InvalidInput(f"cannot be read: {error.strerror}") from None
            return []
        self._seen += len(entries)
        if self._seen > MAX_FILES:
            raise TooLarge(
                f"{name_of(self._root)} holds more than {MAX_FILES:,} files", ["Name a smaller folder."]
            )
        return entries

    def _entered(self, place: _Place, names: set[str]) -> _Place | None:
        if place.within and ("pyvenv.cfg" in names or "conda-meta" in names):
            return None
        if ".git" in names and (place.within or repository_of(self._root)):
            # A submodule or a worktree is another project, unless it is where an agent keeps its memory.
            if place.is_project and not is_agent_file(f"{place.from_top}note.md"):
                self._warn(place.path, "another repository was not read")
                return None
            if not place.is_project:
                own = _ignores_in(Path(place.path, ".git/info/exclude"), 0)
                place = replace(place, from_top="", is_project=True, ignores=own)
        if ".gitignore" in names and place.ignores is not None:
            own = _ignores_in(Path(place.path, ".gitignore"), len(place.from_top))
            place = replace(place, ignores=own + place.ignores)
        return place

    def _folder(self, entry: os.DirEntry[str], place: _Place) -> _Place | None:
        name = entry.name
        if name in _TOOL_FOLDERS or self._is_excluded(f"{place.within}{name}/"):
            return None
        is_agents_own = place.is_agents_own or name in HIDDEN_FOLDERS or name in MEMORY_FOLDERS
        is_hidden = name.startswith(".") and name not in HIDDEN_FOLDERS and name not in _HIDDEN_NOTES
        if is_hidden or name in _PACKAGE_FOLDERS or (place.is_project and name in _COPIED_CODE):
            if not place.is_project:
                self._warn(entry.path, "a hidden or package folder was not read")
            return None
        # People keep their agents' files out of git, and the agents read them all the same.
        if not is_agents_own and place.is_ignored(f"{name}/"):
            if not place.is_project:
                self._warn(entry.path, "what git ignores was not read")
            return None
        is_project = place.is_project or (name in HIDDEN_FOLDERS and name not in _HIDDEN_NOTES)
        path = entry.path
        if entry.is_symlink():
            target = self._target(entry, worth_a_word=is_agents_own or not is_project)
            if not (target and is_agents_own and self._is_first_link_to(target)):
                return None
            path = target
        return _Place(
            path,
            f"{place.within}{name}/",
            f"{place.from_top}{name}/",
            is_project,
            is_agents_own,
            place.ignores,
        )

    def _file(self, entry: os.DirEntry[str], place: _Place) -> Found | None:
        name = entry.name
        is_agents = is_agent_file(place.from_top + name)
        if (name.startswith(".") and not is_agents) or self._is_excluded(place.within + name):
            return None
        if entry.is_symlink():
            target = self._target(entry, worth_a_word=is_agents or not place.is_project)
            if target and is_agents and _is_note(Path(target)):
                return Found(target, place.within + name, True, place.is_project)
            return None
        if not entry.is_file():
            return None
        if not is_agents and (not place.is_project or name.lower().endswith(NOTE_SUFFIXES)):
            is_ignored = place.is_ignored(name)
            if is_ignored or _NOT_A_NOTE.fullmatch(name):
                what = "what git ignores" if is_ignored else "a file of another kind"
                if not place.is_project:
                    self._warn(entry.path, f"{what} was not read")
                return None
        return Found(entry.path, place.within + name, is_agents, place.is_project)

    def _target(self, link: os.DirEntry[str], *, worth_a_word: bool) -> str | None:
        """A link to something inside is a second name for it; one that leaves could lead to a secret."""
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self._inside) and ".git" not in target.relative_to(self._inside).parts:
            return str(self._root / target.relative_to(self._inside))
        if worth_a_word:
            self._warn(link.path, "a link that leads out of the folder was not followed")
        return None

    def _is_first_link_to(self, folder: str) -> bool:
        is_first = Path(folder) not in self._linked
        self._linked.add(Path(folder))
        return is_first

    def _warn(self, path: str, message: str) -> None:
        self._reading.warn(name_of(Path(path)), message)


def _is_note(path: Path) -> bool:
    return path.name.lower().endswith((*NOTE_SUFFIXES, "rules")) and path.is_file()


def _ignores_in(file: Path, start: int) -> tuple[tuple[int, GitIgnoreSpec], ...]:
    patterns: list[Any] = []
    with suppress(OSError):
        for line in os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else ():
            # Git passes over a pattern that it cannot read.
            with suppress(ValueError, re.error):
                patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((start, GitIgnoreSpec(patterns)),) if patterns else ()
