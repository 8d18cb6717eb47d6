"""The middleware that tells the schedule when the server is in use."""

from collections.abc import Callable
from contextlib import suppress

from django.db import Error
from django.http import HttpRequest, HttpResponseBase

from memories.errors import DatabaseUnavailable
from reconcile.activity import note_activity

Handler = Callable[[HttpRequest], HttpResponseBase]


def noting_activity(get_response: Handler) -> Handler:
    """Static files are answered before this. Polling, health checks, redirects and refusals are not use."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_routine = request.path.rstrip("/") == "/health" or request.headers.get("X-Memweb-Poll") == "1"
        if response.status_code < 300 and not is_routine:
            # The request's own work is done, and must not be reported as failed.
            with suppress(Error, DatabaseUnavailable):
                note_activity()
        return response

    return handle
