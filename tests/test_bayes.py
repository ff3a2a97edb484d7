"""The Bayes library, against pgmpy on the unrolled network and on the one joined table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from sqlalchemy import create_engine, func, inspect, select

from docanalysis.bayes.hierarchy import UNKNOWN, Hierarchy, Instances, Level
from docanalysis.bayes.inference import influences, posteriors
from docanalysis.bayes.learning import PSEUDO_COUNT, learn, relearn
from docanalysis.bayes.network import Network
from docanalysis.bayes.tables import ModuleTables
from docanalysis.store.database import open_database

ORCHARD = Hierarchy(
    "orchard",
    (
        Level("farm", ("wet", "dry"), {"soil": ("acidity",)}),
        Level("tree", ("young", "old", "dead"), {"trunk": ("girth", "height")}, owner="farm"),
        Level("barn", ("full", "empty"), owner="farm"),
        Level(
            "apple", ("good", "bad"), {"skin": ("red", "shine"), "bulk": ("weight",)}, owner="tree"
        ),
    ),
)
seeds = st.integers(0, 10_000)


def sample(seed, farms, most=3):
    """Classes that follow their owners', and attributes that follow the class and one another."""
    random, rows = np.random.default_rng(seed), {}
    for level in ORCHARD.levels:
        count, owners, inherited = farms, None, 0
        if level.owner:
            above = rows[level.owner]
            owners = np.repeat(np.arange(above.count), random.integers(0, most + 1, above.count))
            owners = random.permutation(owners)
            count, inherited = len(owners), above.classes[owners]
        chance = random.integers(len(level.classes), size=count)
        classes = np.where(random.random(count) < 0.5, inherited % len(level.classes), chance)
        values = {}
        for attributes in level.modules.values():
            shared = random.normal(size=count)
            values |= {
                name: 1.5 * classes + shared + 0.5 * random.normal(size=count)
                for name in attributes
            }
        rows[level.name] = Instances(count, values, owners, classes)
    return rows


def filled(rows, engine=None):
    connection, tables = (engine or create_engine("sqlite://")).connect(), ModuleTables(ORCHARD)
    tables.prepare(connection)
    tables.insert(connection, rows)
    return connection, tables


def bins(module, instances):
    edges = module.structure.edges
    return {name: np.digitize(instances.values[name], edges[name]) for name in edges}


def unrolled(network, rows):
    """A node for each instance, and an observed one for each of its modules."""
    model, tables, observed = DiscreteBayesianNetwork(), [], {}

    def add(node, table, parent):
        model.add_node(node)
        if parent:
            model.add_edge(parent, node)
        given = ([parent], [table.shape[1]]) if parent else ()
        tables.append(TabularCPD(node, len(table), table, *given))

    for level in ORCHARD.levels:
        instances = rows[level.name]
        for index in range(instances.count):
            node = f"{level.name}{index}"
            owner = level.owner and f"{level.owner}{instances.owners[index]}"
            add(node, np.exp(network.modules[level.name].log_probabilities).T, owner)
            for name, attributes in level.modules.items():
                module = network.modules[f"{level.name}.{name}"]
                joint = np.exp(module.log_probabilities)
                add(f"{node}{name}", joint.reshape(-1, len(level.classes)), node)
                if not any(np.isnan(instances.values[a][index]) for a in attributes):
                    cell = [column[index] for column in bins(module, instances).values()]
                    observed[f"{node}{name}"] = int(np.ravel_multi_index(cell, joint.shape[:-1]))
    model.add_cpds(*tables)
    return model, observed


@pytest.fixture(scope="module")
def network():
    return learn(*filled(sample(0, 600)))


@given(seeds)
def test_posteriors_equal_variable_elimination_on_the_unrolled_network(network, seed):
    rows = sample(seed, 2, most=2)
    rows["apple"].values["red"][::3] = np.nan
    model, observed = unrolled(network, rows)
    for level, found in posteriors(network, rows).items():
        for index, posterior in enumerate(found):
            exact = VariableElimination(model).query(
                [f"{level}{index}"], observed, show_progress=False
            )
            np.testing.assert_allclose(posterior, exact.values, atol=1e-9)


@settings(max_examples=6)
@given(seeds)
def test_learning_by_module_equals_learning_from_the_joined_table(seed):
    # With one child each, the join repeats no row, and is a plain training set.
    rows = sample(seed, 1500)
    kept = {"apple": np.unique(rows["tree"].owners[rows["apple"].owners], return_index=True)[1]}
    kept["tree"] = rows["apple"].owners[kept["apple"]]
    kept["farm"] = rows["tree"].owners[kept["tree"]]
    count = len(kept["farm"])
    rows = {
        name: Instances(
            count,
            {attribute: values[chosen] for attribute, values in rows[name].values.items()},
            np.arange(count),
            rows[name].classes[chosen],
        )
        for name, chosen in kept.items()
    }
    learned = learn(*filled(rows))

    joined, arcs = (
        {name: rows[name].classes for name in rows},
        [("farm", "tree"), ("tree", "apple")],
    )
    ours = learned.modules["farm"].log_probabilities[0, joined["farm"]]
    for owner, name in arcs:
        ours = ours + learned.modules[name].log_probabilities[joined[owner], joined[name]]
    for name, module in learned.modules.items():
        level, _, is_attribute_module = name.partition(".")
        if is_attribute_module:
            joined |= (binned := bins(module, rows[level]))
            arcs += [
                (p, a) for a, others in module.structure.parents.items() for p in [level, *others]
            ]
            ours = ours + module.log_probabilities[(*binned.values(), joined[level])]
    estimator = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=PSEUDO_COUNT)
    tables = estimator.fit(DiscreteBayesianNetwork(arcs), pd.DataFrame(joined)).parameters_
    theirs = sum(np.log(t.values[tuple(joined[v] for v in t.variables)]) for t in tables)
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


