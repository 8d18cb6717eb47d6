from reconcile.models.detection import Comparison, Pair
from reconcile.models.inbox import Item, Side
from reconcile.models.names import NameBlocks, NamePair
from reconcile.models.paid import Doubt, Recheck
from reconcile.models.runs import Finding, Preferences, Run
from reconcile.models.schedule import Schedule

__all__ = [
    "Comparison",
    "Doubt",
    "Finding",
    "Item",
    "NameBlocks",
    "NamePair",
    "Pair",
    "Preferences",
    "Recheck",
    "Run",
    "Schedule",
    "Side",
]
