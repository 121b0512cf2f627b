"""Whether the tracker's predicted variance follows its real error."""

from collections.abc import Iterable

import numpy as np

from mcgurk.capture.media import Picture, Sound
from mcgurk.evaluation import degradations
from mcgurk.features import Array
from mcgurk.frontends.base import Face
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel

ONSET_SECONDS = 0.8  # the tracker has met the person before the picture goes bad


def track(chunks: Iterable[Sound | Picture], model: TrackerModel) -> list[Face | None]:
    tracker = FaceTracker(model)
    return [tracker.track(x.image, x.time) for x in chunks if isinstance(x, Picture)]


def variance_and_error(
    videos: Iterable[Iterable[Sound | Picture]], model: TrackerModel
) -> tuple[Array, Array]:
    """For each frame, the coefficients' mean predicted variance and their mean squared error.

    Each video is spoilt in one of several graded ways, in turn. The error is the distance from
    the coefficients of the clean video. Frames that the tracker reports as missing are left out.
    """
    random = np.random.default_rng(0)
    pairs = []
    for index, video in enumerate(videos):
        effects = [
            *(degradations.light(random, gain, 3) for gain in (0.8, 0.3, 0.15)),
            *(degradations.blur(width) for width in (0.01, 0.025, 0.04)),
            *(degradations.shrink(eyes) for eyes in (40, 22)),
            *(degradations.turn(angle) for angle in (20, 45)),
        ]
        pictures = list(video)
        spoilt = degradations.apply_effect(pictures, effects[index % len(effects)], ONSET_SECONDS)
        for clean, face in zip(track(pictures, model), track(spoilt, model), strict=True):
            if clean and face and clean.mouth and face.mouth and clean.quality and face.quality:
                found = face.mouth.coefficients
                error = found.mean - clean.mouth.coefficients.mean
                if error.any():
                    pairs.append((found.variance.mean(), np.mean(error**2)))
    variance, error = np.array(pairs, np.float32).reshape(-1, 2).T
    return variance, error
