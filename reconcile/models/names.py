"""What the `entities` pass remembers between runs. Both tables are derived from the names."""

from django.db import models

from memories.models import Entity


class NameBlocks(models.Model):
    """Marks a name as matched, and holds the hashes by which later names find it."""

    entity = models.OneToOneField(
        Entity, primary_key=True, on_delete=models.CASCADE, related_name="blocks", db_constraint=False
    )
    own = models.BinaryField()
    parts = models.BinaryField()

    class Meta:
        verbose_name_plural = "name blocks"


class NamePair(models.Model):
    """Two names that are certainly or possibly one thing. It outlasts the caps of a run."""

    id = models.BigAutoField(primary_key=True)
    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+", db_constraint=False)
    into = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+", db_constraint=False)
    rank = models.FloatField(help_text="1 if certain.")
    reason = models.TextField()
