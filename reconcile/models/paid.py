"""What has been paid for, so that it is not bought twice."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.columns import Digest
from memories.models import derived_from_memory
from reconcile.models.inbox import Item


class Recheck(models.Model):
    """One belief's progress in `llm_recheck`."""

    memory = derived_from_memory("recheck")
    tried_at = models.DateTimeField(
        help_text="Orders the queue, so that a belief that fails blocks no other."
    )
    checked_at = models.DateTimeField(null=True, blank=True)
    judged = ArrayField(
        models.UUIDField(), default=list, blank=True, help_text="A pair is listed under one of its sides."
    )


class Doubt(models.Model):
    """The model was shown an item and could not settle it."""

    item = models.OneToOneField(
        Item, primary_key=True, on_delete=models.CASCADE, related_name="doubt", db_constraint=False
    )
    shown = Digest(help_text="Of the model's name and the prompt.")
    asked_at = models.DateTimeField(default=timezone.now)
