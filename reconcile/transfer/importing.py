"""Importing an export, into an empty store or beside what a store already holds."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction

from memories.db import bulk
from memories.errors import InvalidInput
from memories.ids import new_id
from memories.importers.chains import chains
from memories.importers.files import name_of
from memories.journal.record import Journal, recording
from memories.models import Change, Entity, Memory, SlotMark
from memories.results import ImportReport, ImportSummary
from memories.rules.text import digest
from memories.rules.vocabulary import PERSON, Cause, Status
from memories.write import drafts
from memories.write.families import Families
from reconcile.inbox import closing
from reconcile.inbox.new_sides import NewSide, add_sides, slot_sides
from reconcile.models import Finding, Item, Side
from reconcile.runs.screening import Refusals
from reconcile.transfer import sources
from reconcile.transfer.assertions import restore_assertions
from reconcile.transfer.format import ItemRecord, MemoryRecord
from reconcile.transfer.loading import Contents, read_export

Row = TypeVar("Row", Memory, Item)
_RETIREMENT = ("status", "cause", "reason", "retired_at", "valid_until")
_ANSWER = ("kind", "status", "resolution", "decided_at", "decided_by", "rationale")
_RANDOM_BITS = 2**62 - 1


def restore_export(path: Path, *, dry_run: bool = False) -> ImportReport:
    of_reading: list[str] = []
    contents = read_export(path, of_reading.append)
    _check_links(contents)
    workspaces = sorted({record.workspace for records in contents.values() for _, record in records})
    with transaction.atomic():
        with recording(Change.Kind.IMPORT, workspaces, PERSON) as journal:
            restoring = _Restoring(journal, contents)
            changed = restoring.run()
            journal.change.summary = {
                "written": restoring.summary.imported,
                "archived": restoring.summary.retired,
            }
        transaction.set_rollback(dry_run or not changed)
    import_id = journal.change.id if changed and not dry_run else None
    warnings = [f"{name_of(path)}: {warning}" for warning in restoring.warnings + of_reading]
    return ImportReport(import_id, dry_run, "memweb", 1, restoring.summary, workspaces, warnings)


def active_in_export(path: Path) -> list[Memory]:
    """Its active memories, unsaved."""
    contents = read_export(path)
    _check_links(contents)
    active = (record for _, record in contents["memory"] if record.status == Status.ACTIVE)
    columns = {field.attname for field in Memory._meta.concrete_fields}
    return [Memory(**{name: value for name, value in record if name in columns}) for record in active]


def _check_links(contents: Contents) -> None:
    homes: dict[str, dict[UUID, str]] = {kind: {} for kind in ("memory", "entity", "item")}
    for kind, home in homes.items():
        for place, record in contents[kind]:
            if record.id in home:
                raise InvalidInput(f"{place}: id: an earlier {kind} has the same id")
            home[record.id] = record.workspace

    def check(place: str, record: Any, field: str, kind: str, target: UUID | None) -> None:
        if target and homes[kind].get(target) != record.workspace:
            raise InvalidInput(f"{place}: {field}: names no {kind} of the same workspace in this export")

    for place, record in contents["memory"]:
        check(place, record, "superseded_by", "memory", record.superseded_by)
        check(place, record, "continues", "memory", record.continues)
        for repeat in record.repeats:
            check(place, record, "repeats", "memory", repeat.copy_id)
    for place, record in contents["file"]:
        for statement in record.statements:
            check(place, record, "statements", "memory", statement.memory)
    for place, record in contents["entity"]:
        check(place, record, "merged_into", "entity", record.merged_into)
    for place, record in contents["item"]:
        check(place, record, "entity", "entity", record.entity)
        check(place, record, "into", "entity", record.into)
        for side in record.sides:
            check(place, record, "sides", "memory", side.memory)


class _Restoring:
    """Rows keep their ids, which is how a second import knows them. `ids` has this store's id for each exported one."""

    def __init__(self, journal: Journal, contents: Contents) -> None:
        self.journal = journal
        self.contents = contents
        self.ids: dict[UUID | None, UUID] = {}
        self.memories: dict[UUID, Memory] = {}
        self.summary = ImportSummary(total=len(contents["memory"]))
        self.warnings: list[str] = []

    def run(self) -> bool:
        """Whether anything changed. The items go in with the memories, so no settled conflict is filed anew."""
        added = self._entities()
        self._memories()
        restore_assertions(self.journal, self.contents, self.memories)
        sides = self._items()
        added += self._refusals() + len(sides)
        self._folds()
        self._slots()
        added += sources.restore_files(self.contents, self.memories)
        if paused := sources.restore_sources(self.contents):
            added += len(paused)
            self.warnings += [f"to follow {path} again, run `memweb sync` with that path" for path in paused]
        changed = bool(added or self.journal.steps)
        self.journal.flush()
        closing.follow_memories({side.memory_id for side in sides})
        closing.follow_entities()
        return changed

    def _stored(self, model: type[Row], kind: str, undone: Collection[UUID] = ()) -> dict[UUID, Row]:
        """The rows that records already have. An id whose row was undone leads on to another, always the same."""
        found: dict[UUID, Row] = {}
        records = {record.id: (place, record) for place, record in self.contents[kind]}
        trying = {exported: exported for exported in records}
        while trying:
            self.ids.update({exported: local for local, exported in trying.items()})
            to_try_next = {}
            for row in model.objects.filter(id__any=trying.keys()):
                place, record = records[trying[row.id]]
                if row.workspace != record.workspace:
                    raise InvalidInput(f"{place}: id: belongs to a {kind} of another workspace in this store")
                if _was_undone(row) and record.id not in undone:
                    to_try_next[_next_id(row.id)] = record.id
                else:
                    found[record.id] = row
            trying = to_try_next
        return found

    def _entities(self) -> int:
        records = [record for _, record in self.contents["entity"]]
        rows = Entity.objects.filter(name__any={record.name for record in records})
        named = {(entity.workspace, entity.type, entity.name): entity.id for entity in rows}
        taken = set(
            Entity.objects.filter(id__any=[record.id for record in records]).values_list("id", flat=True)
        )
        new = []
        for record in records:
            key = (record.workspace, record.type, record.name)
            if key not in named:
                named[key] = new_id() if record.id in taken else record.id
                new.append(
                    Entity(id=named[key], workspace=record.workspace, type=record.type, name=record.name)
                )
            self.ids[record.id] = named[key]
        bulk.insert(new)
        return len(new)

    def _folds(self) -> None:
        folds = [
            (self.ids[r.id], self.ids[r.merged_into]) for _, r in self.contents["entity"] if r.merged_into
        ]
        families = Families([entity for pair in folds for entity in pair])
        # A fold that was undone here stays undone, unless the export has both the undoing and a later fold.
        unfolded = Refusals().spared - {self.ids.get(r.subjects[0]) for _, r in self.contents["refusal"]}
        for alias, keeper in folds:
            if alias not in unfolded and families.root(alias) != families.root(keeper):
                families.fold(self.journal.step(), families.root(alias), families.root(keeper))

    def _memories(self) -> None:
        records: dict[UUID, MemoryRecord] = {record.id: record for _, record in self.contents["memory"]}
        undone = {record.id for record in records.values() if record.cause == Cause.UNDONE}
        stored = self._stored(Memory, "memory", undone)
        for place, record in self.contents["memory"]:
            self.memories[record.id] = stored.get(record.id) or self._memory(record, place)
        new = [self.memories[each] for each in records if each not in stored]
        self.summary.imported, self.summary.already_present = len(new), len(stored)
        self.summary.archived = sum(not memory.is_active for memory in new)
        asked = {memory: memory.path for memory in new if memory.cause != Cause.UNDONE}
        drafts.assign_paths(list(asked))
        if moved := [path for memory, path in asked.items() if memory.path != path]:
            self.warnings.append(
                f"a suffix was added to {len(moved):,} paths that were taken, such as {moved[0]}"
            )

        def is_overtaken(each: UUID) -> bool:
            return stored[each].is_active and records[each].status != Status.ACTIVE and each not in undone

        for history in chains(records, lambda each: records[each].superseded_by)[0]:
            changed = [each for each in history if each not in stored or is_overtaken(each)]
            if not changed:
                continue
            step = self.journal.step()
            for each in changed:
                if each not in stored:
                    step.create(self.memories[each])
                    continue
                retirement = {
                    column: getattr(records[each], column) for column in (*_RETIREMENT, "valid_from")
                }
                step.update(
                    stored[each], superseded_by_id=self.ids.get(records[each].superseded_by), **retirement
                )
                self.summary.retired += 1

    def _memory(self, record: MemoryRecord, place: str) -> Memory:
        fields = dict(record) | {"id": self.ids[record.id], "cause": str(record.cause)}
        fields["asserted_at"] = record.asserted_at or record.created_at
        del fields["repeats"]
        for link in ("superseded_by", "continues"):
            fields[f"{link}_id"] = self.ids.get(getattr(record, link))
            del fields[link]
        if record.article_html:
            from memories.inputs.article_html import read_article

            try:
                fields["article_html"] = read_article(record.article_html).html
            except ValueError as error:
                raise InvalidInput(f"{place}: article_html: {error}") from None
        return Memory(**fields)

    def _items(self) -> list[NewSide]:
        stored = self._stored(Item, "item")
        listed = set(
            Side.objects.filter(item__any=[item.id for item in stored.values()]).values_list("item", "memory")
        )
        sides = []
        for _, record in self.contents["item"]:
            item = stored.get(record.id) or self.journal.step().create(self._item(record))
            if item.status == Item.Status.OPEN and record.status == Item.Status.RESOLVED:
                answer = {column: getattr(record, column) for column in _ANSWER}
                self.journal.step().update(item, kept=self.ids.get(record.kept), **answer)
            sides += [side for side in self._sides(item, record) if (item.id, side.memory_id) not in listed]
        add_sides(sides)
        return sides

    def _item(self, record: ItemRecord) -> Item:
        slots = {self.memories[side.memory].slot for side in record.sides}
        return Item(
            **record.model_dump(exclude={"id", "shares_slot", "sides", "entity", "into", "kept"}),
            id=self.ids[record.id],
            slot=slots.pop() if record.shares_slot and len(slots) == 1 else None,
            entity_id=self.ids.get(record.entity),
            into_id=self.ids.get(record.into),
            kept=self.ids.get(record.kept),
        )

    def _sides(self, item: Item, record: ItemRecord) -> list[NewSide]:
        memories = [self.memories[side.memory] for side in record.sides]
        if item.slot and all(memory.slot for memory in memories):
            return slot_sides(item.id, memories)
        return [NewSide(item.id, self.ids[side.memory], side.quote) for side in record.sides]

    def _refusals(self) -> int:
        decided = Finding.objects.exclude(decision="").values_list("kind", "decision", "subjects")
        known = {(kind, decision, tuple(subjects)) for kind, decision, subjects in decided}
        new = []
        for _, record in self.contents["refusal"]:
            subjects = [self.ids.get(subject, subject) for subject in record.subjects]
            if (record.kind, record.decision, tuple(subjects)) not in known:
                links = {"subjects": subjects, "item": self.ids.get(record.item, record.item)}
                new.append(Finding(**dict(record) | links, reason="Imported."))
        bulk.insert(new)
        return len(new)

    def _slots(self) -> None:
        marked = {
            bytes(slot) for slot in SlotMark.objects.filter(in_force=True).values_list("slot", flat=True)
        }
        for _, record in self.contents["slot"]:
            if (slot := bytes.fromhex(record.slot)) not in marked:
                self.journal.step().create(SlotMark(workspace=record.workspace, slot=slot))


def _was_undone(row: Memory | Item) -> bool:
    return row.cause == Cause.UNDONE if isinstance(row, Memory) else row.status == Item.Status.WITHDRAWN


def _next_id(taken: UUID) -> UUID:
    """Keeps the time in the id, and with it the order of rows."""
    return UUID(int=taken.int & ~_RANDOM_BITS | int.from_bytes(digest(taken.hex)) & _RANDOM_BITS)
