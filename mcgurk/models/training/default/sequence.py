"""Lattice-free maximum mutual information: the labelled path against every other one.

Cross-entropy spends much of a network on where each state ends. This loss lets the ends move,
and counts only the confusions that last long enough to change a path.
"""

import numpy as np
from numba import njit

from mcgurk.features import Array, Indices

SLACK = 2  # frames by which a state may begin early or end late
LEAK = np.float32(1e-6)  # the chance of a jump to any state, which keeps every sum above zero


class Successions:
    """How often each state has followed another: the language model of the rival paths."""

    def __init__(self, states: int) -> None:
        self._counts = np.zeros((states, states), np.float32)

    def count(self, labels: Indices) -> None:
        before, after = labels[:-1], labels[1:]
        moved = (before != after) & (before >= 0) & (after >= 0)
        np.add.at(self._counts, (before[moved], after[moved]), 1)

    def arcs(self) -> tuple[Indices, Indices, Array]:
        sources, targets = np.divmod(np.flatnonzero(self._counts != 0), len(self._counts))
        return sources, targets, self._counts[sources, targets] / self._counts.sum(axis=1)[sources]


def loss_gradient(
    roots: Array, labels: Indices, prior: Array, successions: Successions, frame_share: float
) -> tuple[Array, float]:
    """The gradient in the log likelihoods, and the cross-entropy.

    `roots` (frames, states, scenes), which this spoils, are the likelihoods' square roots: paths
    are scored by those, because frames are not independent. A negative label says nothing.
    """
    frames, scenes = np.nonzero(labels < 0)
    roots[frames, :, scenes] = 1
    gradient = all_paths(roots, *successions.arcs())
    _subtract_labelled_paths(gradient, roots, np.maximum(labels, 0))
    return gradient, _add_cross_entropy(gradient, roots, labels, prior, frame_share)


@njit(cache=True, fastmath=True)
def _add_cross_entropy(
    gradient: Array, roots: Array, labels: Indices, prior: Array, share: float
) -> float:
    loss, (frames, states, scenes) = 0.0, roots.shape
    scale = 1 / (labels >= 0).sum()
    for t in range(frames):
        totals = np.full(scenes, 1e-30, np.float32)
        for state in range(states):
            for scene in range(scenes):
                totals[scene] += prior[state] * roots[t, state, scene] ** 2
        kept = ((labels[t] >= 0) * scale * (1 - share)).astype(np.float32)
        added = ((labels[t] >= 0) * scale * share / totals).astype(np.float32)
        for state in range(states):
            row, root, chance = gradient[t, state], roots[t, state], prior[state]
            for scene in range(scenes):
                row[scene] = kept[scene] * row[scene] + added[scene] * chance * root[scene] ** 2
        for known in np.flatnonzero(labels[t] >= 0):
            right = labels[t, known]
            gradient[t, right, known] -= scale * share
            loss -= np.log(prior[right] * roots[t, right, known] ** 2 / totals[known] + 1e-9)
    return loss * scale


@njit(cache=True, fastmath=True)
def all_paths(likelihoods: Array, sources: Indices, targets: Indices, chances: Array) -> Array:
    """Each state's posterior, by forward-backward. Staying in a state costs nothing."""
    posteriors = np.empty_like(likelihoods)
    arriving = np.ones_like(likelihoods[0])
    for t in range(len(likelihoods)):
        _weigh(posteriors[t], arriving, likelihoods[t])
        _move(arriving, posteriors[t], sources, targets, chances)
    leaving = np.ones_like(arriving)
    for t in range(len(likelihoods) - 1, -1, -1):
        _weigh(posteriors[t], posteriors[t], leaving)
        _weigh(arriving, leaving, likelihoods[t])
        _move(leaving, arriving, targets, sources, chances)
    return posteriors


@njit(cache=True, fastmath=True)
def _weigh(product: Array, first: Array, second: Array) -> None:
    """Multiply, and make each scene's column sum to 1."""
    states, scenes = product.shape
    totals, column = np.zeros(scenes, np.float32), np.empty(scenes, np.float32)
    for state in range(states):
        for scene in range(scenes):
            totals[scene] += first[state, scene] * second[state, scene]
    scales = np.float32(1) / totals
    for state in range(states):
        for scene in range(scenes):
            column[scene] = first[state, scene] * second[state, scene] * scales[scene]
        for scene in range(scenes):
            product[state, scene] = column[scene]


@njit(cache=True, fastmath=True)
def _move(after: Array, before: Array, sources: Indices, targets: Indices, chances: Array) -> None:
    flat_after, flat_before = after.ravel(), before.ravel()
    for index in range(len(flat_after)):
        flat_after[index] = flat_before[index] + LEAK / np.float32(len(after))
    for arc in range(len(sources)):
        target, source, chance = after[targets[arc]], before[sources[arc]], chances[arc]
        for scene in range(len(target)):
            target[scene] += chance * source[scene]


@njit(cache=True)
def _subtract_labelled_paths(gradient: Array, likelihoods: Array, labels: Indices) -> None:
    frames = len(labels)
    for scene in range(labels.shape[1]):
        own = labels[:, scene]
        run = np.zeros(frames, np.int64)
        run[1:] = np.cumsum(own[1:] != own[:-1])
        states = np.empty(run[-1] + 1, np.int64)
        states[run] = own
        allowed = np.zeros((frames, len(states)))
        for t in range(frames):
            for near in range(run[max(t - SLACK, 0)], run[min(t + SLACK, frames - 1)] + 1):
                allowed[t, near] = likelihoods[t, states[near], scene] + 1e-30
        forward = np.zeros_like(allowed)
        forward[0, 0] = 1
        for t in range(1, frames):
            forward[t] = forward[t - 1]
            forward[t, 1:] += forward[t - 1, :-1]
            forward[t] *= allowed[t]
            forward[t] /= forward[t].sum()
        backward = np.zeros(len(states))
        backward[-1] = 1
        for t in range(frames - 1, -1, -1):
            posterior = forward[t] * backward
            posterior /= posterior.sum()
            for likely in np.flatnonzero(posterior):
                gradient[t, states[likely], scene] -= posterior[likely]
            backward *= allowed[t]
            backward /= backward.sum()
            backward[:-1] += backward[1:].copy()
