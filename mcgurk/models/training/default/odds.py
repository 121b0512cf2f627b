"""Logistic regression, with a few hidden units beside the linear term."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

LINEAR_PENALTY, HIDDEN_PENALTY = 0.5, 1.0  # on squared weights, against the summed loss

Weights = tuple[float, ...]


def fit_odds(
    evidence: Sequence[Sequence[float]],
    truths: Sequence[bool],
    importances: Sequence[float] | None = None,
    units: int = 0,
) -> tuple[Weights, tuple[Weights, ...]]:
    """The `weights` and `units` of `confidence.probability`. The first evidence is always 1."""
    inputs, targets = torch.tensor(np.array(evidence, float)), torch.tensor(truths).double()
    counts = None if importances is None else torch.tensor(importances)
    standardise = torch.diag(1 / (inputs.std(dim=0) + 1e-6))
    standardise[0] = -inputs.mean(dim=0) * standardise.diagonal()
    standardise[0, 0] = 1
    inputs = inputs @ standardise
    random, size = np.random.default_rng(0), inputs.shape[1]
    linear, hidden, gains = parameters = [
        torch.tensor(random.normal(0, 0.2, shape), requires_grad=True)
        for shape in (size, (size, units), units)
    ]
    optimiser = torch.optim.LBFGS(parameters, max_iter=400, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = inputs @ linear + torch.tanh(inputs @ hidden) @ gains
        value = functional.binary_cross_entropy_with_logits(odds, targets, counts, reduction="sum")
        value += LINEAR_PENALTY * linear[1:].square().sum()
        value += HIDDEN_PENALTY * (hidden.square().sum() + gains.square().sum())
        value.backward()
        return value

    optimiser.step(loss)
    rows = torch.cat([gains[None], standardise @ hidden]).T
    return _rounded(standardise @ linear), tuple(map(_rounded, rows))


def _rounded(weights: torch.Tensor) -> Weights:
    return tuple(weights.round(decimals=4).tolist())
