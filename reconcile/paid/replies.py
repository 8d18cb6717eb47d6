"""What a server's reply means: an answer, or a failure and what to do next."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

import httpx

from reconcile.paid.bills import FREE, Bill, read_bill
from reconcile.paid.prompts import Prompt
from reconcile.paid.provider import json_object, json_objects

CUT_PROMPT = (
    "The server read only part of a long prompt, so its answer was not used. Give the model a context of "
    "32,768 tokens or more (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
)
# Below this, a low count comes from a cache and not from a full context.
_SMALLEST_CONTEXT = 1024
# Ollama cuts a prompt to its context, or to half of that and two tokens.
_CONTEXT_ENDS = {2**power + offset for power in range(11, 18) for offset in (-1, 0, 2)}
# Tokenizers give each of these at least one token.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W_]{1,20}")
# OpenRouter's 403 for what one prompt says, as opposed to what the account may do.
_BLOCKED_PROMPT = re.compile(r"(?i)moderation|flagged|prompt injection")
# Gemini and xAI refuse a key with 400.
_WRONG_KEY = re.compile(r"(?i)pass a valid API key|incorrect API key")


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
    bill: Bill = field(default_factory=Bill)


def read_reply(response: httpx.Response, body: dict[str, Any]) -> Reply:
    """A failure holds the server's words as they came."""
    reply = Reply(bill=read_bill(json_object(body.get("usage")), response.headers))
    choices = body.get("choices")
    choice = json_object(choices[0]) if isinstance(choices, list) and choices else {}
    content = _text(json_object(choice.get("message")).get("content"))
    error = body.get("error") or choice.get("error")
    if error or not response.is_success:
        _read_error(reply, response, error or body)
    elif choice.get("finish_reason") == "length":
        reply.failure = "The reply was cut off at its length limit (MEMWEB_LLM_MAX_TOKENS)."
    elif choice.get("finish_reason") in ("error", "content_filter", "model_length"):
        reply.failure = f"The reply ended early: {choice['finish_reason']}."
    elif not content.strip():
        reply.failure = "The reply was empty." if choice else "The reply was not a chat completion."
    else:
        reply.content = content
    return reply


def _text(content: object) -> str:
    """Mistral's reasoning models reply in parts, with their thinking in a part of its own."""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text", "")) for part in json_objects(content) if part.get("type") == "text")


def _read_error(reply: Reply, response: httpx.Response, error: object) -> None:
    details = json_object(error)
    code = details.get("code")
    status = code if response.is_success and isinstance(code, int) else response.status_code
    message = str(details.get("message") or error or response.reason_phrase)
    reply.failure = f"HTTP {status}: {message}"
    reply.retry_after = _wait_asked_for(response.headers, details)
    # A timeout or a failure upstream can come after the model has done billable work.
    did_no_work = not response.is_success and status != 408 and (status < 500 or status == 503)
    # Groq answers 400 once the model has written a reply that does not fit the schema.
    if did_no_work and code != "json_validate_failed" and reply.bill == Bill():
        reply.bill = FREE
    metadata = json_object(details.get("metadata"))
    flagged = "reasons" in metadata or "patterns" in metadata or _BLOCKED_PROMPT.search(message)
    # OpenAI reports an empty account with 429, which no wait cures.
    if "insufficient_quota" in (code, details.get("type")) or (status == 400 and _WRONG_KEY.search(message)):
        reply.next = Next.HALT
    elif status in (408, 429) or status >= 500 or (status == 402 and reply.retry_after is not None):
        reply.next = Next.RETRY
    elif status in (401, 402, 404) or (status == 403 and not flagged) or response.is_redirect:
        reply.next = Next.HALT


def has_too_few_tokens(prompt: Prompt, tokens_read: int) -> bool:
    return _SMALLEST_CONTEXT <= tokens_read < len(_WORD.findall(prompt.instructions + prompt.data))


def ends_with_the_context(tokens_read: int) -> bool:
    return tokens_read in _CONTEXT_ENDS


def _wait_asked_for(headers: httpx.Headers, error: dict[str, Any]) -> float | None:
    if milliseconds := _seconds_until(headers.get("retry-after-ms")):
        return milliseconds / 1000
    # Google gives the wait in the body, as in "3.9s".
    delays = (each["retryDelay"] for each in json_objects(error.get("details")) if "retryDelay" in each)
    return _seconds_until(headers.get("Retry-After") or str(next(delays, "")).removesuffix("s"))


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
