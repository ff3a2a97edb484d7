"""Exact sum-product inference, up and then down the tree of instances, a level at a time."""

import numpy as np

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Evidence, Instances
from docanalysis.bayes.network import LearnedModule, Network

_add_logs = np.logaddexp.reduce


def posteriors(network: Network, evidence: Evidence) -> dict[str, Array]:
    """(instances, classes) for each level in `evidence`, which must hold their owners too."""
    return {name: np.exp(logs) for name, logs in _log_posteriors(network, evidence).items()}


def influences(network: Network, evidence: Evidence, level: str) -> dict[str, Array]:
    """For each module, how much it adds to the log odds of each instance's likeliest class.

    That is the fall in those odds when the module's evidence is withheld, at every instance.
    """
    full = _log_posteriors(network, evidence)[level]
    chosen = np.arange(full.shape[1]) == full.argmax(1)[:, None]

    def log_odds(logs: Array) -> Array:
        return logs[chosen] - _add_logs(np.where(chosen, -np.inf, logs), axis=1)

    return {
        name: log_odds(full) - log_odds(_log_posteriors(network, evidence, name)[level])
        for name in network.modules
        if "." in name and name.partition(".")[0] in evidence
    }


def _log_posteriors(network: Network, evidence: Evidence, withheld: str = "") -> dict[str, Array]:
    levels = [level for level in network.hierarchy.levels if level.name in evidence]
    # The likelihood of everything observed at and below each instance.
    below: dict[str, Array] = {}
    for level in levels:
        below[level.name] = np.zeros((evidence[level.name].count, len(level.classes)))
        for module in level.modules:
            if (name := f"{level.name}.{module}") != withheld:
                below[level.name] += log_likelihood(network.modules[name], evidence[level.name])

    sent_up: dict[str, Array] = {}
    for level in reversed(levels):
        if level.owner:
            given_owner = network.modules[level.name].log_probabilities
            sent_up[level.name] = _add_logs(below[level.name][:, None] + given_owner, axis=2)
            np.add.at(below[level.owner], _owners(evidence[level.name]), sent_up[level.name])

    found: dict[str, Array] = {}
    for level in levels:
        prior = network.modules[level.name].log_probabilities
        if level.owner:
            rest = found[level.owner][_owners(evidence[level.name])] - sent_up[level.name]
            prior = _add_logs(rest[:, :, None] + prior, axis=1)
        joint = prior + below[level.name]
        found[level.name] = joint - _add_logs(joint, axis=1, keepdims=True)
    return found


def _owners(instances: Instances) -> Array:
    if instances.owners is None:
        raise ValueError("the instances of an owned level need `owners`")
    return instances.owners


def log_likelihood(module: LearnedModule, instances: Instances) -> Array:
    """(instances, classes)."""
    edges = module.structure.edges
    bins = tuple(np.searchsorted(edges[name], instances.values[name], "right") for name in edges)
    missing = np.isnan([instances.values[name] for name in edges]).any(0)
    return np.where(np.expand_dims(missing, 1), 0, module.power * module.log_probabilities[bins])
