"""Further open-source projects to fit on, most of them with agents' notes. Their text is read from git clones."""

import subprocess
from pathlib import Path

from bench.quality.real_projects import Project

# A line for each: name, commit, licence, part (`unread` fits the adapter, `development` the scores) and files.
LISTED = Path(__file__).with_name("more_projects.txt")


def read_more_projects(clones: Path) -> list[Project]:
    """`clones` has a clone of each, in a folder named OWNER+NAME."""
    projects = []
    for line in LISTED.read_text(encoding="utf-8").splitlines():
        name, commit, _, part, *paths = line.split()
        show = ["git", "-C", str(clones / name.replace("/", "+")), "show"]
        files = {
            path: subprocess.check_output([*show, f"{commit}:{path}"]).decode(errors="replace").split("\n")
            for path in paths
        }
        projects.append(Project(name, "memory", part, files))
    return projects
