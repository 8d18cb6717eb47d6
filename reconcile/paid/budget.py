"""A hard limit on spending: the most that a call can cost is set aside before it starts."""

from decimal import Decimal

from reconcile.paid.provider import Rates

# The chat template and the provider's own wrapping of the schema.
_HIDDEN_TOKENS = 200
# Room for a router's fee on top of the upstream price.
_FEE_MARGIN = Decimal("1.1")


def most_cost(rates: Rates, prompt_bytes: int, most_output_tokens: int) -> Decimal:
    """An upper bound, since no token is shorter than a byte."""
    return rates.price(prompt_bytes + _HIDDEN_TOKENS, most_output_tokens) * _FEE_MARGIN


class Budget:
    """Only the thread that starts the calls touches this."""

    def __init__(self, limit: Decimal | None) -> None:
        self.limit = limit
        self.used = Decimal(0)
        self.reserved = Decimal(0)
        self.highest_bill = Decimal(0)

    def reserve(self, most: Decimal) -> Decimal | None:
        """The amount set aside, or None if it does not fit."""
        # A provider that has billed above its own rates is expected to do so again.
        amount = max(most, self.highest_bill)
        if self.limit is not None and self.used + self.reserved + amount > self.limit:
            return None
        self.reserved += amount
        return amount

    def settle(self, reserved: Decimal, billed: Decimal | None) -> None:
        """An unknown bill keeps its whole reservation."""
        self.reserved -= reserved
        self.used += reserved if billed is None else billed
        self.highest_bill = max(self.highest_bill, billed or Decimal(0))
