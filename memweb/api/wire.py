"""JSON over HTTP: camelCase going out, either spelling coming in, and one shape for errors."""

import json
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from pydantic import BaseModel, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel

from memories.errors import InvalidInput, MemwebError, TooLarge
from memweb.schemas import Failure
from reconcile.catalogue import PASS_NAMES

JSON = "application/json"
# The keys inside these are the user's own words.
_VERBATIM = ("metadata", "dates")


@cache
def wire_name(key: str) -> str:
    """A pass goes by its own name everywhere."""
    return key if key in PASS_NAMES else to_camel(key)


def _camel_cased(value: Any) -> Any:
    if type(value) is dict:
        return {
            wire_name(key): item if key in _VERBATIM else _camel_cased(item) for key, item in value.items()
        }
    if type(value) is list:
        return [_camel_cased(item) for item in value]
    return value


def encoded(document: object) -> bytes:
    return orjson.dumps(_camel_cased(document), option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)


class CamelCaseRenderer(BaseRenderer):
    media_type = JSON

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return encoded(data)


def failure_response(error: MemwebError, status: int | None = None) -> HttpResponse:
    status = status or error.http_status
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return HttpResponse(encoded(vars(Failure.of(error))), JSON, status, headers=headers)


def load_body(request: HttpRequest, limit: int) -> None:
    """Read the body under this route's limit. Django has one limit for all, and reads no chunked body."""
    if int(request.META.get("CONTENT_LENGTH") or 0) <= limit:
        is_chunked = "HTTP_TRANSFER_ENCODING" in request.META and request.META.get("wsgi.input_terminated")
        try:
            body = (request.META["wsgi.input"] if is_chunked else request).read(limit + 1)
        except OSError:
            raise InvalidInput("The request body was cut short.") from None
        if len(body) <= limit:
            request._body = body
            return
    raise TooLarge(f"The request body is over this route's limit of {limit:,} bytes.")


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        # Not orjson: it would refuse the whole body for one lone surrogate, which validation names by field.
        try:
            return json.loads(request.body)
        except RecursionError:
            raise TooLarge("The request body is nested too deeply.") from None
        except ValueError as error:
            raise InvalidInput(f"The request body is not JSON in UTF-8: {error}") from None


class FromQueryString(BaseModel):
    """Validates the query string as it was sent. Ninja would pass over a misspelt filter in silence."""

    @model_validator(mode="before")
    @classmethod
    def _whole_query(cls, known: object, info: ValidationInfo) -> dict[str, Any]:
        assert info.context
        return {key: each if len(each) > 1 else each[0] for key, each in info.context["request"].GET.lists()}


def refusing_stray_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """For the routes that read no query string, where `/save?workspace=ana` would write to another workspace."""

    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> Any:
        if request.GET and not any(isinstance(each, FromQueryString) for each in arguments.values()):
            raise InvalidInput(f"{next(iter(request.GET))[:80]}: this route takes no query parameters")
        return view(request, **arguments)

    return respond
