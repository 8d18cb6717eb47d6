"""Writing the whole store, as it stood at one instant, in the export format."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

import orjson
from django.db.models import QuerySet
from django.utils import timezone

from memories.db.sql import snapshot
from memories.importers.files import EXPORT_FORMAT, name_of
from memories.models import Assertion, Entity, Memory, SlotMark
from memories.private_files import private_file
from memories.read.workspaces import check_workspace
from reconcile.models import Finding, Item, Side
from reconcile.transfer import sources
from reconcile.transfer.format import RECORDS, VERSION, RepeatRecord

Fields = dict[str, Any]
_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z


@dataclass
class ExportReport:
    file: str
    version: int
    memories: int
    entities: int
    items: int


def export_to_file(path: Path, workspace: str | None = None) -> ExportReport:
    with private_file(path) as file:
        counts = write_export(file.write, workspace)
    return ExportReport(name_of(path), VERSION, counts["memory"], counts["entity"], counts["item"])


def write_export(write: Callable[[bytes], object], workspace: str | None = None) -> dict[str, int]:
    """Returns how many records of each kind were written."""
    if workspace is not None:
        check_workspace(workspace)
    counts = dict.fromkeys(RECORDS, 0)
    with snapshot():
        write(
            orjson.dumps(
                {"format": EXPORT_FORMAT, "version": VERSION, "exported_at": timezone.now()}, option=_LINE
            )
        )
        for kind, records in _records({} if workspace is None else {"workspace": workspace}).items():
            for fields in records:
                stated = {name: value for name, value in fields.items() if value not in (None, "", [], {})}
                write(orjson.dumps({"record": kind, **stated}, option=_LINE))
                counts[kind] += 1
    write(orjson.dumps({"record": "end", **counts}, option=_LINE))
    return counts


def _records(scope: dict[str, str]) -> dict[str, Iterator[Fields]]:
    marks = SlotMark.objects.filter(in_force=True, **scope).order_by("workspace", "slot").distinct()
    refusals = Finding.objects.filter(
        decision__in=[Finding.Decision.REJECTED, Finding.Decision.UNDONE], **scope
    )
    return {
        "entity": _rows(Entity.objects.filter(**scope), "entity"),
        "memory": _memories(scope),
        "slot": (
            {"workspace": name, "slot": slot.hex()} for name, slot in marks.values_list("workspace", "slot")
        ),
        "item": _items(Item.objects.on_record().filter(**scope)),
        "refusal": _rows(refusals, "refusal"),
        "file": sources.file_records(scope),
        "source": sources.source_records(scope),
    }


def _rows(rows: QuerySet, kind: str) -> Iterator[Fields]:
    yield from rows.order_by("id").values(*RECORDS[kind].model_fields).iterator(chunk_size=5000)


def _memories(scope: dict[str, str]) -> Iterator[Fields]:
    repeats: dict[UUID, list[Fields]] = defaultdict(list)
    in_force = Assertion.objects.filter(in_force=True, **scope).order_by("id")
    for fields in in_force.values("memory", *RepeatRecord.model_fields).iterator(chunk_size=5000):
        repeats[fields.pop("memory")].append({name: value for name, value in fields.items() if value})
    columns = [name for name in RECORDS["memory"].model_fields if name != "repeats"]
    for fields in Memory.objects.filter(**scope).order_by("id").values(*columns).iterator(chunk_size=5000):
        yield fields | {"repeats": repeats.get(fields["id"])}


def _items(items: QuerySet[Item]) -> Iterator[Fields]:
    sides: dict[UUID, list[Fields]] = defaultdict(list)
    listed = Side.objects.filter(item__in=items).order_by("id")
    for item_id, memory, quote in listed.values_list("item", "memory", "quote"):
        sides[item_id].append({"memory": memory, "quote": quote} if quote else {"memory": memory})
    columns = [name for name in RECORDS["item"].model_fields if name not in ("sides", "shares_slot")]
    for fields in items.order_by("id").values("slot", *columns).iterator(chunk_size=5000):
        shares_slot = fields.pop("slot") is not None
        yield fields | {"shares_slot": shares_slot, "sides": sides[fields["id"]]}
