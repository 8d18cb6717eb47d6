"""Sign-in links. Whoever can run a command on the store may sign in, so there are no passwords."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from memweb.models import SignInLink

LIFETIME_MINUTES = 60
DEFAULT_BASE_URL = "http://127.0.0.1:4319"
PATH = "/sign-in/"


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def new_link(base_url: str) -> str:
    now, key, base_url = timezone.now(), secrets.token_urlsafe(32), base_url.rstrip("/")
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(
        key_hash=_hashed(key), base_url=base_url, expires_at=now + timedelta(minutes=LIFETIME_MINUTES)
    )
    return f"{base_url}{PATH}?key={key}"


def last_base_url() -> str:
    """Where the store was last served, since `serve` makes a link as it starts."""
    last = SignInLink.objects.order_by("created_at").last()
    return last.base_url if last else DEFAULT_BASE_URL


def redeem(key: str) -> bool:
    """True once for each link, however many ask at the same time."""
    now = timezone.now()
    unused = SignInLink.objects.filter(key_hash=_hashed(key), used_at=None, expires_at__gt=now)
    return bool(unused.update(used_at=now))
