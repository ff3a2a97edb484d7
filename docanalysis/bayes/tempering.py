"""Modules are seldom quite independent, and so count some evidence twice.

A tempered level raises each module's likelihood to the power that predicts its classes best.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from docanalysis.arrays import Array

#: Nats that it costs to move a power by 1 from 1. It decides where there are few rows.
_STIFFNESS = 2


def fit_powers(prior: Array, likelihoods: Sequence[Array], classes: Array) -> list[float]:
    """`prior` is (classes,) and each likelihood (rows, classes), all as logs."""
    stacked, truth = np.array(likelihoods), np.eye(len(prior))[classes]

    def cost(powers: Array) -> tuple[float, Array]:
        logs = log_softmax(prior + np.tensordot(powers, stacked, 1), 1)
        slope = np.tensordot(stacked, np.exp(logs) - truth, 2) + 2 * _STIFFNESS * (powers - 1)
        return _STIFFNESS * ((powers - 1) ** 2).sum() - (logs * truth).sum(), slope

    best = minimize(cost, np.ones(len(stacked)), jac=True, bounds=[(0, 1.5)] * len(stacked))
    return best.x.round(3).tolist()  # type: ignore[no-any-return]
