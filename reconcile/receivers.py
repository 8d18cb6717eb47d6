"""Keeps the inbox in step with the store, inside the transaction of whatever changed it."""

from typing import Any
from uuid import UUID

from django.dispatch import receiver

from memories import signals
from memories.models import Entity, Memory
from reconcile import workers
from reconcile.inbox import closing
from reconcile.models import Finding, Item
from reconcile.scanning import backlog


@receiver(signals.memories_created)
def file_conflicts(memories: list[Memory], **_: Any) -> None:
    from reconcile.inbox import filing, inheriting

    inheriting.inherit_items(memories)
    filing.file_slot_conflicts(memories)


@receiver(signals.memories_created)
def wake_workers(**_: Any) -> None:
    workers.announce_write()


@receiver(signals.rows_changed, sender=Memory)
def follow_memories(ids: list[UUID], **_: Any) -> None:
    closing.follow_memories(ids)


@receiver(signals.memories_created)
def queue_for_comparison(memories: list[Memory], **_: Any) -> None:
    backlog.add(memories)


@receiver(signals.rows_changed, sender=Memory)
def follow_in_backlog(ids: list[UUID], **_: Any) -> None:
    backlog.follow(ids)


@receiver(signals.rows_changed, sender=Item)
def follow_items(ids: list[UUID], **_: Any) -> None:
    from reconcile.inbox import parting

    parting.follow_reopened(ids)
    closing.follow_items(ids)


@receiver(signals.rows_changed, sender=Entity)
def follow_entities(**_: Any) -> None:
    closing.follow_entities()


@receiver(signals.steps_undone)
def remember_undone_findings(steps: list[UUID], **_: Any) -> None:
    Finding.objects.filter(step__any=steps, decision__in=["", Finding.Decision.APPROVED]).update(
        decision=Finding.Decision.UNDONE
    )


@receiver(signals.steps_undone)
def follow_in_placements(steps: list[UUID], **_: Any) -> None:
    from reconcile.sources import forgetting

    forgetting.follow_undo(steps)


@receiver(signals.rebuilding)
def forget_name_matches(**_: Any) -> None:
    from reconcile.entities import name_pairs

    name_pairs.forget_matches()
