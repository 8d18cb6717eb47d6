"""A memloom list, in which `rootId` groups the versions of one belief."""

from collections import defaultdict
from itertools import pairwise

from memories.errors import InvalidInput
from memories.importers.json_items import JsonFile
from memories.importers.records import Reading, Record
from memories.importers.rows import Row


def read(file: JsonFile, reading: Reading) -> None:
    histories: dict[str, list[tuple[float, Record]]] = defaultdict(list)
    for item in file.items:
        with reading.record_at(item.place):
            row = Row.of(item.value, reading.date_order)
            own_id = row.required("id")
            root, version = row.text("rootId") or own_id, row.number("version") or 1
            record = _record(row, item.place, own_id)
            row.report_unused(reading, item.place)
            reading.add(record)
            histories[root].append((version, record))
    for history in histories.values():
        history.sort(key=lambda entry: entry[0])
        for (_, earlier), (_, later) in pairwise(history):
            if earlier.retired_because:
                earlier.superseded_by = later.key


def _record(row: Row, place: str, own_id: str) -> Record:
    status = row.word("status") or "active"
    if status not in ("active", "stale"):
        raise InvalidInput(f"status: {status[:40]!r} is neither active nor stale")
    owner = row.text("ownerId") or ""
    return Record(
        place,
        {
            "body": row.required("content"),
            "type": row.word("memoryType"),
            # An id of all zeros stands for "no particular owner".
            "workspace": owner if owner.strip("0-") else None,
            "valid_from": row.date("assertedAt"),
        },
        key=f"memloom:{own_id}",
        created_at=row.date("createdAt"),
        retired_because="stale in memloom" if status == "stale" else None,
    )
