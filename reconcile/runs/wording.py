"""What a run did, as sentences for people."""

from collections.abc import Mapping, Sequence

from memories.rules.text import counted
from reconcile.models import Run
from reconcile.runs import after_undo
from reconcile.runs.caps import capped
from reconcile.runs.reports import RunView

# For each counter: what was done, what a preview would do, and to one or several of what.
DEEDS = {
    "retired": ("retired", "retire", "memory", "memories"),
    "folded": ("folded", "fold", "name", "names"),
    "questions": ("asked", "ask", "question", "questions"),
    "conflicts_raised": ("raised", "raise", "conflict", "conflicts"),
    "possible": ("flagged", "flag", "possible contradiction", "possible contradictions"),
    "decided": ("had the model settle", "have the model settle", "item", "items"),
    "alarms": ("reported", "report", "alarm", "alarms"),
}
UNFINISHED: dict[str, str] = {
    Run.Status.QUEUED: "It has not started.",
    Run.Status.RUNNING: "It is still under way.",
    Run.Status.ERROR: "It failed before it had checked everything.",
    Run.Status.ABORTED: "It was stopped before it had checked everything.",
}


def _listed(parts: Sequence[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def deeds(run: Run | RunView) -> str:
    """Such as "would retire 2 memories and ask 1 question". Empty if there are none."""
    is_preview = run.mode == Run.Mode.DRY_RUN
    parts = [
        f"{would if is_preview else did} {counted(count, one, many)}"
        for name, (did, would, one, many) in DEEDS.items()
        if (count := getattr(run, name))
    ]
    return f"would {_listed(parts)}" if parts and is_preview else _listed(parts)


def held_back(counts: Mapping[str, int]) -> str:
    """Such as "6 retirements and 1 question". Empty if there are none."""
    return _listed([capped(name, count) for name, count in counts.items() if count])


def outcome(run: Run) -> str:
    done, held = deeds(run), held_back(run.held_back)
    sentences = [f"{done[0].upper()}{done[1:]}."] if done else []
    if held:
        sentences.append(f"Held back {held}.")
    if run.status in UNFINISHED:
        sentences.append(UNFINISHED[run.status])
    elif not run.passes:
        sentences.append("Every pass was off, so nothing was checked.")
    elif run.notes.keys() - {after_undo.TOPIC}:
        sentences.append("Not everything could be checked.")
    sentences += run.notes.get(after_undo.TOPIC, [])
    return " ".join(sentences) or "Found nothing new."
