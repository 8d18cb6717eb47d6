"""The workspace of a git repository. It reads git's files, since a hook has no time to run git."""

import configparser
import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memories.rules.repositories import repository_of

# In the repository's git folder, where it follows a move and is shared by every worktree.
NAME_FILE = "memweb-workspace"
LABEL_CHARS = 40
# The scheme, the user and the port differ between two clones of one repository.
_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[^/:.][^/:]*)(?::\d+/|[:/])/*(?P<path>.+)")


class Project(NamedTuple):
    workspace: str
    # The main checkout, also when asked from a linked worktree.
    root: Path
    git_folder: Path

    def keep_name(self) -> None:
        """Call before writing to the workspace, so that a later move or new remote does not strand it."""
        with suppress(OSError), (self.git_folder / NAME_FILE).open("x", encoding="utf-8") as file:
            file.write(f"{self.workspace}\n")


def project_at(folder: Path) -> Project | None:
    checkout = repository_of(folder)
    if not checkout:
        return None
    if not (git_folder := _shared_git_folder(checkout)):
        # Like git, pass over a `.git` that holds no repository.
        return project_at(checkout.parent) if checkout != checkout.parent else None
    root = git_folder.parent if git_folder.name == ".git" else checkout
    return Project(_first_line(git_folder / NAME_FILE) or _name(git_folder), root, git_folder)


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _first_line(file: Path) -> str:
    return _read(file).strip().partition("\n")[0].strip()


def _shared_git_folder(checkout: Path) -> Path | None:
    """In a linked worktree or a submodule, `.git` is a file that points to the folder."""
    own = checkout / ".git"
    if pointer := _first_line(own).removeprefix("gitdir: "):
        own = checkout / pointer
    if not _first_line(own / "HEAD"):
        return None
    return (own / _first_line(own / "commondir")).resolve()


def _name(git_folder: Path) -> str:
    """A readable label, and a digest that tells apart two repositories with that label."""
    identity = _origin(git_folder) or str(git_folder)
    last = identity.removesuffix(".git").rstrip("/").rpartition("/")[2]
    label = re.sub(r"\W+", "-", last.lower())[:LABEL_CHARS].strip("-") or "project"
    return f"{label}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]}"


def _origin(git_folder: Path) -> str | None:
    """As `host/path`. None without a remote named origin, or if that is a folder."""
    config = configparser.RawConfigParser(strict=False, allow_no_value=True)
    # Lines that only git can read are reported after the others have been taken.
    with suppress(configparser.Error):
        config.read_file(line.strip() for line in _read(git_folder / "config").splitlines())
    url = (config.get('remote "origin"', "url", fallback=None) or "").strip('"')
    if ":" not in url or url.startswith("file:") or not (address := _ADDRESS.fullmatch(url)):
        return None
    return f"{address['host']}/{address['path']}".lower().rstrip("/").removesuffix(".git")
