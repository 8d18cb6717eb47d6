"""Reading and writing many rows in one statement, and the locks that order writers."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar
from uuid import UUID

import orjson
from django.db import connection, models, transaction
from django.db.models.base import ModelState
from psycopg import Copy

from memories import write_behind

Row = TypeVar("Row", bound=models.Model)

# Workspaces share this many locks, since PostgreSQL's lock table is small and an import can have thousands.
WORKSPACE_LOCKS = 128
ANALYZE_AFTER = 1000
ENCODED_TYPES = ("jsonb", "tsvector", "vector")


class Lock(IntEnum):
    """The first key of each kind of advisory lock."""

    MIGRATION = 0x6D770000
    WORKSPACE = 0x6D770001
    VECTOR_SERIAL = 0x6D770002
    RUN = 0x6D770003
    LIVE_RUN = 0x6D770004
    RUN_QUEUE = 0x6D770010
    COMPARING = 0x6D770020
    JUDGING = 0x6D770021
    WORKER = 0x6D770011


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class AnyOf(models.Lookup):
    """`field__any=values`: like `__in`, with the values sent as one array, however many they are."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        kind = self.lhs.output_field.cast_db_type(connection)
        return f"{column} = ANY(%s::{kind}[])", [*params, array(self.rhs)]


def fetch(sql: str, params: Any = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def fetching_binary(sql: str, params: Any) -> Iterator[Copy]:
    """For megabytes of result, which `fetch` would get as text."""
    with (
        connection.wrap_database_errors,
        connection.cursor() as cursor,
        cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT BINARY)", params) as copy,
    ):
        yield copy


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the store as it stood at one instant, and holds up no writer."""
    with transaction.atomic(durable=True):
        fetch("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def array(values: Iterable[Any]) -> str | list[Any]:
    """A parameter for an array of ids, digests or names. psycopg's own takes longer than most queries."""
    values = list(values)
    kinds = set(map(type, values))
    # JSON and PostgreSQL quote printable text alike.
    if kinds <= {UUID} or kinds == {int} or (kinds == {str} and "".join(values).isprintable()):
        return "{" + to_json(values)[1:-1] + "}"
    if kinds == {bytes}:
        return r"{\\x" + r",\\x".join(map(bytes.hex, values)) + "}"
    return values


def refresh_statistics(new_rows: int, *tables: str) -> None:
    """After a large write, the planner cannot wait for autovacuum to learn that the tables have grown."""
    if new_rows >= ANALYZE_AFTER:
        write_behind.maintain(
            f"SET LOCAL default_statistics_target = 10; ANALYZE (SKIP_LOCKED) {', '.join(tables)}"
        )


def copy_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values for columns of ENCODED_TYPES are given as bytes, in PostgreSQL's binary format."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    if ready := list(rows):
        statement = f"COPY {model._meta.db_table} ({names}) FROM STDIN (FORMAT BINARY)"
        write_behind.copy(statement, [_column_types(model)[column] for column in columns], ready)


@cache
def _column_types(model: type[models.Model]) -> dict[str, str]:
    types = {field.attname: str(field.cast_db_type(connection)) for field in model._meta.concrete_fields}
    return {column: "bytea" if kind in ENCODED_TYPES else kind for column, kind in types.items()}


def encoded_jsonb(value: object) -> bytes:
    return b"\1" + orjson.dumps(value)


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = model._meta.concrete_fields
    computed = {
        field.attname: field.default for field in fields if field.has_default() and callable(field.default)
    }
    return {field.attname: field.get_default() for field in fields if field.attname not in computed}, computed


def unsaved(model: type[Row], /, **columns: Any) -> Row:
    """What `model(**columns)` gives, at a fifth of its cost, which in a bulk write is the largest of all."""
    constant, computed = _defaults(model)
    row = model.__new__(model)
    row.__dict__ = state = constant | columns
    state["_state"] = ModelState()
    for name, default in computed.items():
        if name not in columns:
            state[name] = default()
    return row


def insert(rows: Sequence[models.Model]) -> None:
    """Insert instances of one model. It may have no JSON column."""
    if not rows:
        return
    meta = rows[0]._meta
    columns = [field.attname for field in meta.concrete_fields if field is not meta.auto_field]
    copy_rows(type(rows[0]), columns, map(attrgetter(*columns), rows))
    for row in rows:
        row._state.adding = False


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


@contextmanager
def by_index() -> Iterator[None]:
    """For a recursive query, in which a scan of the table would be repeated at every step."""
    with transaction.atomic(savepoint=False):
        fetch("SET LOCAL enable_seqscan = off")
        yield
        fetch("SET LOCAL enable_seqscan = DEFAULT")


def held_keys(lock: Lock) -> list[int]:
    """The second key of each lock of this kind, once for every session that holds it."""
    rows = fetch(
        "SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = %s "
        "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
        [int(lock)],
    )
    return [key for (key,) in rows]


def lock_workspaces(workspaces: Iterable[str]) -> None:
    """Wait for other writers, until this transaction ends. Locks are taken in one order, so none deadlock."""
    keys = sorted({zlib.crc32(workspace.encode()) % WORKSPACE_LOCKS for workspace in workspaces})
    fetch("SELECT pg_advisory_xact_lock(%s, key) FROM unnest(%s::int[]) key", [int(Lock.WORKSPACE), keys])
