"""Connections, and the session through which every statement is bound to one namespace."""

import re
import select
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from importlib.resources import files
from typing import Any
from weakref import WeakValueDictionary

import psycopg
import sqlalchemy
from pgvector.psycopg import register_vector
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from rotmem.config import NAMESPACE_PATTERN
from rotmem.errors import BadInput, DatabaseDown
from rotmem.store.migrate import migrate, prepare

Row = dict[str, Any]

TRUSTED_SECONDS = 1
CONNECTION_DEFAULTS = {"connect_timeout": 3, "tcp_user_timeout": 30_000, "client_encoding": "utf8"}
# Every statement has an index made for it. Plans are kept, and one made while a table was small
# would otherwise go on scanning or sorting it. Planning a walk takes longer than the walk.
SESSION_SETTINGS = """
    SET jit = off; SET enable_seqscan = off; SET enable_sort = off; SET timezone = 'UTC';
    SET hnsw.iterative_scan = strict_order; SET plan_cache_mode = force_generic_plan
"""
VERSIONS = """SELECT current_setting('server_version') AS postgres, extversion AS pgvector
    FROM pg_extension WHERE extname = 'vector'"""


@cache
def statement(name: str) -> str:
    """Without comments or indentation: psycopg parses one of over 4,096 characters at every run."""
    text = files("rotmem.store").joinpath("sql", f"{name}.sql").read_text("utf-8")
    return " ".join(re.sub("--.*", "", text).split())


def columns_of(kind: Any) -> str:
    return ", ".join(field.name for field in fields(kind))


