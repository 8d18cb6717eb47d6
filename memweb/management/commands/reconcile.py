from argparse import ArgumentParser, Namespace

from memories.errors import UsageError
from memories.rules.text import counted
from memweb.cli import inbox_text, run_text, text
from memweb.cli.command import MemwebCommand, Subcommands, add_limit, add_workspace
from memweb.cli.output import Result
from reconcile.catalogue import PASS_NAMES
from reconcile.inbox import listing
from reconcile.inbox.answers import Action, Answer
from reconcile.runs import reports
from reconcile.service import answering, undoing
from reconcile.service.runs import reviewing, running
from reconcile.service.runs.run_settings import change_settings, current_settings

MODES = {"apply": "run", "dry_run": "preview"}


class Command(MemwebCommand):
    help = "Review the store: repair what is provably wrong, and ask about the rest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="Report the findings and change nothing.")
        parser.add_argument("--all", action="store_true", help="Lift the caps and back-off for this run.")
        parser.add_argument(
            "--pass",
            dest="passes",
            action="append",
            choices=PASS_NAMES,
            metavar="NAME",
            help="Only this pass.",
        )
        parser.add_argument("--budget", type=float, metavar="USD", help="A hard limit on the paid passes.")
        verbs = Subcommands(parser)
        add_limit(verbs.add("runs", "List runs, newest first."), 20)
        for verb, summary in {
            "show": "Show a run's report.",
            "stop": "Stop a live run; what it checked stays checked.",
            "redo": "Make the repairs of an undone run again.",
        }.items():
            verbs.add(verb, summary).add_argument("id", metavar="RUN", help="The id of the run.")
        undo = verbs.add("undo", "Take back a run.")
        undo.add_argument("id", metavar="RUN", help="The id of the run.")
        undo.add_argument(
            "--with-later", action="store_true", help="Also undo the later changes that are in its way."
        )
        for verb, summary in {
            "approve": "Agree with a finding, and carry it out if it was held back, previewed or undone.",
            "reject": "Take a finding back, and never propose it again.",
        }.items():
            verbs.add(verb, summary).add_argument("id", help="The id of the finding.")
        settings = verbs.add("settings", "Show or change the passes, budget and schedule.")
        settings.add_argument("changes", nargs="*", metavar="KEY=VALUE", help="Such as `llm_recheck=on`.")
        possible = verbs.add("possible", "List possible contradictions, most confident first.")
        add_workspace(possible)
        add_limit(possible, 50)
        for verb, summary in {
            "yes": "Turn a possible contradiction into a conflict.",
            "no": "Dismiss a possible contradiction for good.",
        }.items():
            verbs.add(verb, summary).add_argument("id", help="The id of the possible contradiction.")

    def run(self, options: Namespace) -> Result:
        if options.verb is None:
            run = running.plan_run(
                preview=options.dry_run,
                passes=options.passes,
                budget_usd=options.budget,
                uncapped=options.all,
            )
            return run_text.execute_and_report(run)
        if options.dry_run or options.all or options.passes or options.budget is not None:
            raise UsageError(f"--dry-run, --all, --pass and --budget do not go with `{options.verb}`.")
        verbs = {
            "runs": self._runs,
            "show": self._show,
            "stop": self._stop,
            "undo": self._undo,
            "redo": self._redo,
            "approve": self._review,
            "reject": self._review,
            "settings": self._settings,
            "possible": self._possible,
            "yes": self._answer,
            "no": self._answer,
        }
        return verbs[options.verb](options)

    def _runs(self, options: Namespace) -> Result:
        runs = reports.list_runs(options.limit)
        lines = (
            f"{run.id}  {text.when(run.started_at)}  {run.trigger} {MODES[run.mode]}, "
            f"{run.undo_state or run.status}: {run_text.counts(run)}"
            for run in runs
        )
        more = text.cut_short(runs, options.limit)
        return Result("reconcile.runs", {"runs": runs}, lambda: text.or_else(lines, "No runs yet.", more))

    def _show(self, options: Namespace) -> Result:
        result = run_text.report_result(reports.find_run(options.id))
        result.failed = False
        return result

    def _stop(self, options: Namespace) -> Result:
        stopped = running.stop_run(options.id)
        line = "It will stop before its next call or batch." if stopped else "It had already ended."
        return Result("reconcile.stopped", {"stopped": stopped}, lambda: [line])

    def _undo(self, options: Namespace) -> Result:
        report = undoing.undo_run(options.id, with_later=options.with_later)
        return Result("change.undone", report, lambda: text.undo_lines(report))

    def _redo(self, options: Namespace) -> Result:
        done = reviewing.redo(options.id)
        stale = f"; {done.no_longer_apply:,} no longer applied" if done.no_longer_apply else ""
        lines = [
            f"Made {counted(done.redone, 'repair')} again{stale}.",
            text.undo_hint(done.decision_id),
        ]
        return Result("reconcile.redone", done, lambda: lines)

    def _review(self, options: Namespace) -> Result:
        done = (reviewing.approve if options.verb == "approve" else reviewing.reject)(options.id)
        line = "Rejected, and taken back." if done.taken_back else f"{done.decision.capitalize()}."
        return Result("finding.reviewed", done, lambda: [line])

    def _settings(self, options: Namespace) -> Result:
        changes = {}
        for change in options.changes:
            key, equals, value = change.partition("=")
            if not equals:
                raise UsageError(f"{change!r} is not of the form KEY=VALUE.")
            key = "budget_usd" if key == "budget" else key.replace("-", "_")
            changes[key] = None if value.lower() in ("", "none", "null") else value
        now = change_settings(changes) if changes else current_settings()
        words = {"True": "on", "False": "off", "None": "none"}
        lines = [f"{key}={words.get(str(value), value)}" for key, value in now.items()]
        return Result("reconcile.settings", now, lambda: lines)

    def _possible(self, options: Namespace) -> Result:
        found = listing.possible(options.workspace, options.limit)
        lines = (line for each in found for line in inbox_text.possible_lines(each))
        closing = text.cut_short(found, options.limit), "To answer: memweb reconcile yes|no ID"
        empty = "No possible contradictions are waiting. `memweb reconcile` looks for them."
        return Result("reconcile.possible", {"possible": found}, lambda: text.or_else(lines, empty, *closing))

    def _answer(self, options: Namespace) -> Result:
        action = Action.CONFIRM if options.verb == "yes" else Action.DISMISS
        return inbox_text.decided(answering.answer_item(options.id, Answer(action)))
