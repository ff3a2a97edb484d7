"""One SQL table for each module of a hierarchy.

A class module's table has a row for each instance, with its class and a foreign key to its owner.
An attribute module's has the instance's key and the raw values, which are binned when counted.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import (
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
    func,
    inspect,
    select,
)

from docanalysis.bayes.hierarchy import UNKNOWN, Evidence, Hierarchy

#: The columns of a class module's table. No attribute can have these names.
OWNER, CLASS = "owner_id", "class_index"


class ModuleTables:
    """`source` is a key that rows without an owner refer to: what they were derived from."""

    def __init__(self, hierarchy: Hierarchy, source: Column[Any] | None = None) -> None:
        self.hierarchy = hierarchy
        self._metadata, self._prefix = MetaData(), f"bayes_{hierarchy.name}__"
        self._stamp = Table(f"{self._prefix}_stamp", self._metadata, Column("stamp", String))
        self._sources = Table(
            f"{self._prefix}_sources",
            self._metadata,
            Column("id", Integer, primary_key=True, autoincrement=False),
            Column("stamp", String),
        )
        self._tables: dict[str, Table] = {}
        for level in hierarchy.levels:
            owner = self[level.owner].c.id if level.owner else source
            own = self._declare(
                level.name,
                Column("id", Integer, primary_key=True, autoincrement=False),
                Column(OWNER, Integer, *([] if owner is None else [ForeignKey(owner)]), index=True),
                Column(CLASS, Integer),
            )
            for module, attributes in level.modules.items():
                self._declare(
                    f"{level.name}.{module}",
                    Column("id", ForeignKey(own.c.id), primary_key=True),
                    *(Column(name, Double, nullable=False) for name in attributes),
                )

    def __getitem__(self, module: str) -> Table:
        return self._tables[module]

    def _declare(self, module: str, *columns: Column[Any]) -> Table:
        name = self._prefix + module.replace(".", "__")
        self._tables[module] = Table(name, self._metadata, *columns)
        return self._tables[module]

    def prepare(self, connection: Connection, version: str = "") -> None:
        """Creates the tables. Those made for another declaration or `version` are emptied."""
        stamp = f"{version} {self.hierarchy}"
        names = [
            name for name in inspect(connection).get_table_names() if name.startswith(self._prefix)
        ]
        is_whole = self._metadata.tables.keys() <= set(names)
        if is_whole and connection.scalar(select(self._stamp)) == stamp:
            return
        stale = MetaData()
        stale.reflect(connection, only=names)  # This also brings the source's table, which stays.
        stale.drop_all(connection, [stale.tables[name] for name in names])
        self._metadata.create_all(connection)
        connection.execute(self._stamp.insert(), {"stamp": stamp})

    def keep(self, connection: Connection, stamps: Mapping[int, str]) -> list[int]:
        """Keeps only the rows of these sources with these stamps. Returns the sources that lack."""
        known = {row.id: row.stamp for row in connection.execute(select(self._sources))}
        for source, stamp in known.items():
            if stamps.get(source) != stamp:
                self._remove(connection, None, [source])
                connection.execute(self._sources.delete().filter_by(id=source))
        return sorted(source for source, stamp in stamps.items() if known.get(source) != stamp)

    def _remove(self, connection: Connection, owner: str | None, keys: Any) -> None:
        """All that belongs to those rows of the level `owner`, or to those sources."""
        for level in self.hierarchy.levels:
            if (level.owner or None) == owner:
                table = self[level.name]
                owned = table.c[OWNER].in_(keys)
                ids = select(table.c.id).where(owned)
                self._remove(connection, level.name, ids)
                for module in (self[f"{level.name}.{name}"] for name in level.modules):
                    connection.execute(module.delete().where(module.c.id.in_(ids)))
                connection.execute(table.delete().where(owned))

    def insert(
        self, connection: Connection, evidence: Evidence, source: int | None = None, stamp: str = ""
    ) -> None:
        """`stamp` stands for the state of the source, which must have no rows yet."""
        if source is not None:
            connection.execute(self._sources.insert(), {"id": source, "stamp": stamp})
        ids = {}
        for level in self.hierarchy.levels:
            instances, table = evidence.get(level.name), self[level.name]
            if instances is None or not instances.count:
                continue
            first = (connection.scalar(select(func.max(table.c.id))) or 0) + 1
            own = ids[level.name] = first + np.arange(instances.count)
            owners = (
                ids[level.owner][instances.owners] if level.owner else np.full(len(own), source)
            )
            classes = np.full(len(own), UNKNOWN) if instances.classes is None else instances.classes
            _insert(connection, table, [own, owners, np.where(classes == UNKNOWN, None, classes)])  # type: ignore[call-overload]
            for module, attributes in level.modules.items():
                values = np.array([instances.values[name] for name in attributes], float)
                known = ~np.isnan(values).any(0)
                _insert(connection, self[f"{level.name}.{module}"], [own[known], *values[:, known]])


def _insert(connection: Connection, table: Table, columns: list[Any]) -> None:
    names, rows = table.c.keys(), zip(*(column.tolist() for column in columns), strict=True)
    if records := [dict(zip(names, row, strict=True)) for row in rows]:
        connection.execute(table.insert(), records)
