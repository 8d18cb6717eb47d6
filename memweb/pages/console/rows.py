"""Runs and changes, put into the same few words."""

from collections.abc import Sequence
from typing import Any

from memories.models import Change
from memories.rules.vocabulary import PERSON
from memweb.pages.filters import actor, words
from memweb.pages.inbox.cards import OUTCOMES
from reconcile.models import Run
from reconcile.runs import wording
from reconcile.service.happenings import touched
from reconcile.service.runs import queueing

STATUS_NAMES = {"success": "Finished", "error": "Failed", "aborted": "Stopped"}
STARTED_BY = {"idle": "by the schedule, when idle", "startup": "at start-up"}
COUNT_NAMES = {"deduped": "already stored", "consolidated": "replaced within the batch"}
WORKSPACES_NAMED = 3


def _outcome(change: Change) -> str:
    counts = {name: count for name, count in change.summary.items() if name != "total" and count}
    if len(counts) == 1 and (name := next(iter(counts))) in OUTCOMES and counts[name] == 1:
        return OUTCOMES[name]
    labels = COUNT_NAMES | OUTCOMES
    return ", ".join(f"{count:,} {words(labels.get(name, name)).lower()}" for name, count in counts.items())


def _undo_status(change: Change | None) -> dict[str, str]:
    if change is None or change.undo_state is None:
        return {}
    return {"status": change.undo_state.capitalize(), "tone": "warn" if change.skips else ""}


def summary(happening: Run | Change, its_change: Change | None = None) -> dict[str, Any]:
    """The same columns for a run and for any other change."""
    if isinstance(happening, Change):
        return {
            "id": happening.id,
            "name": happening.kind.capitalize(),
            "by": happening.actor and f"by {actor(happening.actor)}",
            "workspaces": ", ".join(happening.workspaces[:WORKSPACES_NAMED]),
            "status": "Applied",
            "at": happening.created_at,
            "took": happening.finished_at and happening.finished_at - happening.created_at,
            "result": _outcome(happening),
        } | _undo_status(happening)
    run = happening
    return {
        "id": run.id,
        "run": run,
        "name": "Preview" if run.is_preview else "Run",
        "by": STARTED_BY.get(run.trigger) or f"by {actor(run.actor or PERSON)}",
        "status": "Undone" if run.reverted_at else STATUS_NAMES.get(run.status, run.status.capitalize()),
        "tone": "" if run.reverted_at else run.status,
        "at": run.started_at,
        "took": run.finished_at and run.finished_at - run.started_at,
        "result": wording.outcome(run),
    } | _undo_status(its_change)


def live_runs() -> list[Run]:
    return [run for mode in Run.Mode.values if (run := queueing.live_run(mode))]


def rows(happenings: Sequence[Run | Change]) -> list[dict[str, Any]]:
    """With a text by which each change can be known."""
    samples = touched.samples([each for each in happenings if isinstance(each, Change)])
    runs = [each.id for each in happenings if isinstance(each, Run)]
    changes = Change.objects.exclude(skips=[]).in_bulk(runs)
    return [summary(each, changes.get(each.id)) | {"sample": samples.get(each.id)} for each in happenings]
