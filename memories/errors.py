"""The failures that every interface reports, each with its code, exit status and HTTP status."""

from collections.abc import Sequence


class MemwebError(Exception):
    """The work could not be done; the message names the cause."""

    code = "ERR_FAILED"
    exit_status = 1
    http_status = 400

    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.suggestions = list(suggestions)


class UsageError(MemwebError):
    """An unknown command or flag, or a bad setting."""

    code = "ERR_USAGE"
    exit_status = 2


class InvalidInput(MemwebError):
    """The input is malformed; the message names the line and the field."""

    code = "ERR_INVALID_INPUT"
    exit_status = 2


class InvalidMemory(InvalidInput):
    """One op of a batch has a bad field."""

    code = "ERR_INVALID_MEMORY"


class TooLarge(InvalidInput):
    """The input is past a limit of size or nesting."""

    code = "ERR_TOO_LARGE"
    http_status = 413


class NotFound(MemwebError):
    """Nothing has that id or path."""

    code = "ERR_NOT_FOUND"
    http_status = 404


class PathNotFound(NotFound):
    """No memory has that id or path."""

    code = "ERR_PATH_NOT_FOUND"


class WrongState(MemwebError):
    """The request came too late or too early: already answered, retired or still running."""

    code = "ERR_WRONG_STATE"
    http_status = 409


class PathTaken(WrongState):
    """Another memory has that path."""

    code = "ERR_WRITE_CONFLICT"


class Unauthenticated(MemwebError):
    """The bearer token is missing, unknown or revoked."""

    code = "ERR_UNAUTHENTICATED"
    http_status = 401


class Forbidden(MemwebError):
    """The token, the workspace in reach or the kill switch rules it out."""

    code = "ERR_FORBIDDEN"
    http_status = 403


class ModelUnavailable(MemwebError):
    """A model is switched off, damaged or cannot be downloaded."""

    code = "ERR_MODEL_UNAVAILABLE"
    http_status = 409


class DatabaseUnavailable(MemwebError):
    """The database cannot be started, reached or used."""

    code = "ERR_DATABASE"
    http_status = 503


class Busy(MemwebError):
    """A request gave up waiting for another write. It can be sent again."""

    code = "ERR_BUSY"
    http_status = 503


def with_code(code: str) -> type[MemwebError]:
    """The most general error that has this code."""
    waiting = [MemwebError]
    while waiting:
        kind = waiting.pop(0)
        if kind.code == code:
            return kind
        waiting += kind.__subclasses__()
    return MemwebError
