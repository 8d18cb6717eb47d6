"""HTTP exchanges with an OpenAI-compatible server, and what they teach about that server."""

import re
import time
from dataclasses import replace
from typing import Any

import httpx
import orjson

from memories.errors import UsageError
from reconcile.paid import replies
from reconcile.paid.bills import FREE
from reconcile.paid.prompts import Prompt, one_line
from reconcile.paid.provider import MILLION, Provider, json_object, json_objects, listed_rates
from reconcile.paid.replies import Next, Reply

_LONGEST_REPLY = 2_000_000
_LONGEST_LISTING = 50_000_000
_CONNECT_SECONDS = 5
# The parameters that a call can do without, and how servers refuse each.
_REFUSALS = {
    "temperature": re.compile(r"(?i)temperature|can handle the requested parameters"),
    "provider": re.compile(r"""['"`]provider['"`]|: provider\b"""),
    "max_tokens": re.compile(r"max_completion_tokens"),
    "json_schema": re.compile(r"response_format type is unavailable|not support response format"),
}


class Server:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.http = _client(provider)
        # Whether it takes OpenRouter's routing rules, as a relay to it does.
        self.routes = provider.is_openrouter
        self.not_listed = ""
        self._refused: set[str] = set()

    def close(self) -> None:
        self.http.close()

    def read_listing(self) -> None:
        """Learn the model's rates and parameters from the free model list, if the server has one."""
        provider = self.provider
        try:
            _, body = self._exchange("GET", "/models", None, 2 * _CONNECT_SECONDS, _LONGEST_LISTING)
        except httpx.HTTPError:
            return
        models = {str(entry.get("id")): entry for entry in json_objects(body.get("data"))}
        # Gemini lists its models under a prefix that requests leave out.
        entry = models.get(provider.model) or models.get(f"models/{provider.model}", {})
        if models and not entry:
            self.not_listed = (
                f"{provider.model} is not listed by {provider.host}; it may be retired or misspelt. "
                "Name another in MEMWEB_LLM_MODEL."
            )
        parameters = entry.get("supported_parameters")
        if isinstance(parameters, list) and "temperature" not in parameters:
            self._refused.add("temperature")
        self.routes |= any(listed_rates(json_object(each.get("pricing"))) for each in models.values())
        self.provider = replace(
            provider,
            rates=provider.rates or listed_rates(json_object(entry.get("pricing"))),
            key=provider.key or (provider.relay_key if self.routes else ""),
        )

    def ask(self, prompt: Prompt, cap_price: bool) -> Reply:
        request = self._request(prompt, cap_price)
        try:
            response, body = self._exchange(
                "POST", "/chat/completions", request, self.provider.timeout, _LONGEST_REPLY
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            through = " through the proxy" if isinstance(error, httpx.ProxyError) else ""
            failure = f"Cannot connect to {self.provider.host}{through}: {self._told(error)}"
            return Reply(failure=failure, next=Next.RETRY, bill=FREE)
        except httpx.TimeoutException:
            return Reply(failure=f"The call timed out after {self.provider.timeout:g} s.")
        except httpx.HTTPError as error:
            return Reply(failure=f"The connection failed: {self._told(error)}", next=Next.RETRY)
        reply = replies.read_reply(response, body)
        if not reply.failure.startswith("HTTP"):
            return self._unless_cut(prompt, reply)
        reply.failure = self._told(reply.failure)
        if prompt.is_quoted_in(reply.failure):
            # Failures are kept in the run's notes, which outlive `erase`.
            reply.failure = reply.failure.partition(":")[0] + ", with a message that quotes the request."
        elif response.status_code in (400, 404, 422) and self._drop_refused(request, reply.failure):
            return self.ask(prompt, cap_price)
        elif reply.next is Next.RETRY:
            # A rate limit can name a model that works but is listed under another name.
            return reply
        elif self.not_listed and (response.status_code == 404 or self.provider.model in reply.failure):
            reply.failure, reply.next = f"{self.not_listed} ({reply.failure})", Next.HALT
        elif response.status_code == 401 and not self.provider.key:
            reply.failure += " (No key was sent: set MEMWEB_LLM_API_KEY.)"
        return reply

    def _unless_cut(self, prompt: Prompt, reply: Reply) -> Reply:
        read = reply.bill.input_tokens
        # A router refuses what does not fit, so there a round count is chance.
        if replies.has_too_few_tokens(prompt, read) or (
            not self.routes and replies.ends_with_the_context(read)
        ):
            return Reply(failure=replies.CUT_PROMPT, bill=reply.bill)
        return reply

    def _drop_refused(self, request: dict[str, Any], failure: str) -> bool:
        sent = {*request, request["response_format"]["type"]}
        named = {name for name, refusal in _REFUSALS.items() if name in sent and refusal.search(failure)}
        if self.provider.is_openrouter:
            # These rules keep memories from providers that collect data.
            named.discard("provider")
        self._refused.update(named)
        return bool(named)

    def _request(self, prompt: Prompt, cap_price: bool) -> dict[str, Any]:
        provider = self.provider
        # Not every provider behind OpenRouter accepts maxItems.
        schema = prompt.schema if self.routes else prompt.bounded_schema
        length = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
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
            length: provider.most_output_tokens,
        }
        if "json_schema" in self._refused:
            # The instructions give the shape too, and every answer is checked against it.
            request["response_format"] = {"type": "json_object"}
        if "temperature" not in self._refused:
            request["temperature"] = 0
        if self.routes and "provider" not in self._refused:
            request["provider"] = {"require_parameters": True, "data_collection": "deny"}
            if cap_price and provider.rates:
                request["provider"]["max_price"] = {
                    "prompt": float(provider.rates.input * MILLION),
                    "completion": float(provider.rates.output * MILLION),
                }
        return request

    def _exchange(
        self, method: str, path: str, request: object, seconds: float, most_bytes: int
    ) -> tuple[httpx.Response, dict[str, Any]]:
        """Bounded in total, because a server may keep a connection alive with white space for ever."""
        deadline, body, key = time.monotonic() + seconds, bytearray(), self.provider.key
        with self.http.stream(
            method,
            self.provider.base_url + path,
            json=request,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(seconds, connect=_CONNECT_SECONDS),
        ) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
                if len(body) > most_bytes:
                    return response, {}
        try:
            document = orjson.loads(body)
        except orjson.JSONDecodeError:
            return response, {}
        # Google wraps its errors in a list.
        return response, json_object(document[0] if isinstance(document, list) and document else document)

    def _told(self, said: object) -> str:
        """Words from outside, fit to show. Some servers repeat the key that they refuse."""
        key = self.provider.key
        return one_line(str(said).replace(key, "[key]") if len(key) > 3 else str(said))


def _client(provider: Provider) -> httpx.Client:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=provider.concurrency)
    if provider.is_on_this_machine:
        # Given a transport, httpx uses no proxy.
        return httpx.Client(transport=httpx.HTTPTransport(limits=limits))
    try:
        return httpx.Client(limits=limits)
    except (ValueError, httpx.InvalidURL):
        # The library's message would repeat the address, which may hold a password.
        raise UsageError(
            "A proxy setting cannot be used. HTTP_PROXY, HTTPS_PROXY and ALL_PROXY take an http, https, "
            "socks5 or socks5h address, and NO_PROXY a list of hosts."
        ) from None