@settings(max_examples=10)
@given(seeds, st.sampled_from(ORCHARD.module_names))
def test_relearning_a_module_changes_no_other(network, seed, name):
    connection, tables = filled(sample(0, 600))
    tables.insert(connection, more := sample(seed + 1, 100))
    changed = relearn(connection, tables, network, name)
    for other, before in network.modules.items():
        after = changed.modules[other]
        assert after.structure == before.structure
        assert np.array_equal(after.log_probabilities, before.log_probabilities) == (other != name)
    added = changed.modules[name].counts - network.modules[name].counts
    assert added.min() >= 0
    assert added.sum() == more[name.partition(".")[0]].count


def test_structure_finds_the_dependence_within_a_module(network):
    assert network.modules["apple.skin"].structure.parents == {"red": [], "shine": ["red"]}


def test_it_tells_classes_apart_on_new_data(network):
    rows = sample(1, 300)
    assert (posteriors(network, rows)["apple"].argmax(1) == rows["apple"].classes).mean() > 0.8


def test_influence_is_the_likelihood_ratio_for_a_lone_instance(network):
    rows = {"farm": Instances(1, {"acidity": np.array([4.0])})}
    wet, dry = network.modules["farm.soil"].log_probabilities[-1]
    assert influences(network, rows, "farm") == {"farm.soil": pytest.approx([dry - wet])}


def test_unlabelled_and_unobserved_rows_stay_out_of_the_counts():
    rows = sample(2, 200)
    rows["apple"].classes[:10] = UNKNOWN
    rows["apple"].values["weight"][5:25] = np.nan
    modules, count = learn(*filled(rows)).modules, rows["apple"].count
    assert modules["apple"].counts.sum() == modules["apple.skin"].counts.sum() == count - 10
    assert modules["apple.bulk"].counts.sum() == count - 25


def test_empty_tables_give_even_odds():
    found = posteriors(learn(*filled({})), sample(3, 2))
    np.testing.assert_allclose(found["farm"], 0.5)


def test_each_module_has_a_table_and_every_database_learns_the_same(network, database):
    connection, tables = filled(sample(0, 600), open_database(database))
    with connection:
        keys = {
            name: inspect(connection).get_foreign_keys(tables[name].name)
            for name in ORCHARD.module_names
        }
        assert keys["apple.skin"][0]["referred_table"] == tables["apple"].name
        assert keys["apple"][0]["referred_table"] == tables["tree"].name
        for name, module in learn(connection, tables).modules.items():
            np.testing.assert_array_equal(module.counts, network.modules[name].counts)

        for version, rows in (("", 600), ("other attributes", 0)):
            tables.prepare(connection, version)
            assert connection.scalar(select(func.count()).select_from(tables["farm.soil"])) == rows


def test_a_saved_network_gives_the_same_posteriors_without_pgmpy(network, tmp_path):
    network.save(tmp_path / "orchard.npz")
    loaded, rows = Network.load(tmp_path / "orchard.npz"), sample(4, 5)
    assert loaded.hierarchy == ORCHARD
    np.testing.assert_array_equal(
        posteriors(loaded, rows)["tree"], posteriors(network, rows)["tree"]
    )
    check = "import sys, docanalysis.bayes.inference; sys.exit('pgmpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_an_owner_must_be_declared_first():
    with pytest.raises(ValueError, match="after its owner"):
        Hierarchy("backwards", ORCHARD.levels[::-1])


def test_a_tempered_level_counts_repeated_evidence_once(database):
    modules = {"first": ("size",), "again": ("same_size",)}
    hierarchy = Hierarchy("twice", (Level("thing", ("small", "large"), modules, tempered=True),))
    random = np.random.default_rng(0)
    classes = random.integers(0, 2, 3000)
    sizes = random.normal(classes, 1)
    things = {"thing": Instances(3000, {"size": sizes, "same_size": sizes}, classes=classes)}
    tables = ModuleTables(hierarchy)
    with open_database(database).begin() as connection:
        tables.prepare(connection)
        tables.insert(connection, things)
        network = learn(connection, tables)
        assert (
            relearn(connection, tables, network, "thing.first").modules["thing.first"].power < 0.6
        )
        once = Hierarchy("once", (Level("thing", ("small", "large"), {"first": ("size",)}),))
        (alone := ModuleTables(once)).prepare(connection)
        alone.insert(connection, things)
        expected = posteriors(learn(connection, alone), things)["thing"]
    assert np.abs(posteriors(network, things)["thing"] - expected).mean() < 0.01
