"""Which memories name an entity, and which entities a memory names."""

from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Coalesce

from memories.models import Entity, Memory, MemoryQuerySet, Mention


def memories_naming(entity_id: UUID) -> MemoryQuerySet:
    """The active ones, under any of its spellings, newest first."""
    spellings = Entity.objects.filter(Q(id=entity_id) | Q(merged_into=entity_id)).values_list("id", flat=True)
    mentions = Mention.objects.filter(entity__any=list(spellings))
    return Memory.objects.active().filter(id__in=mentions.values("memory")).order_by("-id")


def entities_named_in(memory_id: UUID) -> list[Entity]:
    """As they are folded now."""
    roots = Mention.objects.filter(memory=memory_id).values(root=Coalesce("entity__merged_into", "entity"))
    return list(Entity.objects.filter(id__in=roots).order_by("name"))
