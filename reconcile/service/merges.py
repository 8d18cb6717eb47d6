"""Folding by hand, the folds that are in force, and taking back one of them."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memories.db.locks import lock_workspaces
from memories.errors import InvalidInput, NotFound, WrongState
from memories.ids import parse_id
from memories.journal.record import recording
from memories.models import Change, Entity, UndoEntry
from memories.read.browsing import page
from memories.read.entities import find_entity
from memories.results import Merged, UndoReport
from memories.write.families import Families
from reconcile.models import Finding
from reconcile.service.access import OWNER, Access
from reconcile.service.answering import note_attention
from reconcile.service.undoing import take_back


@dataclass
class MergeView:
    """`id` is the absorbed entity's. An imported fold has no change and no date."""

    id: UUID
    workspace: str
    name: str
    into: UUID
    into_name: str
    change_id: UUID | None
    merged_at: datetime | None


def _aliases(workspace: str | None) -> QuerySet[Entity]:
    aliases = Entity.objects.filter(merged_into__isnull=False)
    return aliases if workspace is None else aliases.filter(workspace=workspace)


def list_merges(workspace: str | None, limit: int, offset: int = 0) -> list[MergeView]:
    """Latest first."""
    ordered = _aliases(workspace).select_related("merged_into").order_by("-last_change", "id")
    aliases = page(ordered, limit, offset)
    entries = UndoEntry.objects.filter(step__any=[alias.last_change for alias in aliases])
    rows = entries.values_list("step", "change", "change__created_at")
    changes: dict[UUID | None, tuple[UUID, datetime]] = {step: (change, made) for step, change, made in rows}
    views = []
    for alias in aliases:
        keeper = alias.merged_into
        change_id, merged_at = changes.get(alias.last_change, (None, None))
        views.append(
            MergeView(alias.id, alias.workspace, alias.name, keeper.id, keeper.name, change_id, merged_at)
        )
    return views


@transaction.atomic
def revert_merge(ref: str | UUID, access: Access = OWNER) -> UndoReport:
    """Make an alias an entity of its own again, for good."""
    found = _aliases(access.confined_to).filter(id__any=[parse_id(ref)])
    lock_workspaces(found.values_list("workspace", flat=True))
    alias = found.first()
    if alias is None:
        raise NotFound(f"No merge in force has the id {str(ref)[:80]!r}.")
    Finding.remember_unfolded(
        Finding.Kind.FOLD, Finding.Category.ENTITY, alias.workspace, [alias.id, alias.merged_into_id]
    )
    note_attention()
    entry = (
        UndoEntry.objects.filter(step__any=[alias.last_change], row=alias.id).select_related("change").first()
    )
    if entry and entry.before and entry.before["merged_into_id"] is None:
        report = take_back(entry.change, entry.step, access)
        if not report.skips:
            return report
    # It was imported, or moved along by a later fold, so no step stands for this fold alone.
    with recording(Change.Kind.DECISION, [alias.workspace], access.actor) as journal:
        journal.step().update(alias, merged_into_id=None)
        journal.change.summary = {"unfolded": 1}
    return UndoReport(journal.change.id, journal.change.kind, unfolded=1)


def merge_entities(absorbed_ref: str, keeper_ref: str, access: Access = OWNER) -> Merged:
    """It settles any question about the two, so it ends back-off as an answer in the inbox does."""
    workspace = access.confined_to
    absorbed, keeper = find_entity(absorbed_ref, workspace), find_entity(keeper_ref, workspace)
    if absorbed.workspace != keeper.workspace:
        raise InvalidInput("The two entities are in different workspaces.")
    if absorbed == keeper:
        raise InvalidInput("An entity cannot be merged into itself.")
    with recording(Change.Kind.DECISION, [keeper.workspace], access.actor) as journal:
        families = Families([absorbed.id, keeper.id])
        absorbed, keeper = families.root(absorbed.id), families.root(keeper.id)
        if absorbed == keeper:
            raise WrongState(f"They are already one entity, {keeper}.")
        families.fold(journal.step(), absorbed, keeper)
        journal.change.summary = {"folded": 1}
    note_attention()
    return Merged(absorbed.id, keeper.id, journal.change.id)
