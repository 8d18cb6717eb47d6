"""What a reply says about its own cost. Servers agree on the request, but not on this."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reconcile.paid.provider import Rates, dollars, json_object

_TICKS_PER_DOLLAR = 10**10


@dataclass(frozen=True)
class Bill:
    cost: Decimal | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    reasons_apart: bool = False
    """Reasoning is counted outside the completion, so the limit on a reply's length may not bound it."""
    cache_writes: int = 0

    def usd(self, rates: Rates | None) -> Decimal | None:
        """None when the bill is unknown, which does not mean free."""
        # Gateways report a cost of 0 for a model whose price they do not know.
        if not self.cost and rates and self.output_tokens:
            return rates.price(self.input_tokens, self.output_tokens, cache_writes=self.cache_writes)
        return self.cost


FREE = Bill(cost=Decimal(0))


def read_bill(usage: dict[str, Any], headers: Mapping[str, str]) -> Bill:
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    completion = _count(usage, "completion_tokens", "output_tokens")
    details = json_object(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    reasoning = _count(usage | details, "reasoning_tokens")
    # Only a total can show that the reasoning is already part of the completion.
    total = _count(usage, "total_tokens") or prompt + completion + reasoning
    output = max(completion, total - prompt) if reasoning <= total - prompt else completion + reasoning
    cache_writes = _count(json_object(usage.get("prompt_tokens_details")), "cache_write_tokens")
    return Bill(
        _cost(usage, headers), prompt, output, reasons_apart=output > completion, cache_writes=cache_writes
    )


def _cost(usage: dict[str, Any], headers: Mapping[str, str]) -> Decimal | None:
    ticks = _count(usage, "cost_in_usd_ticks")
    stated = (
        usage.get("cost"),  # OpenRouter
        json_object(usage.get("cost")).get("total_cost"),  # Perplexity
        Decimal(ticks) / _TICKS_PER_DOLLAR if ticks else None,  # xAI
        usage.get("estimated_cost"),  # DeepInfra
        headers.get("x-litellm-response-cost"),
    )
    cost = max((amount for amount in map(dollars, stated) if amount is not None), default=None)
    if not usage.get("is_byok"):
        return cost
    upstream = dollars(json_object(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def _count(usage: dict[str, Any], *names: str) -> int:
    counts = [usage.get(name) for name in names]
    return max(
        (int(each) for each in counts if isinstance(each, int | float) and 0 <= each < 10**15), default=0
    )
