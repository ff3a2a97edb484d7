"""Opens a database, and brings its schema up to date."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import URL, Engine, ExceptionContext, create_engine, event, func, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store.tables import SAMPLE_TABLES, Dataset

DEFAULT_NAME = "docanalysis.sqlite"
#: Any number that other programs on the server are unlikely to lock.
_MIGRATION_KEY = 0x646F63616E00


def open_database(location: str, *, create: bool = True) -> Engine:
    """`location` is an SQLAlchemy URL, the path of a SQLite file, or a folder that has one.

    Whatever the database refuses, now or later, is raised as `DatabaseError`.
    """
    if "://" not in location and Path(location).is_dir():
        location = str(Path(location, DEFAULT_NAME))
    if not (create or "://" in location or Path(location).exists()):
        raise DatabaseError(f"{location}: no such database; `batch` or `dataset` makes one")
    location = re.sub("^postgres(ql)?://", "postgresql+psycopg://", location)
    try:
        engine = create_engine(
            location if "://" in location else URL.create("sqlite", database=location)
        )
    except (ArgumentError, ValueError) as error:
        raise DatabaseError("the database URL is not one that SQLAlchemy knows") from error
    except ImportError as error:
        raise DatabaseError(f"this database needs the Python package {error.name}") from error
    # Without the query, which may hold a password too.
    name = engine.url.set(query={}).render_as_string(hide_password=True)

    @event.listens_for(engine, "handle_error")
    def explain(context: ExceptionContext) -> None:
        if isinstance(context.sqlalchemy_exception, DBAPIError):
            raise DatabaseError(f"{name}: {str(context.original_exception).splitlines()[0]}")

    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    try:
        _migrate(engine)
    except CommandError as error:
        raise DatabaseError(f"{name}: made by a newer docanalysis or another program") from error
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in ("busy_timeout = 120000", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _migrate(engine: Engine) -> None:
    """In one transaction, and one process at a time."""
    config = Config()
    config.set_main_option("script_location", str(files("docanalysis.db")).replace("%", "%%"))
    history = ScriptDirectory.from_config(config)
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision == history.get_current_head():
            return
        # An unknown one is refused before anything is written.
        history.get_revisions(revision or "base")
        if engine.dialect.name == "sqlite":
            # With write-ahead logging, readers go on while a batch or a synthesiser writes.
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_KEY)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        connection.commit()


def ensure_dataset(session: Session, name: str, *, synthetic: bool) -> Dataset:
    dataset = session.scalar(select(Dataset).filter_by(name=name))
    if dataset is None:
        session.add(dataset := Dataset(name=name, synthetic=synthetic))
        session.commit()
    if dataset.synthetic != synthetic:
        origin = "synthesised" if dataset.synthetic else "imported"
        raise DatabaseError(f"the data set {name} holds {origin} data: choose another name")
    return dataset


def dataset_sizes(engine: Engine) -> list[tuple[str, str, *tuple[int, ...]]]:
    """The name, split, pages, lines, formulas and diagrams of each part of each data set."""
    with engine.connect() as connection:
        tallies = [
            {
                (name, split): count
                for name, split, count in connection.execute(
                    select(Dataset.name, table.split, func.count())
                    .join_from(table, Dataset)
                    .group_by(Dataset.name, table.split)
                )
            }
            for table in SAMPLE_TABLES
        ]
    parts = sorted({key for tally in tallies for key in tally})
    return [(name, split, *[t.get((name, split), 0) for t in tallies]) for name, split in parts]
