"""Which git repository a folder is in."""

import os
from pathlib import Path


def repository_of(folder: Path) -> Path | None:
    """Its top folder. A home under git holds dotfiles, and is no project."""
    folder = Path(os.path.realpath(folder))
    top = next((each for each in (folder, *folder.parents) if os.access(each / ".git", os.F_OK)), None)
    return None if top == Path.home().resolve() else top
