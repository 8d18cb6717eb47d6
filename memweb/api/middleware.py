"""Puts the failures that Django itself answers into the API's form."""

from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse

from memories.errors import InvalidInput, MemwebError, NotFound
from memweb.api.wire import JSON, failure_response

Handler = Callable[[HttpRequest], HttpResponse]


def api_errors(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_api = f"{request.path_info}/".startswith(("/memory/", "/health/"))
        if not is_api or response.status_code < 400 or response.get("Content-Type", "").startswith(JSON):
            return response
        replacement = failure_response(_cause(request, response), response.status_code)
        response.content, response["Content-Type"] = replacement.content, JSON
        response["Content-Length"] = len(response.content)
        return response

    return handle


def _cause(request: HttpRequest, response: HttpResponse) -> MemwebError:
    try:
        request.get_host()
    except DisallowedHost:
        return InvalidInput("The Host header does not name this server.")
    if response.status_code == 404:
        return NotFound(f"There is no route {request.path[:200]}.", ["See /memory/openapi.json."])
    if response.status_code == 405:
        return InvalidInput(f"This route takes {response['Allow']}, not {request.method}.")
    if response.status_code >= 500:
        return MemwebError("The server failed. Its log has the cause.")
    return InvalidInput(f"{response.reason_phrase}.")
