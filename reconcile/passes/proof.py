"""When a run may fold one memory into another without asking."""

from memories.models import Memory
from reconcile.detection.rules.same_text import proves_same


def are_proved_same(a: Memory, b: Memory) -> bool:
    are_alike = a.is_fact and a.type == b.type and a.context == b.context
    return are_alike and proves_same(a.body, b.body, a.context)
