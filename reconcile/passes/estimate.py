"""What the paid passes would cost to clear what is waiting. It asks no model."""

import math
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count, F, Func, IntegerField, Sum

from memories.models import Memory
from reconcile.models import Item
from reconcile.paid.beliefs import BELIEFS_PER_RUN, NEIGHBOURS, due_beliefs
from reconcile.paid.configured import configured_provider, configured_rates
from reconcile.paid.prompts import BYTES_PER_TOKEN, Note, recheck_prompt
from reconcile.paid.provider import Rates
from reconcile.paid.settling import Case, waiting_items
from reconcile.passes import llm_conflicts, llm_entities
from reconcile.runs.run_context import RunContext

ITEMS_SAMPLED = 10
# About half of a belief's neighbours have it among their own, and those pairs are judged once for both.
NEW_PAIR_SHARE = 0.75
_BYTES_AROUND_A_TEXT = 8


class Work(NamedTuple):
    waiting: int
    calls: int
    input_tokens: int
    output_tokens: int

    def priced(self, rates: Rates | None) -> dict[str, Any]:
        usd = rates.price(self.input_tokens, self.output_tokens, self.calls) if rates else None
        return self._asdict() | {"usd": None if usd is None else round(float(usd), 6)}


def estimate(context: RunContext) -> dict[str, Any]:
    """Totals, and the same for each pass. `usd` is null if the rates are unknown."""
    passes = {
        "llm_entities": _settling(Item.Kind.ENTITY, llm_entities.case_of),
        "llm_conflicts": _settling(Item.Kind.CONFLICT, llm_conflicts.case_of),
        "llm_recheck": _rechecking(),
    }
    total = Work(*map(sum, zip(*passes.values(), strict=True)))
    rates = context.caller.server.provider.rates if context.caller else _rates(context, total.calls > 0)
    return total.priced(rates) | {
        "model": settings.MEMWEB_LLM_MODEL,
        "recheck_runs": math.ceil(passes["llm_recheck"].waiting / BELIEFS_PER_RUN),
        "passes": [{"name": name} | work.priced(rates) for name, work in passes.items()],
    }


def _rates(context: RunContext, ask_server: bool) -> Rates | None:
    provider = configured_provider()
    if provider is None or provider.rates or not ask_server:
        return configured_rates()
    from reconcile.paid.wire import Server

    with closing(Server(provider)) as server:
        server.read_listing()
        if server.not_listed and server.routes:
            context.note(server.not_listed)
        return server.provider.rates


def _settling(kind: str, case_of: Callable[[Item], Case | None]) -> Work:
    items = waiting_items(kind)
    count = items.count()
    prompts = [case.prompt for item in items[:ITEMS_SAMPLED] if (case := case_of(item))] if count else []
    if not prompts:
        return Work(count, 0, 0, 0)
    input_tokens = count * sum(prompt.usual_input_tokens for prompt in prompts) // len(prompts)
    return Work(count, count, input_tokens, count * prompts[0].usual_output_tokens)


def _rechecking() -> Work:
    """From counts and lengths alone, since finding every belief's neighbours would take as long as a scan."""

    def total(function: str, column: str) -> Sum:
        return Sum(Func(F(column), function=function, output_field=IntegerField()), default=0)

    due = due_beliefs().order_by().values_list("workspace")
    tallies = due.annotate(
        Count("id"), size=total("octet_length", "body"), paid=total("cardinality", "recheck__judged")
    )
    # Where many are due, the neighbours and not the workspace's size limit the pairs.
    few = [workspace for workspace, count, *_ in tallies if count <= 2 * NEIGHBOURS]
    comparable = Memory.objects.comparable().filter(workspace__in=few)
    sizes = dict(comparable.values_list("workspace").annotate(Count("id")))
    waiting = calls = text_bytes = 0
    for workspace, count, size, paid in tallies:
        others = max(count, sizes.get(workspace, 0)) - 1
        possible = count * others - count * (count - 1) // 2
        pairs = max(0, min(possible, round(count * NEIGHBOURS * NEW_PAIR_SHARE)) - paid)
        waiting += count
        calls += min(count, pairs)
        text_bytes += (min(count, pairs) + pairs) * (size // count + _BYTES_AROUND_A_TEXT)
    empty = recheck_prompt(Note(""), [])
    input_tokens = calls * empty.usual_input_tokens + text_bytes // BYTES_PER_TOKEN
    return Work(waiting, calls, input_tokens, calls * empty.usual_output_tokens)
