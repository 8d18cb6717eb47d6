"""The `invariants` pass: what can be proved wrong from the tables alone."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Max

from memories.db.sql import array, fetch
from memories.models import NOT_FACTS, Memory
from memories.read import slots
from memories.rules.frames import frame_of
from memories.rules.times import windows
from memories.rules.vocabulary import Status
from reconcile.detection.rules.single_values import is_single_valued
from reconcile.inbox import filing
from reconcile.models import Finding, Item, Run
from reconcile.runs.run_context import RunContext
from reconcile.runs.screening import Refusals

Kind, Category = Finding.Kind, Finding.Category
NEVER = datetime.min.replace(tzinfo=UTC)


def run(context: RunContext) -> None:
    context.count_scanned(Memory.objects.active().count())
    checks = [_still_active, _duplicates, _unrecorded_clashes, _alarms]
    for done, check in enumerate(checks):
        context.progress(done, len(checks))
        context.propose(list(check(context)))
    context.progress(len(checks), len(checks))


def _finding(kind: str, category: str, memories: list[Memory], reason: str) -> Finding:
    subjects = [memory.id for memory in memories]
    return Finding(
        kind=kind, category=category, workspace=memories[0].workspace, subjects=subjects, reason=reason
    )


def _still_active(context: RunContext) -> Iterator[Finding]:
    losers = Memory.objects.active().filter(superseded_by__isnull=False).select_related("superseded_by")
    if not losers:
        return
    refusals = Refusals()
    for loser in losers:
        assert loser.superseded_by
        pair = [loser, loser.superseded_by]
        repair = _finding(Kind.RETIRE, Category.STILL_ACTIVE, pair, "It was superseded but is still active.")
        if refusals.cover(repair):
            yield _finding(
                Kind.CONFLICT, Category.TWO_VALUES, pair[::-1], "One history has two current values."
            )
        else:
            yield repair


def _duplicates(context: RunContext) -> Iterator[Finding]:
    # Grouped before the join, which leaves little to join.
    keys = fetch(
        """
        SELECT text_key FROM memories_lookup l
        WHERE text_key IN (SELECT text_key FROM memories_lookup GROUP BY 1 HAVING count(*) > 1)
            AND (SELECT status = 'active' AND type <> ALL(%s) FROM memories_memory WHERE id = l.memory_id)
        GROUP BY text_key HAVING count(*) > 1
        """,
        [list(NOT_FACTS)],
    )
    active = [
        m for m in slots.active_with_text([key for (key,) in keys]) if m.is_fact and m.id not in context.gone
    ]
    for copies in slots.by_text(active).values():
        keepers = windows.Keepers()
        for copy in copies:
            # The same words about another period are another fact.
            if keeper := keepers.standing_for(copy, context.run.started_at):
                yield _finding(
                    Kind.RETIRE, Category.DUPLICATE, [copy, keeper], "An older memory has the same text."
                )
            else:
                keepers.add(copy)


def _unrecorded_clashes(context: RunContext) -> Iterator[Finding]:
    # Most slots with several memories have an item with just those sides, which a sum of their ids' hashes shows.
    doubtful = fetch(
        """
        SELECT slot FROM (
            SELECT slot, sum(uuid_hash(memory_id)) FROM memories_lookup WHERE slot IS NOT NULL
            GROUP BY slot HAVING count(*) > 1
            EXCEPT
            SELECT item.slot, sides.sum FROM reconcile_item item JOIN (
                SELECT item_id, sum(uuid_hash(memory_id)) FROM reconcile_side GROUP BY item_id
            ) sides ON sides.item_id = item.id WHERE item.status <> 'withdrawn'
        ) unmatched
        """
    )
    crowded = fetch(
        """
        WITH member AS (
            SELECT l.slot, m.id, m.claim FROM memories_lookup l JOIN memories_memory m ON m.id = l.memory_id
            WHERE m.status = 'active' AND l.slot = ANY(%s::bytea[])
        ), covered AS (
            SELECT member.slot, count(*) AS size FROM member
            JOIN reconcile_side side ON side.memory_id = member.id
            JOIN reconcile_item item ON item.id = side.item_id AND item.status <> 'withdrawn' AND item.model <> %s
            GROUP BY member.slot, item.id
        )
        SELECT slot, array_agg(claim) FROM member GROUP BY slot
        HAVING count(*) > 1 AND (slot, count(*)) NOT IN (SELECT slot, size FROM covered)
        """,
        [array(slot for (slot,) in doubtful), Item.EARLIER_FOLD],
    )
    suspects = [slot for slot, claims in crowded if sum(map(_is_single_valued, claims)) > 1]
    for clash in filing.unsettled_clashes(slots.active_in(suspects, excluding=context.gone)):
        newest_first = sorted(clash.memories, key=lambda memory: memory.arrival, reverse=True)
        yield _finding(Kind.CONFLICT, Category.TWO_VALUES, newest_first, filing.SLOT_REASON)


def _is_single_valued(claim: str) -> bool:
    frame = frame_of(claim)
    return frame is not None and is_single_valued(frame)


def _alarms(context: RunContext) -> Iterator[Finding]:
    """No run repairs these, so those past the cap only get their turn if the longest unseen go first."""
    alarms = [*_retired_without_cause(), *_broken_entities()]
    shown = Finding.objects.filter(kind=Kind.ALARM, surfaced=True, run__mode=Run.Mode.APPLY)
    last_shown = dict(shown.values_list("subjects__0").annotate(Max("created_at"))) if alarms else {}
    yield from sorted(alarms, key=lambda alarm: last_shown.get(alarm.subjects[0], NEVER))


def _retired_without_cause() -> Iterator[Finding]:
    for memory in Memory.objects.filter(status=Status.ARCHIVED, cause="").order_by("id"):
        yield _finding(Kind.ALARM, Category.NO_CAUSE, [memory], "It is retired, but no cause is on record.")


def _broken_entities() -> Iterator[Finding]:
    broken = fetch(
        """
        SELECT alias.id, alias.workspace, 'It is folded into an alias, or across workspaces.'
        FROM memories_entity alias JOIN memories_entity root ON root.id = alias.merged_into_id
        WHERE root.merged_into_id IS NOT NULL OR root.workspace <> alias.workspace
        UNION
        SELECT link.entity_id, coalesce(e.workspace, m.workspace, ''),
            'A link to it joins a missing record, or two workspaces.'
        FROM memories_mention link
        LEFT JOIN memories_entity e ON e.id = link.entity_id LEFT JOIN memories_memory m ON m.id = link.memory_id
        WHERE e.id IS NULL OR m.id IS NULL OR e.workspace <> m.workspace
        ORDER BY 1
        """
    )
    for entity, workspace, reason in broken:
        yield Finding(
            kind=Kind.ALARM,
            category=Category.BROKEN_ENTITY,
            workspace=workspace,
            subjects=[entity],
            reason=reason,
        )
