"""One HTTP exchange with an OpenAI-compatible server, and what its reply means."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

import httpx
import orjson

from reconcile.paid.prompts import Prompt, one_line
from reconcile.paid.provider import MILLION, Provider, dollars, listed_rates

_LONGEST_REPLY = 2_000_000
_LONGEST_LISTING = 50_000_000
_CONNECT_SECONDS = 5


class Next(Enum):
    """What to do after a failed call."""

    RETRY = auto()
    SKIP = auto()
    HALT = auto()


@dataclass
class Reply:
    content: str = ""
    failure: str = ""
    next: Next = Next.SKIP
    retry_after: float | None = None
    cost: Decimal | None = None
    """None when the bill is unknown, which does not mean free."""
    input_tokens: int = 0
    output_tokens: int = 0
    refused: bool = False
    """The server answered with an error status, so it probably generated nothing."""


class Server:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {provider.key}"} if provider.key else {},
            timeout=httpx.Timeout(provider.timeout, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=provider.concurrency),
        )

    def close(self) -> None:
        self.http.close()

    def read_listing(self) -> None:
        """Learn the model's rates and parameters from the free model list, if the server has one."""
        provider = self.provider
        try:
            _, body = self._exchange("GET", "/models", None, 2 * _CONNECT_SECONDS, _LONGEST_LISTING)
        except httpx.HTTPError:
            return
        models = _json_object(body).get("data")
        for entry in map(_object, models if isinstance(models, list) else []):
            if entry.get("id") == provider.model:
                rates = listed_rates(_object(entry.get("pricing")))
                parameters = entry.get("supported_parameters")
                self.provider = replace(
                    provider,
                    rates=provider.rates or rates,
                    is_openrouter=provider.is_openrouter or rates is not None,
                    takes_temperature=not isinstance(parameters, list) or "temperature" in parameters,
                )

    def ask(self, prompt: Prompt, cap_price: bool) -> Reply:
        request = self._request(prompt, cap_price)
        try:
            response, body = self._exchange(
                "POST", "/chat/completions", request, self.provider.timeout, _LONGEST_REPLY
            )
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            failure = f"Cannot connect to {self.provider.host}: {self._told(error)}"
            return Reply(failure=failure, next=Next.RETRY, cost=Decimal(0), refused=True)
        except httpx.TimeoutException:
            return Reply(failure=f"The call timed out after {self.provider.timeout:g} s.")
        except httpx.HTTPError as error:
            return Reply(failure=f"The connection failed: {self._told(error)}", next=Next.RETRY)
        reply = self._read(response, _json_object(body))
        # Failures are kept in the run's notes, which outlive `erase`.
        if reply.failure.startswith("HTTP") and prompt.is_quoted_in(reply.failure):
            reply.failure = reply.failure.partition(":")[0] + ", with a message that quotes the request."
        return reply

    def _request(self, prompt: Prompt, cap_price: bool) -> dict[str, Any]:
        provider = self.provider
        # Not every provider behind OpenRouter accepts maxItems.
        schema = prompt.schema if provider.is_openrouter else prompt.bounded_schema
        request: dict[str, Any] = {
            "model": provider.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.data},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": prompt.name, "strict": True, "schema": schema},
            },
        }
        if provider.host == "api.openai.com":
            # OpenAI's reasoning models reject both max_tokens and a temperature.
            return request | {"max_completion_tokens": provider.most_output_tokens}
        request["max_tokens"] = provider.most_output_tokens
        if provider.takes_temperature:
            request["temperature"] = 0
        if provider.is_openrouter:
            request["provider"] = {"require_parameters": True, "data_collection": "deny"}
            if cap_price and provider.rates:
                request["provider"]["max_price"] = {
                    "prompt": float(provider.rates.input * MILLION),
                    "completion": float(provider.rates.output * MILLION),
                }
        return request

    def _exchange(
        self, method: str, path: str, request: object, seconds: float, most_bytes: int
    ) -> tuple[httpx.Response, bytearray]:
        """Bounded in total, because a server may keep a connection alive with white space for ever."""
        deadline, body = time.monotonic() + seconds, bytearray()
        timeout = httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        with self.http.stream(
            method, self.provider.base_url + path, json=request, timeout=timeout
        ) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
                if len(body) > most_bytes:
                    return response, bytearray()
        return response, body

    def _read(self, response: httpx.Response, body: dict[str, Any]) -> Reply:
        reply = _bill(_object(body.get("usage")))
        choices = body.get("choices")
        choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
        content = _object(choice.get("message")).get("content")
        error = body.get("error") or choice.get("error")
        if error or not response.is_success:
            self._read_error(reply, response, error)
        elif choice.get("finish_reason") == "length":
            reply.failure = "The reply was cut off at its length limit (MEMWEB_LLM_MAX_TOKENS)."
        elif choice.get("finish_reason") in ("error", "content_filter"):
            reply.failure = f"The reply ended early: {choice['finish_reason']}."
        elif not isinstance(content, str) or not content.strip():
            reply.failure = "The reply was empty." if choice else "The reply was not a chat completion."
        else:
            reply.content = content
        return reply

    def _read_error(self, reply: Reply, response: httpx.Response, error: object) -> None:
        details = _object(error)
        code = details.get("code")
        status = code if response.is_success and isinstance(code, int) else response.status_code
        message = self._told(details.get("message") or error or response.reason_phrase)
        reply.failure = f"HTTP {status}: {message}"
        reply.retry_after = _seconds_until(response.headers.get("Retry-After"))
        reply.refused = not response.is_success
        # A timeout or a failure upstream can come after the model has done billable work.
        if reply.cost is None and reply.refused and status != 408 and (status < 500 or status == 503):
            reply.cost = Decimal(0)
        flagged = "reasons" in _object(details.get("metadata")) or any(
            word in message.lower() for word in ("moderation", "flagged")
        )
        if status in (408, 429) or status >= 500 or (status == 402 and reply.retry_after is not None):
            reply.next = Next.RETRY
        elif status in (401, 402, 404) or (status == 403 and not flagged) or response.is_redirect:
            reply.next = Next.HALT

    def _told(self, said: object) -> str:
        """Words from outside, fit to show. Some servers repeat the key that they refuse."""
        key = self.provider.key
        return one_line(str(said).replace(key, "[key]") if len(key) > 3 else str(said))


def _bill(usage: dict[str, Any]) -> Reply:
    cost = dollars(usage.get("cost"))
    if usage.get("is_byok"):
        upstream = dollars(_object(usage.get("cost_details")).get("upstream_inference_cost"))
        cost = None if upstream is None else upstream + (cost or 0)
    # completion_tokens includes the reasoning tokens.
    tokens = [int(dollars(usage.get(name)) or 0) for name in ("prompt_tokens", "completion_tokens")]
    return Reply(cost=cost, input_tokens=tokens[0], output_tokens=tokens[1])


def _seconds_until(retry_after: str | None) -> float | None:
    if retry_after is None:
        return None
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
        except (TypeError, ValueError):
            return None


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _json_object(body: bytearray) -> dict[str, Any]:
    try:
        return _object(orjson.loads(body))
    except orjson.JSONDecodeError:
        return {}
