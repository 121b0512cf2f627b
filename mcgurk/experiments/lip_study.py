"""Lips alone: the visemic AAM against the plain AAM and PCA, by the number of coefficients."""

from collections import defaultdict
from itertools import product

import numpy as np

from mcgurk.experiments.corpus import MOUTHS, TESTS
from mcgurk.experiments.decoding import VISUAL_SCALE
from mcgurk.experiments.systems import Systems, fit_lips, see_all
from mcgurk.features import Features, Indices
from mcgurk.frontends.dynamics import ORDERS
from mcgurk.models.training.classic.examples import make_examples
from mcgurk.models.training.classic.progress import watched
from mcgurk.models.training.classic.recipe import leading_columns
from mcgurk.models.training.classic.versions import visual_versions

SIZES = (3, 0), (3, 3), (6, 6), (6, 12), (6, 18)  # shape and texture; PCA gets as many in all
COUNTS = [sum(size) for size in SIZES]


def study_lips(systems: Systems) -> dict[str, dict[str, list[float]]]:
    """For each test and each kind of mouth model, the word error rate at each size.

    Each is trained as in the paper, and again with a distorted copy of every mouth.
    """
    corpus, bench = systems.corpus, systems.bench
    results: dict[str, dict[str, list[float]]] = {split: defaultdict(list) for split in TESTS}
    for mouth in MOUTHS:
        chosen = [
            np.arange(sum(size), dtype=np.int32) if mouth == "pca" else leading_columns(*size)
            for size in SIZES
        ]
        examples = make_examples(corpus.recordings("train", mouth))
        lips = fit_lips(examples, chosen[-1])
        versions = visual_versions(lips, examples)
        tests = {split: see_all(lips, corpus.recordings(split, mouth)) for split in TESTS}
        trainings = {mouth: versions[:1], f"{mouth}, with copies": versions}
        for columns, row in watched(list(product(chosen, trainings)), f"Reading {mouth} lips"):
            places = np.searchsorted(lips.columns, columns).astype(np.int32)
            mixtures = systems.fit([_select(version, places) for version in trainings[row]])
            for split, clips in tests.items():
                ratios = bench.ratios(
                    mixtures, [_select(clip, places) for clip in clips], VISUAL_SCALE
                )
                results[split][row].append(bench.alone(corpus.clips[split], ratios))
    return results


def _select(features: Features, places: Indices) -> Features:
    """Some of the coefficients, each with its derivatives."""
    columns = np.arange(features.mean.shape[1]).reshape(ORDERS, -1)[:, places].ravel()
    return Features(features.mean.take(columns, axis=1), features.variance.take(columns, axis=1))
