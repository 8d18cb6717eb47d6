"""Which files of a folder are to be read, and which have gone from it."""

import hashlib
import os
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import cast
from uuid import UUID

from memories.db import bulk
from memories.errors import InvalidInput
from memories.importers.choosing.choice import NoFiles
from memories.importers.dates import DateOrder
from memories.importers.files import name_of
from memories.importers.formats import read_named, read_path
from memories.importers.records import Reading, Record
from memories.rules.vocabulary import DEFAULT_WORKSPACE
from memories.write.imports import Arrival
from reconcile.models import Document, Source
from reconcile.models.sources import as_json
from reconcile.sources.pairing import FileStatement, file_and_line, statement_of


def real_name(path: Path | str) -> str:
    return name_of(Path(os.path.realpath(path)))


class Survey:
    """One look at a file or folder. With `changed_only`, a file whose bytes the store follows is not read."""

    def __init__(
        self,
        root: Path,
        workspace: str | None,
        *,
        changed_only: bool = False,
        only: Container[str] | None = None,
    ) -> None:
        self.root, self.real_root = root, real_name(root)
        self.scope = workspace or DEFAULT_WORKSPACE
        documents = Document.objects.under(self.real_root, self.scope).defer("outline")
        self.known = {each.path: each for each in documents}
        self.chosen: set[str] = set()
        # By the name under which the reader knows them. A new one is not saved yet.
        self.read: dict[str, Document] = {}
        self._changed_only, self._only = changed_only, only
        self._real_folder = cache(real_name)
        self._salt = b""

    def reading(
        self, format_name: str | None, date_order: DateOrder | None, exclude: Sequence[str]
    ) -> Reading:
        self._salt = f"{format_name} {date_order}".encode()
        try:
            reading = read_path(self.root, format_name, date_order, only=self._wants, exclude=exclude)
        except NoFiles:
            if self._changed_only or self._only is not None or self.deleted():
                return Reading(date_order)
            raise
        if self.read and not (reading.records or reading.bad or self._changed_only):
            reading.warn(name_of(self.root), "holds no memories")
        return reading

    def _wants(self, path: Path) -> bool:
        name = name_of(path)
        folder, file = os.path.split(name)
        real = real_name(path) if path.is_symlink() else os.path.join(self._real_folder(folder), file)  # noqa: PTH118
        self.chosen.add(real)
        if self._only is not None and real not in self._only:
            return False
        document = self.known.get(real) or self._unknown(real)
        # Taken before the file is read, so that an edit in between is seen next time.
        digest = self._digest(path) if self._changed_only else None
        if digest and digest == document.digest:
            return False
        document.digest = digest
        self.read[name] = document
        return True

    def _unknown(self, real: str) -> Document:
        """A file that is named alone can draw in others beside it."""
        is_outside = not Path(real).is_relative_to(self.real_root)
        stored = Document.objects.filter(path=real, workspace=self.scope).first() if is_outside else None
        return stored or Document(path=real, workspace=self.scope)

    def _digest(self, path: Path) -> bytes | None:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, lambda: hashlib.blake2b(self._salt, digest_size=16)).digest()
        except OSError:
            return None

    def document_at(self, place: str) -> Document | None:
        return self.read.get(place) or self.read.get(file_and_line(place)[0])

    def statement_of(self, arrival: Arrival) -> FileStatement:
        document = self.document_at(arrival.record.place)
        assert document, arrival.record.place
        return statement_of(arrival, document.id)

    def remember(self, gone: list[Document], read_in_part: Container[UUID]) -> None:
        """A file that was not read whole is read again next time."""
        documents = [*self.read.values(), *gone]
        for document in documents:
            if document.id in read_in_part or document.path not in self.chosen:
                document.digest = None
        stored = [each for each in documents if not each._state.adding]
        bulk.update(Document, [{"id": each.id, "digest": as_json(each.digest)} for each in stored])
        bulk.insert([each for each in documents if each._state.adding])

    def deleted(self) -> list[Document]:
        """One that is merely unreadable, or no longer chosen, is not deleted. Nor is any if the root has gone."""
        gone = [each for path, each in self.known.items() if path not in self.chosen and is_gone(path)]
        return gone if gone and self.root.exists() else []


def look_at(source: Source, only: Container[str] | None = None) -> tuple[Survey, Reading]:
    """Reads the named files of a source, or else those that have changed."""
    survey = Survey(source.root, source.workspace, changed_only=only is None, only=only)
    reading = survey.reading(
        source.format or None, cast(DateOrder | None, source.date_order or None), source.exclude
    )
    # The source's workspace overrides a note's own, which depends on what other files were read with it.
    for record in reading.records:
        if source.workspace and "lines" in record.structure:
            record.fields.pop("workspace", None)
    return survey, reading


def records_by_line(name: str, data: bytes) -> dict[int, Record]:
    """The statements that a note would hold with these bytes, by their first lines from 0. Empty if unreadable."""
    try:
        records = read_named([(name, data)]).records
    except InvalidInput:
        return {}
    return {each.structure["lines"][0] - 1: each for each in records if "lines" in each.structure}


def is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        pass
    return False
