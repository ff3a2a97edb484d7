"""Opens a database, and brings its schema up to date."""

from importlib.resources import files
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, func, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage


def open_database(location: str) -> Engine:
    """`location` is an SQLAlchemy URL, or the path of a SQLite file, which is made if missing."""
    try:
        engine = create_engine(
            location if "://" in location else URL.create("sqlite", database=location)
        )
    except (ArgumentError, ValueError) as error:
        raise DatabaseError("the database URL is not one that SQLAlchemy knows") from error
    except ImportError as error:
        raise DatabaseError(f"this database needs the Python package {error.name}") from error
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    config = Config()
    config.set_main_option("script_location", str(files("docanalysis.db")).replace("%", "%%"))
    # A URL's query may hold a password too.
    name = engine.url.set(query={}).render_as_string(hide_password=True)
    try:
        with engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise DatabaseError(f"{name}: {str(error.orig).splitlines()[0]}") from error
    except CommandError as error:
        raise DatabaseError(f"{name}: made by a newer docanalysis or another program") from error
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    # With write-ahead logging, trainers read while a synthesiser writes.
    for pragma in ("busy_timeout = 120000", "foreign_keys = ON", "journal_mode = WAL"):
        connection.execute(f"PRAGMA {pragma}")


def ensure_dataset(session: Session, name: str, *, synthetic: bool) -> Dataset:
    dataset = session.scalar(select(Dataset).filter_by(name=name))
    if dataset is None:
        session.add(dataset := Dataset(name=name, synthetic=synthetic))
        session.commit()
    if dataset.synthetic != synthetic:
        origin = "synthesised" if dataset.synthetic else "imported"
        raise DatabaseError(f"the data set {name} holds {origin} data: choose another name")
    return dataset


def dataset_sizes(engine: Engine) -> list[tuple[str, str, int, int]]:
    """The name, split, pages and lines of each part of each data set."""
    with engine.connect() as connection:
        pages, lines = (
            {
                (name, split): count
                for name, split, count in connection.execute(
                    select(Dataset.name, table.split, func.count())
                    .join_from(table, Dataset)
                    .group_by(Dataset.name, table.split)
                )
            }
            for table in (LabelledPage, LabelledLine)
        )
    return [(*key, pages.get(key, 0), lines.get(key, 0)) for key in sorted(pages | lines)]
