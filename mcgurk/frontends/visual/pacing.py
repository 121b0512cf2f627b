"""Chooses which pictures are worth tracking, from the pictures alone."""

import math

from mcgurk.frontends.base import Face
from mcgurk.frontends.visual.measurements import NAMES

# The least seconds between pictures; each is just under a whole number of common frame periods.
ACTIVE_GAP = 0.03
RESTING_GAP = 0.115
EMPTY_GAP = 0.155
REST_SECONDS = 1.0  # without movement, or without a face, before the pace drops
REWIND_SECONDS = 5.0  # a picture this much older than the last comes from a clock that was reset
OPENING, WIDTH = NAMES.index("opening"), NAMES.index("width")
MOVEMENT = {OPENING: 0.008, WIDTH: 0.06}


class Pacer:
    def __init__(self) -> None:
        self._last_time = self._moved_at = -math.inf
        self._gap = ACTIVE_GAP
        self._resting: Face | None = None

    @property
    def next_time(self) -> float:
        """No picture before this is wanted."""
        return self._last_time + self._gap

    def rewound(self, time: float) -> bool:
        return time < self._last_time - REWIND_SECONDS

    def wants(self, time: float) -> bool:
        return time - self._last_time >= self._gap or self.rewound(time)

    def saw(self, face: Face | None, time: float) -> None:
        if abs(time - self._last_time) > REWIND_SECONDS or _moved(self._resting, face):
            self._resting, self._moved_at = face, time
        at_rest = round(time - self._moved_at, 4) > REST_SECONDS
        self._gap = ACTIVE_GAP if not at_rest else RESTING_GAP if face else EMPTY_GAP
        self._last_time = time


def _moved(before: Face | None, after: Face | None) -> bool:
    if before is None or after is None:
        return before is not after
    change = abs(after.measurements - before.measurements)
    return any(change[index] > limit for index, limit in MOVEMENT.items())
