"""What the schedule needs to know besides the runs themselves."""

from django.db import models
from django.utils import timezone


class Schedule(models.Model):
    """One row, made when beat first starts."""

    id = models.SmallIntegerField(primary_key=True, default=1, editable=False)
    first_started_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(default=timezone.now)
    last_served_at = models.DateTimeField(default=timezone.now)
    last_tick_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="schedule_is_one_row")]
