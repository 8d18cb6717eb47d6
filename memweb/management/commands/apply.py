import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

from memories import limits
from memories.errors import InvalidInput, TooLarge, UsageError
from memories.inputs.fields import validated
from memories.inputs.ops import OpDefaults, read_lines
from memories.results import FrameConflict, NearDuplicate, OpResult, PossibleContradiction
from memories.rules.context import in_context
from memories.rules.encodings import READ_AS_WINDOWS, WINDOWS, encoding_of
from memories.rules.text import counted
from memweb.cli import text
from memweb.cli.command import MemwebCommand
from memweb.cli.output import Result, progress_bars
from reconcile.service.writing import LAST_WINS, BatchReport, WriteOptions, apply

RESULTS_SHOWN = 40
# UTF-16 takes two bytes for a character.
MOST_BYTES = 2 * limits.BATCH_CHARS


class Command(MemwebCommand):
    help = "Write memories: one JSON op per line, as one transaction."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="?", metavar="FILE", help="The ops; `-` or none means stdin.")
        parser.add_argument("--file", help="The same as FILE.")
        for flag, summary in {
            "--continue-on-error": "Write the good ops even if others fail.",
            "--detect-conflicts": "Report ops that give a slot another value.",
            "--detect-near-duplicates": "Report ops that nearly repeat a memory or an earlier op.",
            "--detect-contradictions": "Report ops that may contradict one of their 5 nearest.",
        }.items():
            parser.add_argument(flag, action="store_true", help=summary)
        parser.add_argument("--consolidate", choices=[LAST_WINS], help="Keep one active value in each slot.")
        for name in OpDefaults.model_fields:
            parser.add_argument(f"--{name.replace('_', '-')}", help=f"The `{name}` of ops that give none.")

    def run(self, options: Namespace) -> Result:
        if options.file and options.source:
            raise UsageError("Give the file once, either as FILE or with --file.")
        defaults = validated(OpDefaults, {name: getattr(options, name) for name in OpDefaults.model_fields})
        flags = WriteOptions(**{field.name: getattr(options, field.name) for field in fields(WriteOptions)})
        with _opened(options.file or options.source) as stream, progress_bars() as progress:
            report = apply(read_lines(stream), flags, defaults, progress=progress)
        if stream.encoding == WINDOWS:
            report.notes.append(f"The batch {READ_AS_WINDOWS}.")
        return Result("batch.applied", report, lambda: _lines(report), failed=report.summary.failed > 0)


def _opened(name: str | None) -> io.TextIOWrapper:
    if name is None and sys.stdin.isatty():
        raise UsageError(
            "There are no ops to read.", ["""Try: echo '{"body": "The kiln is hot."}' | memweb apply"""]
        )
    try:
        with sys.stdin.buffer if name in (None, "-") else Path(str(name)).open("rb") as raw:
            data = raw.read(MOST_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise TooLarge(f"The batch is over the limit of {limits.BATCH_CHARS:,} characters.")
    # A stray byte becomes a lone surrogate, which validation then reports with its line and field.
    return io.TextIOWrapper(io.BytesIO(data), encoding=encoding_of(data), errors="surrogateescape")


def _remarks(result: OpResult) -> Iterator[str]:
    def other(side: FrameConflict | NearDuplicate | PossibleContradiction) -> str:
        return (
            f"{side.path or f'op {side.batch_index}'}: {in_context(side.context, text.one_line(side.claim))}"
        )

    yield from map(text.about_secret, result.secrets)
    if result.added:
        yield f"adds its {', '.join(result.added)}"
    if result.conflict_id:
        yield f"is in the open conflict {result.conflict_id}"
    if result.superseded_path:
        yield f"supersedes {result.superseded_path}"
    if clash := result.conflict:
        yield f"{'agrees' if clash.same_value else 'clashes'} with {other(clash)}"
    for near in result.near_duplicates or ():
        differs = f", differs in {', '.join(near.diverges)}" if near.diverges else ""
        yield f"is near ({near.similarity:.2f}{differs}) {other(near)}"
    for found in result.possible_contradictions or ():
        yield f"may contradict ({found.confidence:.2f}) {other(found)}"


def _lines(report: BatchReport) -> Iterator[str]:
    is_short = len(report.results) <= RESULTS_SHOWN
    notable = [r for r in report.results if r.error or (r.ok and (is_short or any(_remarks(r))))]
    for result in sorted(notable, key=lambda result: result.ok)[:RESULTS_SHOWN]:
        if result.error:
            yield f"failed   {result.error}"
        elif result.consolidated_into is not None:
            yield f"op {result.index} is consolidated into {result.path}"
        else:
            yield f"{'deduped' if result.deduped else 'written'}  {result.path}"
        yield from (f"    {remark}" for remark in _remarks(result))
    if len(notable) > RESULTS_SHOWN:
        yield f"… and {len(notable) - RESULTS_SHOWN:,} more with something to report; --json lists them all."
    yield from text.notes(report.notes)
    counts = asdict(report.summary)
    yield f"{counted(counts.pop('total'), 'op')}: {text.tally(counts) or 'nothing to do'}."
    yield text.undo_hint(report.batch_id) if report.batch_id else "Nothing was written."
