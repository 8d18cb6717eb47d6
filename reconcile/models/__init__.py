from reconcile.models.inbox import Item, Side
from reconcile.models.runs import Finding, Preferences, Run
from reconcile.models.schedule import Schedule

__all__ = ["Finding", "Item", "Preferences", "Run", "Schedule", "Side"]
