"""A hard limit on spending: the most that a call can cost is set aside before it starts."""

from decimal import Decimal

from reconcile.paid.provider import Rates

# The chat template and the provider's own wrapping of the schema.
_HIDDEN_TOKENS = 200
# Room for a router's fee on top of the upstream price.
_FEE_MARGIN = Decimal("1.1")


def most_cost(rates: Rates, prompt_bytes: int, most_output_tokens: int) -> Decimal:
    """An upper bound, since no token is shorter than a byte."""
    tokens = prompt_bytes + _HIDDEN_TOKENS
    return rates.price(tokens, most_output_tokens, cache_writes=tokens) * _FEE_MARGIN


class Budget:
    """Only the thread that starts the calls touches this."""

    def __init__(self, limit: Decimal | None) -> None:
        self.limit = limit
        self.billed = Decimal(0)
        # The reservations of calls that are under way, or that ended without a bill.
        self.unconfirmed = Decimal(0)

    def reserve(self, most: Decimal) -> bool:
        if self.limit is not None and self.billed + self.unconfirmed + most > self.limit:
            return False
        self.unconfirmed += most
        return True

    def settle(self, reserved: Decimal, billed: Decimal) -> None:
        self.unconfirmed -= reserved
        self.billed += billed
