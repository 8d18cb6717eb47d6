"""Links that sign a browser in."""

from django.db import models
from django.utils import timezone


class SignInLink(models.Model):
    key_hash = models.TextField(unique=True, editable=False)
    base_url = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"link to {self.base_url}"
