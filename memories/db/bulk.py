"""Writing many rows in one statement."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any

import orjson
from django.db import connection, models
from psycopg.types.json import set_json_dumps

from memories.db.sql import array, copying, fetch, to_json

ANALYZE_AFTER = 1000
SENT_AS = {"vector": "bytea", "tsvector": "text"}

# Undo entries hold ids and dates, which the standard encoder refuses.
set_json_dumps(orjson.dumps)


def refresh_statistics(new_rows: int, *tables: str) -> None:
    """After a large write, the planner cannot wait for autovacuum to learn that the tables have grown."""
    if new_rows >= ANALYZE_AFTER:
        fetch(f"SET LOCAL default_statistics_target = 10; ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


def copy_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A vector is given in PostgreSQL's binary format, and a tsvector as text.

    PostgreSQL stores the first rows while the rest are being made, so making them must run no query.
    """
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    names = ", ".join(map(connection.ops.quote_name, columns))
    types = [_column_types(model)[column] for column in columns]
    form = "TEXT" if "tsvector" in types else "BINARY"
    with copying(f"COPY {model._meta.db_table} ({names}) FROM STDIN (FORMAT {form})") as copy:
        copy.set_types([SENT_AS.get(kind, kind) for kind in types])
        for row in chain([first], rows):
            copy.write_row(row)


@cache
def _column_types(model: type[models.Model]) -> dict[str, str]:
    return {field.attname: str(field.cast_db_type(connection)) for field in model._meta.concrete_fields}


def insert(rows: Sequence[models.Model]) -> None:
    """Insert instances of one model."""
    if not rows:
        return
    columns = _given_columns(rows[0])
    copy_rows(type(rows[0]), columns, map(attrgetter(*columns), rows))
    for row in rows:
        row._state.adding = False


def insert_like(pattern: models.Model, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows that differ from `pattern` only in `columns`."""
    same = {column: getattr(pattern, column) for column in _given_columns(pattern) if column not in columns}
    copy_rows(type(pattern), [*columns, *same], ((*row, *same.values()) for row in rows))


def _given_columns(row: models.Model) -> list[str]:
    return [field.attname for field in row._meta.concrete_fields if field is not row._meta.auto_field]


def update(model: type[models.Model], states: Sequence[dict[str, Any]]) -> None:
    """Set columns by id. Every state has the same keys."""
    if states:
        table, key = model._meta.db_table, _column_types(model)["id"]
        columns = ", ".join(f'"{column}"' for column in states[0] if column != "id")
        # A lookup by key and not a join, for which the planner can choose a quadratic loop.
        fetch(
            f"UPDATE {table} old SET ({columns}) = "
            f"(SELECT {columns} FROM jsonb_populate_record(NULL::{table}, %s::jsonb -> old.id::text)) "
            f"WHERE old.id = ANY(%s::{key}[])",
            [to_json({str(state["id"]): state for state in states}), array(state["id"] for state in states)],
        )
