"""The default visual front end: a small network over the lips' measurements."""

from collections import deque

import numpy as np
from numba import njit

from mcgurk.features import BLOCK_SECONDS, Array, Features
from mcgurk.frontends.base import Face
from mcgurk.frontends.network import DELAY, FRAMES_PER_STEP, LOOK_AHEAD_STEPS, Network
from mcgurk.frontends.visual.measurements import NAMES

STEP_SECONDS = 0.04
STEPS_PER_BLOCK = round(BLOCK_SECONDS / STEP_SECONDS)
MEASUREMENTS = len(NAMES)
# Only these mean the same on every face: they are zero when the lips are shut.
GAPS = np.array([NAMES.index(name) for name in ("opening", "area", "side_opening")])
INPUTS = 2 * MEASUREMENTS + len(GAPS) + 1
MEAN_STEPS = 75
MAX_INTERPOLATED_GAP = 0.085  # seconds; across a wider one the network is told what it missed
NEAR = 0.021  # a picture this near a step counts as that step's
MAX_AGE = 0.3  # after this long with no picture, the lips are missing
MIN_QUALITY = 0.25
QUALITY_VARIANCE = 2.0  # added to the features' variance at a quality of 0.7
FORGET_STEPS = 12


@njit(cache=True, nogil=True)
def lip_inputs(measurements: Array, fresh: np.ndarray, state: Array) -> Array:
    """Each step's distance from the person's mean, its change, its GAPS, and whether it is fresh.

    `state` (3, MEASUREMENTS) starts as zeros: the last measurements, their mean, and a count.
    """
    inputs = np.zeros((len(measurements), INPUTS), np.float32)
    last, mean = state[0], state[1]
    for t in range(len(measurements)):
        if fresh[t]:
            if state[2, 0]:
                inputs[t, MEASUREMENTS : 2 * MEASUREMENTS] = measurements[t] - last
            state[2, 0] = min(state[2, 0] + 1, MEAN_STEPS)
            last[:] = measurements[t]
            mean += (last - mean) / state[2, 0]
        inputs[t, :MEASUREMENTS] = last - mean
        inputs[t, 2 * MEASUREMENTS : -1] = last[GAPS]
        inputs[t, -1] = fresh[t]
    return inputs


class LipNetwork:
    delay = DELAY
    _memory: Array

    def __init__(self, network: Network) -> None:
        self._network = network
        self._pictures: deque[tuple[float, Face | None]] = deque([(-np.inf, None)])
        self._step = 0
        self._person: int | None = None
        self._forget()

    def observe(self, face: Face | None, time: float) -> None:
        self._pictures.append((time, face if face and face.quality >= MIN_QUALITY else None))

    def process(self) -> Features:
        measurements = np.zeros((STEPS_PER_BLOCK, MEASUREMENTS), np.float32)
        fresh = np.zeros(STEPS_PER_BLOCK, bool)
        for step in range(STEPS_PER_BLOCK):
            face, sampled = self._sample(self._step * STEP_SECONDS)
            self._step += 1
            if face and face.person != self._person:
                self._person = face.person
                self._forget()
                fresh[:] = False
            if sampled is not None:
                measurements[step], fresh[step] = sampled, True
            self._qualities.append(face.quality if face else 0.0)
        if not any(self._qualities):
            self._person = None
        if not (self._state[2, 0] or fresh.any()) or self._person is None:
            return Features.missing(*self._network.output_shape)
        if not self._state[2, 0]:
            measurements[0], fresh[0] = measurements[fresh.argmax()], True
        inputs = lip_inputs(measurements, fresh, self._state)
        features, self._memory = self._network.run(inputs, self._memory)
        return Features(features.mean, features.variance + self._doubt()[:, None])

    def _forget(self) -> None:
        self._memory = self._network.empty_memory()
        self._state: Array = np.zeros((3, MEASUREMENTS), np.float32)
        self._qualities: deque[float] = deque([0.0] * FORGET_STEPS, FORGET_STEPS)

    def _sample(self, time: float) -> tuple[Face | None, Array | None]:
        """The face that is in view at `time`, and its measurements if they are fresh."""
        while len(self._pictures) > 1 and self._pictures[1][0] <= time + 1e-6:
            self._pictures.popleft()
        earlier, before = self._pictures[0]
        later, after = self._pictures[1] if len(self._pictures) > 1 else (np.inf, None)
        gap = later - earlier
        if before and after and before.person == after.person and gap <= MAX_INTERPOLATED_GAP:
            change = after.measurements - before.measurements
            return before, (before.measurements + change * (time - earlier) / gap).astype("f4")
        for face, distance in ((before, time - earlier), (after, later - time)):
            if face and distance <= NEAR:
                return face, face.measurements
        return before if time - earlier <= MAX_AGE else None, None

    def _doubt(self) -> Array:
        """The variance that the tracker's doubts add to each frame, from the steps around it."""
        qualities = list(self._qualities)
        doubts = []
        for step in range(-STEPS_PER_BLOCK - LOOK_AHEAD_STEPS, -LOOK_AHEAD_STEPS):
            quality = min(qualities[step - 1 : step + 2])
            doubt = QUALITY_VARIANCE * (1 / quality**2 - 1) if quality else np.inf
            doubts += [doubt] * FRAMES_PER_STEP
        return np.array(doubts, np.float32)
