"""The client itself."""

import ipaddress
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, Self, Unpack
from urllib.parse import quote

import httpx
from pydantic_core import to_jsonable_python

from memories.errors import InvalidInput, MemwebError, Unauthenticated, with_code
from memweb.client import shapes
from memweb.client.shapes import Ref

DEFAULT_URL = "http://127.0.0.1:4319"
# A first write may wait for the server to fetch a model.
TIMEOUT_SECONDS = 120.0


class Client:
    """For a running `memweb serve`. Threads can share one.

    Every failure is a `MemwebError` with the API's `code` and `suggestions`.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float | None = TIMEOUT_SECONDS
    ) -> None:
        """The defaults are $MEMWEB_URL, or else the local server, and $MEMWEB_TOKEN."""
        token = (os.environ.get("MEMWEB_TOKEN", "") if token is None else token).strip()
        if not (token and token.isascii() and token.isprintable()):
            hint = "Make one with `memweb token`, and pass it as `token` or set MEMWEB_TOKEN."
            raise Unauthenticated("The token is missing or malformed.", [hint])
        address = (url or os.environ.get("MEMWEB_URL") or DEFAULT_URL).rstrip("/").removesuffix("/memory")
        self._http = httpx.Client(
            base_url=f"{address}/memory",
            headers={"Authorization": f"Bearer {token}"},
            timeout=timeout,
            # A proxy from the environment would get the token, and could not reach this machine anyway.
            trust_env=not _is_loopback(httpx.URL(address).host),
        )

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def save(
        self, content: str, *, detect_contradictions: bool = False, **fields: Unpack[shapes.Fields]
    ) -> shapes.Saved:
        """Store one memory. It is stored even if it clashes, and then `conflict_id` is set."""
        body = {"content": content, "detect_contradictions": detect_contradictions, **fields}
        return shapes.Saved(**self.post("/save", body))

    def apply(self, ops: Iterable[shapes.Op], **options: Unpack[shapes.BatchOptions]) -> shapes.BatchReport:
        """Store many in one transaction."""
        return shapes.BatchReport(**self.post("/apply", {"ops": list(ops), **options}))

    def search(
        self, query: str, *, limit: int = 10, offset: int = 0, **filters: Unpack[shapes.Filters]
    ) -> shapes.Found:
        return shapes.Found(
            **self.post("/query", {"query": query, "limit": limit, "offset": offset, **filters})
        )

    def recall(
        self, query: str | None = None, *, workspace: str | None = None, max_chars: int | None = None
    ) -> str:
        """A block for a model's prompt, empty if nothing is relevant. Without a query, a briefing."""
        return str(
            self.post("/recall", {"query": query, "workspace": workspace, "max_chars": max_chars})["text"]
        )

    def read(self, memory: Ref) -> shapes.Memory:
        return shapes.Memory(**self.get("/read", {"path": memory}))

    def memories(self, **filters: Unpack[shapes.Filters]) -> Iterator[shapes.Memory]:
        """All that pass the filters, newest first, fetched a page at a time."""
        return (shapes.Memory(**each) for each in self._pages("/list", "memories", filters))

    def history(self, memory: Ref) -> list[shapes.Memory]:
        """Every version, oldest first."""
        return [shapes.Memory(**each) for each in self.get(f"/{_segment(memory)}/history")["versions"]]

    def update(self, memory: Ref, content: str, **changes: Unpack[shapes.Changes]) -> shapes.Corrected:
        """Supersede a memory with a corrected one, which has a new id and path."""
        return shapes.Corrected(**self.post(f"/{_segment(memory)}/update", {"content": content, **changes}))

    def archive(self, memory: Ref, reason: str) -> shapes.Changed:
        return shapes.Changed(**self.post(f"/{_segment(memory)}/archive", {"reason": reason}))

    def conflicts(self, *, workspace: str | None = None) -> list[shapes.Conflict]:
        """As a list, since answering one would shift the pages still to come."""
        pages = self._pages("/conflicts", "conflicts", {"workspace": workspace})
        return [shapes.Conflict(**each) for each in pages]

    def resolve(
        self,
        conflict: shapes.Conflict | Ref,
        action: Literal["keep", "keep_new", "keep_existing", "keep_both", "merge"],
        candidate: Ref | None = None,
        *,
        content: str | None = None,
        several_values: bool = False,
        whole: bool = False,
    ) -> shapes.Resolved:
        """`candidate` is the side to keep. Given a Conflict, this is refused if its sides have changed since."""
        body: dict[str, object] = {"action": action, "candidate_id": candidate, "content": content}
        body |= {"several_values": several_values, "whole": whole}
        if isinstance(conflict, shapes.Conflict):
            body["seen"] = [side.id for side in conflict.sides]
            conflict = conflict.id
        return shapes.Resolved(**self.post(f"/conflicts/{_segment(conflict)}/resolve", body))

    def undo(self, change: Ref) -> shapes.Undone:
        """Take back a `batch_id` or `decision_id`."""
        return shapes.Undone(**self.post(f"/undo/{_segment(change)}"))

    def erase(self, memory: Ref) -> shapes.Erased:
        """Destroy a memory and its earlier versions for good. The token must allow it."""
        return shapes.Erased(**self.post(f"/{_segment(memory)}/erase"))

    def erase_workspace(self, workspace: str) -> shapes.Erased:
        """Destroy all that a workspace holds, for good. The token must allow it."""
        return shapes.Erased(**self.post("/erase-workspace", {"workspace": workspace}))

    def get(self, route: str, query: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Any route under /memory, with its answer as it came."""
        given = {key: value for key, value in (query or {}).items() if value is not None}
        return self._send("GET", route, params=to_jsonable_python(given))

    def post(self, route: str, body: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Any route under /memory, with its answer as it came."""
        return self._send("POST", route, json=to_jsonable_python(body or {}))

    def _pages(self, route: str, key: str, filters: Mapping[str, object]) -> Iterator[dict[str, Any]]:
        offset = 0
        while offset is not None:
            page = self.get(route, {**filters, "offset": offset})
            yield from page[key]
            offset = page["nextOffset"]

    def _send(self, method: str, route: str, **content: Any) -> dict[str, Any]:
        server = self._http.base_url.netloc.decode()
        try:
            response = self._http.request(method, route, **content)
        except httpx.ConnectError as error:
            raise MemwebError(f"Cannot reach {server}: {error}", ["Start it with `memweb serve`."]) from error
        except httpx.RequestError as error:
            hint = "If this was a change, it may have been made all the same."
            raise MemwebError(f"No answer came from {server}: {error!r}", [hint]) from error
        except ValueError as error:
            raise InvalidInput(f"The request cannot be sent as JSON in UTF-8: {error}") from error
        try:
            answer = dict(response.json())
            if response.is_success:
                return answer
            failure = with_code(answer["code"])(answer["error"], answer["suggestions"])
        except (ValueError, TypeError, KeyError):
            failure = MemwebError(f"{server} answered {response.status_code}, but not as memweb does.")
        raise failure


def _segment(ref: Ref) -> str:
    return quote(str(ref), safe="")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
