"""Learns each module from its own table. Only counts, and a bounded sample, leave the database."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from sqlalchemy import ColumnElement, Connection, Select, case, func, literal, select

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Instances, Level
from docanalysis.bayes.inference import log_likelihood
from docanalysis.bayes.network import LearnedModule, Network, Structure
from docanalysis.bayes.structure import choose_structure
from docanalysis.bayes.tables import CLASS, OWNER, ModuleTables
from docanalysis.bayes.tempering import fit_powers

#: The Dirichlet prior: added to each cell of each conditional table.
PSEUDO_COUNT = 0.5
_SAMPLE_ROWS = 60_000


def learn(connection: Connection, tables: ModuleTables) -> Network:
    """Learns every module's bins, structure and probabilities."""
    modules = {}
    for name in tables.hierarchy.module_names:
        structure = _structure(connection, tables, name)
        modules[name] = _estimated(structure, _counts(connection, tables, name, structure))
    for level in tables.hierarchy.levels:
        modules |= _tempered(connection, tables, level, modules) if level.tempered else {}
    return Network(tables.hierarchy, modules)


def relearn(connection: Connection, tables: ModuleTables, network: Network, name: str) -> Network:
    """Counts one module again, keeping its bins, structure and power, and every other module."""
    structure = network.modules[name].structure
    return _with_counts(network, name, _counts(connection, tables, name, structure))


def add_counts(
    connection: Connection, tables: ModuleTables, network: Network, name: str, weight: int = 1
) -> Network:
    """As `relearn`, but the tables hold new rows only, and each counts `weight` times."""
    own = network.modules[name]
    new = _counts(connection, tables, name, own.structure)
    return _with_counts(network, name, own.counts + weight * new)


def _with_counts(network: Network, name: str, counts: Array) -> Network:
    own = network.modules[name]
    module = replace(_estimated(own.structure, counts), power=own.power)
    return Network(network.hierarchy, network.modules | {name: module})


def _tempered(
    connection: Connection, tables: ModuleTables, level: Level, modules: Mapping[str, LearnedModule]
) -> dict[str, LearnedModule]:
    own, names = tables[level.name], [f"{level.name}.{module}" for module in level.modules]
    query = select(own.c[CLASS]).where(own.c[CLASS].is_not(None), _sampled(connection, own.c.id))
    for name in names:
        query = query.add_columns(*list(tables[name].c)[1:]).outerjoin_from(own, tables[name])
    rows = np.array(list(map(tuple, connection.execute(query.order_by(own.c.id)))), float)
    if not len(rows):
        return {}
    columns, likelihoods = iter(rows.T[1:]), []
    for name, attributes in zip(names, level.modules.values(), strict=True):
        instances = Instances(len(rows), {attribute: next(columns) for attribute in attributes})
        likelihoods.append(log_likelihood(modules[name], instances))
    powers = fit_powers(
        modules[level.name].log_probabilities[0], likelihoods, rows[:, 0].astype(int)
    )
    return {n: replace(modules[n], power=power) for n, power in zip(names, powers, strict=True)}


def _sampled(connection: Connection, key: ColumnElement[int]) -> ColumnElement[bool]:
    rows = connection.execute(select(func.count(key))).scalar_one()
    # Scrambled by a prime, so that the sample does not fall in step with a pattern in the rows.
    return key % 10007 * 7919 % 10007 < 10007 * _SAMPLE_ROWS // max(rows, _SAMPLE_ROWS) + 1


def _labelled(
    tables: ModuleTables, name: str, columns: Sequence[ColumnElement[Any]]
) -> "Select[*tuple[Any, ...]]":
    """`columns` of an attribute module's rows, then their class, where that is known."""
    instances = tables[name.partition(".")[0]]
    label = instances.c[CLASS]
    return select(*columns, label).join_from(tables[name], instances).where(label.is_not(None))


def _structure(connection: Connection, tables: ModuleTables, name: str) -> Structure:
    if "." not in name:
        return Structure({}, {})
    key, *columns = tables[name].c
    chosen = _sampled(connection, key)
    found = connection.execute(_labelled(tables, name, columns).where(chosen).order_by(key))
    sample = np.fromiter(map(tuple, found), np.dtype((float, len(columns) + 1)))
    return choose_structure([c.name for c in columns], sample[:, :-1], sample[:, -1].astype(int))


def _counts(connection: Connection, tables: ModuleTables, name: str, structure: Structure) -> Array:
    level = tables.hierarchy.level(name.partition(".")[0])
    own, edges = tables[name], structure.edges
    query: Select[*tuple[Any, ...]]
    if edges:
        sizes = {attribute: len(cuts) + 1 for attribute, cuts in edges.items()}
        query = _labelled(
            tables, name, [_bin(own.c[a], cuts).label(a) for a, cuts in edges.items()]
        )
    else:
        sizes = {OWNER: 1}
        query = select(literal(0).label(OWNER), own.c[CLASS])
        if level.owner:
            sizes[OWNER] = len(tables.hierarchy.level(level.owner).classes)
            owners = tables[level.owner]
            query = select(owners.c[CLASS].label(OWNER), own.c[CLASS]).join_from(own, owners)
            query = query.where(owners.c[CLASS].is_not(None))
        query = query.where(own.c[CLASS].is_not(None))
    sizes[CLASS] = len(level.classes)

    rows = query.subquery()
    counts = np.zeros(list(sizes.values()), np.int64)
    for *cell, count in connection.execute(select(*rows.c, func.count()).group_by(*rows.c)):
        counts[tuple(cell)] = count
    return counts


def _estimated(structure: Structure, counts: Array) -> LearnedModule:
    parents = {attribute: [*others, CLASS] for attribute, others in structure.parents.items()}
    axes = [*(structure.edges or [OWNER]), CLASS]
    logs = _log_probabilities(counts, axes, parents or {CLASS: [OWNER]})
    return LearnedModule(structure, counts, logs)


def _bin(column: ColumnElement[float], edges: Sequence[float]) -> ColumnElement[int]:
    below = [(column < edge, index) for index, edge in enumerate(edges)]
    return case(*below, else_=len(edges)) if edges else literal(0)


def _log_probabilities(counts: Array, axes: list[str], parents: Mapping[str, list[str]]) -> Array:
    """The product of the conditional tables of the variables in `parents`, shaped as `counts`."""
    cells = pd.DataFrame(np.indices(counts.shape).reshape(len(axes), -1).T, columns=axes)
    graph = DiscreteBayesianNetwork([(p, child) for child, group in parents.items() for p in group])
    estimator = DiscreteBayesianEstimator(
        state_names={
            axis: list(range(size)) for axis, size in zip(axes, counts.shape, strict=True)
        },
        prior_type="dirichlet",
        pseudo_counts=PSEUDO_COUNT,
    )
    logs = np.zeros(counts.size)
    for table in estimator.fit(
        graph, cells, sample_weight=counts.ravel().astype(float)
    ).parameters_:
        if table.variable in parents:
            logs += np.log(table.values[tuple(cells[axis].to_numpy() for axis in table.variables)])
    return logs.reshape(counts.shape)
