"""The visual front end of a classic model: AAM coefficients, raised to the audio's frame rate."""

from dataclasses import dataclass

import numpy as np

from mcgurk.features import BLOCK_SECONDS, Array, Features, Indices
from mcgurk.frontends.audio.filterbank import FRAME_RATE
from mcgurk.frontends.base import Face
from mcgurk.frontends.dynamics import (
    MARGIN,
    ORDERS,
    combine,
    derivative_weights,
    interpolation_weights,
    with_gaps,
)

BLOCK_FRAMES = round(BLOCK_SECONDS * FRAME_RATE)
WAIT = 9  # frames, for the picture that closes a gap
MAX_DISTANCE = 0.1  # seconds from the nearest picture, beyond which a frame is missing
MIN_QUALITY = 0.2


@dataclass(frozen=True)
class CoefficientModel:
    columns: Indices  # which of the tracker's coefficients to use
    curvature: Array  # the variance of their second derivatives, per second⁴


class Coefficients:
    delay = MARGIN + WAIT

    def __init__(self, model: CoefficientModel) -> None:
        self._columns, self._curvature = model.columns, model.curvature
        self._pictures: list[tuple[float, Features | None]] = []
        self._person: int | None = None
        self._frame = -self.delay

    def observe(self, face: Face | None, time: float) -> None:
        if face and face.person != self._person:
            # The step from one person's mouth to another's is not a movement.
            self._person, self._pictures = face.person, []
        self._pictures.append((time, usable_coefficients(face, self._columns)))

    def process(self) -> Features:
        targets = (self._frame + np.arange(-MARGIN, BLOCK_FRAMES + MARGIN)) / FRAME_RATE
        self._frame += BLOCK_FRAMES
        self._pictures = [x for x in self._pictures if x[0] > targets[0] - 2 * MAX_DISTANCE]
        usable = np.array([seen is not None for _, seen in self._pictures])
        if not usable.any():
            return Features.missing(BLOCK_FRAMES, ORDERS * len(self._curvature))

        times = np.array([time for time, _ in self._pictures])
        measured = Features.join([seen for _, seen in self._pictures if seen is not None])
        interpolation = interpolation_weights(times[usable], targets)
        weights = derivative_weights(BLOCK_FRAMES) @ interpolation
        features = combine(weights, with_gaps(measured, self._curvature))
        distances = np.abs(targets[MARGIN:-MARGIN, None] - times)
        present = usable[distances.argmin(axis=1)] & (distances.min(axis=1) <= MAX_DISTANCE)
        features.variance[~present] = np.inf
        return features


def usable_coefficients(face: Face | None, columns: Indices) -> Features | None:
    if face is None or face.mouth is None or face.quality < MIN_QUALITY:
        return None
    fitted = face.mouth.coefficients
    return Features(fitted.mean[:, columns], fitted.variance[:, columns])
