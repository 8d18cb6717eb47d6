"""The provider that the settings describe."""

from decimal import Decimal

from django.conf import settings

from memories.errors import UsageError
from reconcile.paid.provider import MILLION, Provider, Rates, choose_provider, dollars

NO_PROVIDER = "Nothing was checked: set OPENROUTER_API_KEY, or MEMWEB_LLM_BASE_URL for another server."


def configured_provider() -> Provider | None:
    return choose_provider(
        settings.MEMWEB_LLM_BASE_URL,
        settings.OPENROUTER_API_KEY,
        settings.MEMWEB_LLM_API_KEY,
        model=settings.MEMWEB_LLM_MODEL,
        rates=configured_rates(),
        concurrency=int(_number("MEMWEB_LLM_CONCURRENCY", 1, 256)),
        timeout=float(_number("MEMWEB_LLM_TIMEOUT", 1, 3600)),
        most_output_tokens=int(_number("MEMWEB_LLM_MAX_TOKENS", 16, 200_000)),
    )


def configured_rates() -> Rates | None:
    names = ("MEMWEB_LLM_PRICE_IN", "MEMWEB_LLM_PRICE_OUT")
    if not any(getattr(settings, name) for name in names):
        return None
    per_input, per_output = (_number(name, 0, 100_000) / MILLION for name in names)
    return Rates(per_input, per_output)


def _number(name: str, least: int, most: int) -> Decimal:
    text = getattr(settings, name)
    number = dollars(text)
    if number is None or not least <= number <= most:
        raise UsageError(f"{name} must be a number from {least} to {most:,}, not {text[:40]!r}.")
    return number
