"""The server that answers paid questions, and what it charges."""

from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from memories.errors import UsageError

OPENROUTER_URL = "https://openrouter.ai/api/v1"
MILLION = 1_000_000
# OpenAI caches a prompt unasked, and bills this share of the input rate on top for storing it.
CACHE_WRITE_SURCHARGE = Decimal("0.25")


@dataclass(frozen=True)
class Rates:
    """Dollars per token, and per call."""

    input: Decimal
    output: Decimal
    call: Decimal = Decimal(0)
    tiers: tuple[tuple[int, "Rates"], ...] = ()
    """Rates for a whole call, each with the prompt length from which it applies."""

    def price(self, input_tokens: int, output_tokens: int, calls: int = 1, cache_writes: int = 0) -> Decimal:
        reached = [rates for least, rates in self.tiers if input_tokens >= least * calls]
        rates = _dearest([self, *reached])
        weighted_input = input_tokens + cache_writes * CACHE_WRITE_SURCHARGE
        return rates.input * weighted_input + rates.output * output_tokens + rates.call * calls


def _dearest(rates: list[Rates]) -> Rates:
    return Rates(
        max(each.input for each in rates),
        max(each.output for each in rates),
        max(each.call for each in rates),
    )


@dataclass(frozen=True)
class Provider:
    base_url: str
    model: str
    key: str = field(default="", repr=False)
    rates: Rates | None = None
    # OpenRouter's key, for a server on this machine that turns out to be a relay to it.
    relay_key: str = field(default="", repr=False)
    concurrency: int = 16
    timeout: float = 120
    most_output_tokens: int = 1024

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def is_openrouter(self) -> bool:
        return f".{self.host}".endswith(".openrouter.ai") and urlsplit(self.base_url).scheme == "https"

    @property
    def is_on_this_machine(self) -> bool:
        try:
            address = ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return address.is_loopback or address.is_unspecified


def choose_provider(base_url: str, openrouter_key: str, own_key: str, **options: Any) -> Provider | None:
    """The provider that the settings describe, or None if they name neither a key nor a server."""
    if not base_url and not openrouter_key:
        return None
    base_url = (base_url or OPENROUTER_URL).rstrip("/")
    try:
        address = urlsplit(base_url)
        is_web = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise UsageError(
            "MEMWEB_LLM_BASE_URL must be an http or https address, such as http://localhost:8080/v1."
        )
    provider = Provider(base_url, key=_checked(own_key), **options)
    if provider.is_openrouter and not own_key:
        return replace(provider, key=_checked(openrouter_key))
    if provider.is_on_this_machine and not own_key:
        return replace(provider, relay_key=_checked(openrouter_key))
    return provider


def _checked(key: str) -> str:
    if not (key.isascii() and key.strip().isprintable()):
        raise UsageError("The API key holds a character that no key has. Paste it again.")
    return key.strip()


def json_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def json_objects(value: object) -> list[dict[str, Any]]:
    return [json_object(each) for each in value] if isinstance(value, list) else []


def dollars(value: object) -> Decimal | None:
    """An amount from a provider's JSON. Routers list their price as -1, which means unknown."""
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        return None
    return amount if amount.is_finite() and 0 <= amount < MILLION else None


def listed_rates(pricing: dict[str, Any]) -> Rates | None:
    """Where rates change with the hour, the dearest, since a run can cross into that hour."""
    base = _flat_rates(pricing)
    if base is None:
        return None
    any_length, tiers = [base], []
    for override in json_objects(pricing.get("overrides")):
        rates = _flat_rates(pricing | override) or base
        least = override.get("min_prompt_tokens")
        if isinstance(least, int | float) and least > 0:
            tiers.append((int(least), rates))
        else:
            any_length.append(rates)
    return replace(_dearest(any_length), tiers=tuple(tiers))


def _flat_rates(pricing: dict[str, Any]) -> Rates | None:
    prompt, completion = dollars(pricing.get("prompt")), dollars(pricing.get("completion"))
    if prompt is None or completion is None:
        return None
    reasoning = dollars(pricing.get("internal_reasoning")) or Decimal(0)
    return Rates(prompt, max(completion, reasoning), dollars(pricing.get("request")) or Decimal(0))
