"""The API as a whole: its routes, its failures and its OpenAPI document."""

from copy import deepcopy
from functools import cache
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.operation import Operation
from ninja.security import django_auth

from memories.errors import InvalidInput, MemwebError, Unauthenticated
from memories.inputs.fields import describe_problem
from memweb.api import inbox, memories, recall, runs
from memweb.api.auth import BearerToken
from memweb.api.wire import (
    JSON,
    CamelCaseRenderer,
    JsonParser,
    failure_response,
    refusing_stray_parameters,
    wire_name,
)
from memweb.cli.output import API_VERSION
from memweb.database.failures import as_known_failure

FAILURES = {
    400: "The input is malformed; the message names the field.",
    401: "The token is missing, unknown or revoked.",
    403: "The token's workspace or the kill switch rules it out.",
    404: "Nothing that the token can reach has that id or path.",
    409: "It is already answered, retired or running.",
    413: "The input is past a limit of size or nesting.",
    503: "The database cannot be reached, or is busy with a long write. See Retry-After.",
}


class Api(NinjaAPI):
    def get_content_type(self) -> str:
        return JSON

    def get_openapi_operation_id(self, operation: Operation) -> str:
        return wire_name(operation.view_func.__name__)


api = Api(
    title="memweb",
    version=API_VERSION,
    description="Keys are camelCase. Requests may also spell them in snake_case.",
    urls_namespace="api",
    openapi_url=None,
    auth=BearerToken(),
    parser=JsonParser(),
    renderer=CamelCaseRenderer(),
)
api.add_decorator(refusing_stray_parameters)
for module in (inbox, runs, recall, memories):
    api.add_router("", module.router)


@api.exception_handler(Exception)
def _known_failure(request: HttpRequest, error: Exception) -> HttpResponse:
    if known := as_known_failure(error):
        return failure_response(known)
    raise error


@api.exception_handler(HttpError)
def _refusal(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error, AuthenticationError):
        hint = "Make one with `memweb token`, and send it as `Authorization: Bearer TOKEN`."
        return failure_response(Unauthenticated("This route needs a bearer token.", [hint]))
    # Ninja wraps whatever the parser raises.
    cause = error.__cause__
    return failure_response(cause if isinstance(cause, MemwebError) else InvalidInput(str(error)))


@api.exception_handler(ValidationError)
def _bad_input(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return failure_response(InvalidInput("; ".join(map(_problem, error.errors[:5]))))


def _problem(problem: dict[str, Any]) -> str:
    """Leaves out the name of the view's parameter, which means nothing to the caller."""
    source, *place = problem["loc"]
    field = place[1:] if source == "body" or len(place) > 1 else place
    return describe_problem(problem | {"loc": field or ["request body"]})


@cache
def document() -> bytes:
    """Ninja's document, in the spelling that goes over the wire and with the failures of every route."""
    schema = deepcopy(dict(api.get_openapi_schema()))
    for model in schema["components"]["schemas"].values():
        model["properties"] = {wire_name(key): each for key, each in model.get("properties", {}).items()}
        model["required"] = [wire_name(key) for key in model.get("required", ())]
    failure = {JSON: {"schema": {"$ref": "#/components/schemas/Failure"}}}
    for operation in (each for methods in schema["paths"].values() for each in methods.values()):
        for parameter in operation["parameters"]:
            parameter["name"] = wire_name(parameter["name"])
        for status, meaning in FAILURES.items():
            operation["responses"].setdefault(status, {"content": failure})["description"] = meaning
    return orjson.dumps(schema, option=orjson.OPT_NON_STR_KEYS)


@api.get("/openapi.json", auth=[BearerToken(), django_auth], include_in_schema=False, url_name="openapi")
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(document(), JSON)