class Session:
    """`{ns}` in a statement is the namespace. It is a literal so that partial indexes apply."""

    def __init__(self, connection: psycopg.Connection[Any], namespace: str) -> None:
        if not re.fullmatch(NAMESPACE_PATTERN, namespace):
            raise BadInput("A namespace is up to 64 letters, digits, '.', '_' and '-': rename it.")
        self.connection, self.namespace = connection, namespace

    def run(self, sql: str, **values: Any) -> psycopg.Cursor[Row]:
        cursor = self.connection.cursor(row_factory=dict_row)
        return cursor.execute(sql.replace("{ns}", f"'{self.namespace}'"), values or None)

    def all(self, sql: str, **values: Any) -> list[Row]:
        return self.run(sql, **values).fetchall()

    def rows[T](self, kind: type[T], sql: str, **values: Any) -> list[T]:
        return [kind(**row) for row in self.all(sql, **values)]

    def one(self, sql: str, **values: Any) -> Row | None:
        return self.run(sql, **values).fetchone()

    def column(self, sql: str, **values: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.all(sql, **values)]

    def value(self, sql: str, **values: Any) -> Any:
        return next(iter(self.column(sql, **values)), None)

    def copy(self, table: str, types: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
        sql = f"COPY {table} (namespace, {', '.join(types)}) FROM STDIN (FORMAT BINARY)"
        with self.connection.cursor().copy(sql) as copy:
            copy.set_types(["text", *types.values()])
            for row in rows:
                copy.write_row((self.namespace, *row))

    def lock(self) -> None:
        """Until the transaction ends, nobody else changes this namespace's graph."""
        self.run("SELECT pg_advisory_xact_lock(hashtextextended('rotmem/graph/' || {ns}, 0))")


class Database:
    def __init__(self, url: str) -> None:
        self._options = connection_options(url)
        self._writers: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_use_lifo=True,
            pool_size=12,
            max_overflow=12,
            pool_reset_on_return=None,  # every transaction is a block that ends it
        )
        sqlalchemy.event.listen(self._engine, "checkout", _require_life)

    def migrate(self, allow_old_pgvector: bool = False) -> None:
        with self._alone() as connection:
            migrate(connection, allow_old_pgvector)
            connection.commit()

    def rehearse(self, allow_old_pgvector: bool) -> Row:
        """Fails where a start would, and changes nothing. Gives the versions and the embedder."""
        with self._alone() as connection:
            prepare(connection, allow_old_pgvector)
            found = dict(connection.exec_driver_sql(VERSIONS).mappings().one())
            if connection.exec_driver_sql("SELECT to_regclass('embedder')").scalar():
                found["embedder"] = connection.exec_driver_sql("SELECT name FROM embedder").scalar()
            return found

    @contextmanager
    def _alone(self) -> Iterator[sqlalchemy.Connection]:
        engine = sqlalchemy.create_engine(
            "postgresql+psycopg://", connect_args=self._options, poolclass=sqlalchemy.NullPool
        )
        try:
            with engine.connect() as connection:
                yield connection
        except sqlalchemy.exc.DBAPIError as error:
            raise outage(error) from error

    @contextmanager
    def read(self, namespace: str = "default") -> Iterator[Session]:
        """Each statement stands alone."""
        try:
            pooled = self._engine.raw_connection()
            try:
                connection: Any = pooled.driver_connection
                yield Session(connection, namespace)
            finally:
                if connection.closed:
                    pooled.invalidate()
                pooled.close()
        except psycopg.errors.ProgramLimitExceeded:  # the item's fault: waiting would not mend it
            raise
        except (
            psycopg.OperationalError,
            sqlalchemy.exc.OperationalError,
            sqlalchemy.exc.TimeoutError,
        ) as error:
            raise outage(error) from error

    @contextmanager
    def write(self, namespace: str = "default") -> Iterator[Session]:
        with self.read(namespace) as session, session.connection.transaction():
            yield session

    @contextmanager
    def change(self, namespace: str) -> Iterator[Session]:
        """A write to traces, steps, edges or verdicts: one at a time in a namespace."""
        # This process's writers wait here, where they hold no connection.
        turn = self._writers.setdefault(namespace, threading.Lock())
        with turn, self.write(namespace) as session:
            session.lock()
            yield session

    @contextmanager
    def snapshot(self, namespace: str) -> Iterator[Session]:
        with self.write(namespace) as session:
            session.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield session

    @contextmanager
    def turn(self, job: str) -> Iterator[bool]:
        """Whether this caller alone, of all daemons, now runs `job`. Dying gives the turn up."""
        key = f"rotmem/job/{job}"
        with self.read() as session:
            ours = session.value("SELECT pg_try_advisory_lock(hashtextextended(%(k)s, 0))", k=key)
            try:
                yield ours
            finally:
                if ours and not session.connection.closed:
                    session.run("SELECT pg_advisory_unlock(hashtextextended(%(k)s, 0))", k=key)

    def versions(self) -> Row:
        with self.read() as session:
            return session.all(VERSIONS)[0]

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**self._options, autocommit=True)
        register_vector(connection)
        connection.execute(SESSION_SETTINGS)
        return connection


def _require_life(connection: psycopg.Connection[Any], record: Any, _: object) -> None:
    """One that was lately used needs no ping: it has something to read only if it was closed."""
    watch, now = select.poll(), time.monotonic()
    watch.register(connection.fileno(), select.POLLIN)
    used, record.info["used"] = record.info.get("used", now), now
    try:
        if watch.poll(0) or now - used > TRUSTED_SECONDS:
            connection.execute("SELECT", prepare=False)
    except psycopg.Error as error:
        raise sqlalchemy.exc.InvalidatePoolError from error


def connection_options(url: str) -> Row:
    try:
        given = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        raise BadInput(
            "Bad setting database.url: write it as postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    return {**CONNECTION_DEFAULTS, **given}


def outage(error: Exception) -> DatabaseDown:
    cause = getattr(error, "orig", error)
    if isinstance(cause, psycopg.errors.DiskFull):
        return DatabaseDown("The database's disk is full: free some space, then try again.")
    reason = str(cause).partition("\n")[0]
    return DatabaseDown(f"Postgres is not serving ({reason}): check it and database.url.")
