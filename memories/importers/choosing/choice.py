"""The files that `import`, `sync` and `audit` read under a path."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pathspec import GitIgnoreSpec

from memories.errors import InvalidInput, UsageError
from memories.importers import memhtml
from memories.importers.choosing.agent_files import imports_of, may_import
from memories.importers.choosing.walking import Found, Walk
from memories.importers.files import JSON_SUFFIXES, NOTE_SUFFIXES, TABLE_SUFFIXES, name_of
from memories.importers.records import Reading
from memories.rules.repositories import repository_of

NOTE_FORMATS = ("claude-code", "markdown", "text")


class NoFiles(InvalidInput):
    """The folder is there, but holds nothing to read."""


@dataclass(slots=True)
class Choice:
    """`files` gives, for each file, the path within `folder` at which an agent meets it."""

    folder: Path
    files: dict[Path, str]
    format_name: str | None = None


def choose_files(
    path: Path, format_name: str | None = None, exclude: Sequence[str] = (), reading: Reading | None = None
) -> Choice:
    """At the top of a git repository its agent files, in any other folder all notes, and what they import.

    `exclude` holds patterns as in a .gitignore. `reading` is told what was passed over.
    """
    reading = reading or Reading()
    if path.is_dir():
        is_excluded = _excluder(path, exclude)
        choice = _in_folder(path, format_name, list(Walk(path, is_excluded, reading).files()), reading)
    elif path.is_file():
        is_excluded = _excluder(path.parent, exclude)
        choice = Choice(path.parent, {} if is_excluded(path.name) else {path: path.name}, format_name)
    else:
        raise InvalidInput(
            f"{name_of(path)} {'is not a file or folder' if path.exists() else 'does not exist'}"
        )
    _follow_imports(choice, is_excluded)
    return choice


def _excluder(folder: Path, patterns: Sequence[str]) -> Callable[[str], bool]:
    """A pattern may start from the folder that is read, or from the current one as a shell completes it."""
    if not patterns:
        return lambda _: False
    try:
        spec = GitIgnoreSpec.from_lines(map(_from_here, patterns))
    except (ValueError, re.error) as error:
        raise UsageError(f"--exclude: {error}") from None
    from_here = "" if folder.resolve() == Path.cwd() else f"{os.path.relpath(folder)}/"
    # A name such as "notes" must not shut out the whole of ../notes, which was asked for.
    starts = ["", from_here] if from_here and not spec.match_file(from_here) else [""]
    return lambda within: any(spec.match_file(start + within) for start in starts)


def _from_here(pattern: str) -> str:
    is_a_full_path = Path(pattern).is_absolute() and Path(pattern).exists()
    return (os.path.relpath(pattern) if is_a_full_path else pattern).removeprefix("./")


def lasting_patterns(path: Path, patterns: Sequence[str]) -> list[str]:
    """Patterns that exclude the same files under `path` later, when the current folder is another."""
    lead = Path(os.path.relpath(path if path.is_dir() else path.parent)).parts
    lasting = []
    for pattern in patterns:
        lasting.append(pattern)
        sign = "!" if pattern.startswith("!") else ""
        *start, rest = _from_here(pattern.removeprefix(sign)).removeprefix("/").split("/", len(lead))
        if lead and rest and len(start) == len(lead) and all(map(fnmatchcase, lead, start)):
            lasting.append(f"{sign}/{rest}")
    return lasting


def _in_folder(root: Path, format_name: str | None, found: list[Found], reading: Reading) -> Choice:
    pages = [
        each
        for each in found
        if each.path.lower().endswith(".html") and memhtml.is_memory_page(Path(each.path))
    ]
    # A memhtml store is a git repository too. A project that merely holds a few such pages has agent files.
    is_project = (
        any(each.is_agent_file and each.is_in_project for each in found) and not (root / ".memhtml").is_dir()
    )
    if not (format_name or is_project) and any(
        memhtml.is_memory_file(Path(each.path)) for each in pages[:20]
    ):
        format_name = "memhtml"
    chosen = pages if format_name == "memhtml" else _files_of(format_name, found)
    files: dict[Path, str] = {}
    for each in chosen:
        path = Path(each.path)
        # A file that is chosen under its own name keeps that name, whatever links to it.
        if path not in files or each.path.endswith(each.seen_as):
            files[path] = each.seen_as
    kept = {each.path for each in chosen}
    for each in found:
        if each.path in kept or (format_name == "memhtml" and each.path.lower().endswith(".html")):
            continue
        if not each.is_in_project:
            reading.warn(name_of(Path(each.path)), "a file of another kind was not read")
    return Choice(root, files, format_name)


def _files_of(format_name: str | None, found: list[Found]) -> list[Found]:
    def ending_in(suffixes: tuple[str, ...], *, in_projects: bool) -> list[Found]:
        return [
            each
            for each in found
            if (each.is_agent_file and suffixes == NOTE_SUFFIXES)
            or (each.path.lower().endswith(suffixes) and (in_projects or not each.is_in_project))
        ]

    if format_name is None:
        # Beside notes, JSON and CSV files are usually something else: settings, transcripts, data.
        return ending_in(NOTE_SUFFIXES, in_projects=False) or ending_in(
            JSON_SUFFIXES + TABLE_SUFFIXES, in_projects=False
        )
    if format_name in NOTE_FORMATS:
        return ending_in(NOTE_SUFFIXES, in_projects=format_name != "claude-code")
    return ending_in(TABLE_SUFFIXES if format_name == "csv" else JSON_SUFFIXES, in_projects=True)


def _follow_imports(choice: Choice, is_excluded: Callable[[str], bool]) -> None:
    """Each file once, and none outside the folder. What is imported applies where its importer does."""
    importers = [path for path, seen_as in choice.files.items() if may_import(seen_as)]
    inside = choice.folder.resolve()
    for importer in importers:
        for written in imports_of(importer):
            target = Path(os.path.realpath(written))
            if not (target.is_relative_to(inside) and os.path.isfile(target)):  # noqa: PTH113
                continue
            within = target.relative_to(inside)
            if (path := choice.folder / within) not in choice.files and not is_excluded(within.as_posix()):
                choice.files[path] = choice.files[importer]
                importers.append(path)


def no_files_in(path: Path, format_name: str | None, formats: Sequence[str]) -> NoFiles:
    if format_name is None and repository_of(path) == path.resolve():
        return NoFiles(
            f"{name_of(path)} is a git repository with no agent files, such as AGENTS.md or CLAUDE.md",
            ["Name the notes or their folder, or pass --format markdown to read every note in it."],
        )
    return NoFiles(
        f"{name_of(path)} holds no {format_name or 'memory'} files",
        [f"If it is one of these, pass --format: {', '.join(formats)}."],
    )
