"""The Django settings that follow from serving behind a proxy at MEMWEB_PUBLIC_URL."""

import re
from typing import Any

from memories.errors import UsageError

_ORIGIN = re.compile(
    r"(?P<scheme>https?)://(?P<place>(?P<host>\w[\w.-]*|\[[0-9a-f:]+\])(:\d{1,5})?)", re.ASCII
)
YEAR = 365 * 24 * 3600


def proxy_settings(url: str, local_hosts: list[str]) -> dict[str, Any]:
    if not url:
        return {}
    if not (parts := _ORIGIN.fullmatch(url)):
        raise UsageError("MEMWEB_PUBLIC_URL must look like https://memory.example.org, with no path.")
    reachable = {"ALLOWED_HOSTS": [*local_hosts, parts["host"]], "CSRF_TRUSTED_ORIGINS": [url]}
    if parts["scheme"] == "http":
        return reachable
    return reachable | {
        "SECURE_PROXY_SSL_HEADER": ("HTTP_X_FORWARDED_PROTO", "https"),
        "SECURE_SSL_REDIRECT": True,
        "SECURE_SSL_HOST": parts["place"],
        "SECURE_REDIRECT_EXEMPT": [r"^health/?$"],
        "SESSION_COOKIE_SECURE": True,
        "CSRF_COOKIE_SECURE": True,
        "SECURE_HSTS_SECONDS": YEAR,
        # These two would bind every subdomain to HTTPS, nearly for good. That is for the domain's owner to do.
        "SILENCED_SYSTEM_CHECKS": ["security.W005", "security.W021"],
    }
