from itertools import groupby, pairwise, product

import numpy as np
import pytest

from mcgurk.models.training.default.sequence import SLACK, Successions, loss_gradient

FRAMES, STATES = 7, 3
FRAME_SHARE = 0.3
PRIOR = np.array([0.5, 0.3, 0.2], np.float32)
PATHS = np.array(list(product(range(STATES), repeat=FRAMES)))


def order(path):
    return [state for state, _ in groupby(path)]


def run_numbers(path):
    return np.cumsum(np.diff(path, prepend=path[0]) != 0)


def occupancy(roots, weights):
    weights = weights * roots[np.arange(FRAMES), PATHS].prod(axis=1)
    return np.einsum("p,pts->ts", weights / weights.sum(), np.eye(STATES)[PATHS])


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_matches_a_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    roots = random.uniform(0.05, 1, (FRAMES, STATES)).astype(np.float32)
    labels = np.sort(random.integers(STATES, size=FRAMES))
    successions = Successions(STATES)
    successions.count(random.integers(STATES, size=(60, 1)))
    chances = np.eye(STATES)
    sources, targets, values = successions.arcs()
    chances[sources, targets] = values

    rivals = np.array([np.prod([chances[arc] for arc in pairwise(path)]) for path in PATHS])
    near = np.pad(run_numbers(labels), SLACK, "edge")
    labelled = [
        order(path) == order(labels)
        and (near[:FRAMES] <= run_numbers(path)).all()
        and (run_numbers(path) <= near[-FRAMES:]).all()
        for path in PATHS
    ]
    posteriors = PRIOR * roots**2 / (PRIOR * roots**2).sum(axis=1, keepdims=True)
    by_path = occupancy(roots, rivals) - occupancy(roots, np.array(labelled))
    by_frame = posteriors - np.eye(STATES)[labels]

    gradient, loss = loss_gradient(
        roots[..., None].copy(), labels[:, None], PRIOR, successions, FRAME_SHARE
    )
    expected = (1 - FRAME_SHARE) * by_path + FRAME_SHARE * by_frame
    np.testing.assert_allclose(FRAMES * gradient[..., 0], expected, atol=1e-4)
    assert loss == pytest.approx(-np.log(posteriors[np.arange(FRAMES), labels]).mean(), rel=1e-4)


def test_an_unknown_frame_gets_no_gradient():
    roots = np.random.default_rng(0).uniform(0.05, 1, (FRAMES, STATES, 1)).astype(np.float32)
    labels = np.array([-100, -100, 0, 1, 1, 2, 2])[:, None]
    successions = Successions(STATES)
    successions.count(labels)
    gradient, _ = loss_gradient(roots, labels, PRIOR, successions, FRAME_SHARE)
    assert not gradient[:2].any() and gradient[2:].any(axis=1).all()
