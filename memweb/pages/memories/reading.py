"""One memory's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from memories.models import Memory
from memories.read import browsing, entities
from memories.read.history import versions_of
from memweb.pages import drawings, rendering
from memweb.pages.inbox import cards
from memweb.pages.memories.changing import editable
from reconcile.inbox import queues
from reconcile.models import Item
from reconcile.service import restoring
from reconcile.service.happenings import touched, tracing

VERSIONS_SHOWN = 100
ITEMS_SHOWN = 20
REPEATS_SHOWN = 10


def _retirement(memory: Memory) -> dict[str, Any]:
    """The change or run that retired it, the item whose answer that was, and what Restore would take back."""
    entry = tracing.retiring_entry(memory)
    change = entry.change if entry else tracing.writing_change(memory)
    if entry and restoring.takes_back(memory):
        others = [each for each in touched.touched_in_step(entry.step, ITEMS_SHOWN) if each.subject != memory]
        item = next((each.subject for each in others if isinstance(each.subject, Item)), None)
        return {"change": change, "taken_back": others, "item": item, "can_restore": True}
    return {"change": change, "can_restore": restoring.stands_alone(memory)}


@require_safe
def detail(request: HttpRequest, ref: str) -> HttpResponse:
    memory = browsing.find_memory(ref)
    versions = versions_of(memory)
    first = max(min(versions.index(memory) - VERSIONS_SHOWN // 2, len(versions) - VERSIONS_SHOWN), 0)
    shown = versions[first : first + VERSIONS_SHOWN]
    disputes = cards.rows(queues.items_about(memory.id, ITEMS_SHOWN))
    context = {
        "memory": memory,
        "editable": editable(memory),
        "latest": versions[-1],
        "version_count": len(versions),
        "timeline": drawings.timeline(shown[::-1], timezone.now()),
        "entities": entities.entities_named_in(memory.id),
        "open_disputes": [row for row in disputes if row.item.is_pending],
        "past_disputes": [row for row in disputes if not row.item.is_pending],
        "secrets": sorted({secret.kind for secret in memory.secrets}),
        "repeats": memory.assertions.filter(in_force=True).order_by("-asserted_at")[:REPEATS_SHOWN],
        "retirement": None if memory.is_active else _retirement(memory),
    }
    return rendering.page(request, "memories/detail.html", context)
