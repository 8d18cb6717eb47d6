"""An item that was raised before its sides had contexts may turn out to hold several subjects."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from memories.models import Memory
from memories.read import slots
from memories.rules.vocabulary import FOLDS
from reconcile.detection.verdicts import Relation
from reconcile.inbox import filing
from reconcile.models import Item, Pair, Side


def follow_contexts(memory_ids: Collection[UUID]) -> None:
    # Or a run would raise the same items again, from verdicts that were reached without the contexts.
    pairs = Pair.objects.filter(Q(older__any=memory_ids) | Q(newer__any=memory_ids))
    pairs.exclude(relation=Relation.COMPATIBLE).delete()
    _withdraw_mixed(Q(item__in=Side.objects.filter(memory__any=memory_ids).values("item")))


def follow_reopened(item_ids: Collection[UUID]) -> None:
    """Not contradictions, which the detector may have raised across two subjects on purpose."""
    _withdraw_mixed(
        Q(item__any=item_ids) & (Q(item__slot__isnull=False) | Q(item__kind=Item.Kind.RESTATEMENT))
    )


def _withdraw_mixed(of_items: Q) -> None:
    """One answer settles a whole item, so it goes whole. What is disputed within a subject is asked anew."""
    # A folded side is what its question is about, wherever it stands.
    sides = Side.objects.filter(of_items, item__status=Item.Status.OPEN).exclude(memory__cause__in=FOLDS)
    held: dict[UUID, list[Memory]] = defaultdict(list)
    for side in sides.select_related("memory"):
        held[side.item_id].append(side.memory)
    if mixed := [item for item, memories in held.items() if len(slots.by_subject(memories)) > 1]:
        Item.objects.filter(id__any=mixed).update(status=Item.Status.WITHDRAWN)
        filing.file_slot_conflicts([memory for item in mixed for memory in held[item]])
