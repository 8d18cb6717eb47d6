"""The kinds of value that users send, each validated in one way for every interface."""

import json
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from memories import limits
from memories.errors import InvalidInput
from memories.rules.text import has_surrogate, normalised
from memories.rules.times.moments import parse_moment
from memories.rules.vocabulary import TYPES, type_named

Model = TypeVar("Model", bound=BaseModel)
_NOT_UTF8 = "is not valid UTF-8 text (a stray byte or a lone surrogate)"


def storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("contains a NUL character")
    return text.strip()


def _filled(text: str) -> str:
    if not text:
        raise ValueError("is empty")
    return text


def _name(text: str) -> str:
    name = _filled(normalised(text))
    if not name.isprintable() and any(unicodedata.category(char) == "Cc" for char in name):
        raise ValueError("contains a control character")
    return name


def _moment(value: object) -> datetime:
    if not isinstance(value, str | datetime):
        raise ValueError("must be an ISO 8601 date or instant, in quotes")
    return parse_moment(str(value))


def _memory_type(text: str) -> str:
    if not (name := type_named(text)):
        raise ValueError(f"must be one of {', '.join(TYPES)}")
    return name


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str) else value
    return [each for each in values if each != ""] if isinstance(values, list) else values


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _check_json(value: object, level: int) -> None:
    """Refuses what PostgreSQL or a JSON reader would not give back as it came."""
    if isinstance(value, dict | list):
        if level > limits.METADATA_LEVELS:
            raise ValueError(f"is over the limit of {limits.METADATA_LEVELS} levels")
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_json(each, level + 1)
    elif isinstance(value, str):
        if has_surrogate(storable(value)):
            raise ValueError(_NOT_UTF8)
    elif isinstance(value, int | float) and not abs(value) < 2**63:
        raise ValueError("has a number that is not finite or does not fit in 64 bits; send it as a string")


def _metadata(value: dict[str, Any]) -> dict[str, Any]:
    _check_json(value, level=1)
    if len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) > limits.METADATA_CHARS:
        raise ValueError(f"is over the limit of {limits.METADATA_CHARS:,} characters of JSON")
    return value


Metadata = Annotated[dict[str, Any], AfterValidator(_metadata)]


def _without_dollar_sign(value: object) -> object:
    return value.strip().removeprefix("$") if isinstance(value, str) else _not_a_switch(value)


Importance = Annotated[int, Field(ge=1, le=10), BeforeValidator(_not_a_switch)]
Confidence = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_switch)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_without_dollar_sign)]
Text = Annotated[str, Field(max_length=limits.FIELD_CHARS), AfterValidator(storable)]
Body = Annotated[str, Field(max_length=limits.BODY_CHARS), AfterValidator(storable), AfterValidator(_filled)]
Name = Annotated[str, Field(max_length=limits.NAME_CHARS), AfterValidator(_name)]
Names = Annotated[
    list[Name],
    Field(max_length=limits.LABELS_PER_OP),
    BeforeValidator(_listed, json_schema_input_type=str | list[str]),
]
Context = Annotated[
    list[Annotated[Text, AfterValidator(_name)]],
    Field(max_length=limits.CONTEXT_LABELS),
    BeforeValidator(_listed, json_schema_input_type=str | list[str]),
]
Moment = Annotated[datetime, BeforeValidator(_moment, json_schema_input_type=str)]
MemoryType = Annotated[
    str,
    Field(max_length=limits.NAME_CHARS, description=f"One of {', '.join(TYPES)}."),
    AfterValidator(_memory_type),
]


def validated(model: type[Model], raw: object) -> Model:
    """Raises InvalidInput naming each bad field."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise InvalidInput("; ".join(map(describe_problem, error.errors()[:5]))) from None


def describe_problem(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as "field: what is wrong"."""
    most = problem.get("ctx", {}).get("max_length", 0)
    messages = {
        "extra_forbidden": "is not a known field",
        "float_parsing": "must be a number",
        "too_long": f"is over the limit of {most:,} entries",
        "model_type": "must be a JSON object",
        "string_unicode": _NOT_UTF8,
        "string_too_long": f"is over the limit of {most:,} characters",
    }
    as_given = problem["msg"].removeprefix("Value error, ").replace("Input should", "must", 1)
    message = messages.get(problem["type"], as_given)
    field = ".".join(map(str, problem["loc"]))[: limits.NAME_CHARS]
    return f"{field}: {message}" if field else message
