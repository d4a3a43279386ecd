"""Brings the schema up to date, once, however many daemons start together."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from rotmem.errors import RotmemError

MIN_PGVECTOR = (0, 8, 4)  # earlier 0.8 releases can corrupt an HNSW index in vacuum
OLD_PGVECTOR = (0, 8, 0)  # the first with iterative scans


def migrate(connection: Connection, allow_old_pgvector: bool) -> None:
    command.upgrade(prepare(connection, allow_old_pgvector), "head")


def prepare(connection: Connection, allow_old_pgvector: bool) -> Config:
    """Raises all that would keep this database from being used."""
    config = Config()
    config.set_main_option("script_location", str(_folder()).replace("%", "%%"))
    config.attributes["connection"] = connection
    connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtextextended('rotmem', 0))")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise RotmemError(
            f"The database has format {current}, which is newer than this rotmem or belongs to "
            "another program. It was left untouched: upgrade rotmem, or change database.url."
        )
    version = connection.exec_driver_sql(
        "SELECT coalesce(installed_version, default_version) "
        "FROM pg_available_extensions WHERE name = 'vector'"
    ).scalar()
    least = OLD_PGVECTOR if allow_old_pgvector else MIN_PGVECTOR
    if version is None or tuple(map(int, version.split("."))) < least:
        raise RotmemError(
            f"The database has pgvector {version or 'missing'}: install 0.8.4 or later, "
            "and run ALTER EXTENSION vector UPDATE if an older one is in use. "
            "database.allow_old_pgvector accepts 0.8.0 on, whose vacuum can corrupt an index."
        )
    try:
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except ProgrammingError:
        raise RotmemError(
            "This role may not create the extension vector: as an administrator, "
            "run CREATE EXTENSION vector in that database."
        ) from None
    visible, writable = connection.exec_driver_sql(
        "SELECT to_regtype('halfvec'), has_schema_privilege(current_schema(), 'CREATE')"
    ).one()
    if not visible:
        raise RotmemError(
            "The extension vector is in a schema that this role does not search or may not use: "
            "add it with ALTER ROLE ... SET search_path, and GRANT USAGE on it."
        )
    if not writable and current != ScriptDirectory.from_config(config).get_current_head():
        raise RotmemError("This role may not create tables: make it the owner of the database.")
    return config


def _folder() -> Path:
    """Inside the package in a wheel; at the top of a checkout."""
    here = Path(__file__).parent
    return here / "migrations" if (here / "migrations").exists() else here.parents[1] / "alembic"
