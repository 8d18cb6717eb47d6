from reconcile.models.inbox import Item, Side
from reconcile.models.runs import Finding, Preferences, Run

__all__ = ["Finding", "Item", "Preferences", "Run", "Side"]
