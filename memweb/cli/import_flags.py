"""What `import`, `sync` and `audit` share: how files are chosen, and how what was left out is shown."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import get_args

from memories.importers.dates import DateOrder
from memories.importers.formats import FORMATS
from memories.results import BadRecord

SHOWN = 20


def add_choice(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="Leave out these files or folders, written as in a .gitignore. May be repeated.",
    )
    parser.add_argument("--format", choices=FORMATS, help="Needed only if it is not recognised.")
    parser.add_argument(
        "--date-order", choices=get_args(DateOrder), help="How to read a date such as 01/02/2024."
    )


def listed(heading: str, entries: Sequence[str | BadRecord]) -> Iterator[str]:
    if entries:
        yield f"{heading}:"
        yield from (f"  {entry}" for entry in entries[:SHOWN])
        if len(entries) > SHOWN:
            yield f"  … and {len(entries) - SHOWN:,} more; --json lists them all."
        yield ""
