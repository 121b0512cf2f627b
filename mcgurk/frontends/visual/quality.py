"""How far the mouth in a picture can be trusted, from 0 to 1, and why not."""

import math
from dataclasses import dataclass

from mcgurk.features import Image
from mcgurk.frontends.visual.judge import VERDICTS, shipped_judge
from mcgurk.frontends.visual.measurements import MOUTH_CORNERS, OUTER_EYE_CORNERS, OUTER_LIP
from mcgurk.frontends.visual.mesh import MESH_SIDE, Sighting, Window, bounds
from mcgurk.frontends.visual.stillness import Stillness

BROW_AND_CHIN = 10, 152

# Each pair is where trust is gone and where it is whole.
EYE_PIXELS = (13, 20)
YAW_DEGREES = (33, 23)
PITCH_DEGREES = (50, 35)
ROOM = (-0.05, 0)  # from the lips to the picture's edge, in eye distances
LOG_ODDS = (-2, 0.5)

# The mesh understates a strong turn, so the yaw that it does report adds to the judge's doubts.
STRAIGHT_DEGREES, DEGREES_PER_LOG_ODDS = 10, 3

# One doubtful view does not overturn a run of sure ones, but one sure view does.
LOG_ODDS_LIMITS = (-6, 4)
NEWS = 0.7
# The mesh errs more as a view falls from the person's own best, long before it looks covered.
USUAL_FALL, TRUST_PER_FALL, LEAST_HAZY_TRUST = 2.5, 0.03, 0.75  # falls are in log odds
BEST_FADES = 0.05  # a view
POSTER_SECONDS = 1.5
NO_EVIDENCE = 0.05  # a quality below this counts as 0
DOUBTFUL = 0.5  # a quality below this has its problem named


@dataclass(frozen=True)
class View:
    """What one picture shows by itself."""

    geometry: dict[str, float]  # trust, by the problem that lowers it
    log_odds: float  # of a clear mouth against `suspect`
    suspect: str

    @classmethod
    def of(cls, sighting: Sighting) -> "View":
        left, right = sighting.points[list(OUTER_EYE_CORNERS)]
        eyes = abs((right - left) * sighting.window.across) / MESH_SIDE
        low, high = bounds(sighting.in_picture(sighting.points[OUTER_LIP]))
        beyond = sighting.size - high
        room = min(low.real, low.imag, beyond.real, beyond.imag)
        yaw, pitch = _slant(sighting, *MOUTH_CORNERS), _slant(sighting, *BROW_AND_CHIN)
        geometry = {
            "small": _ramp(eyes, *EYE_PIXELS),
            "turned": min(_ramp(yaw, *YAW_DEGREES), _ramp(pitch, *PITCH_DEGREES)),
            "covered": _ramp(room / eyes, *ROOM),
        }
        scores = shipped_judge().scores(sighting)
        scores[0] -= max(yaw - STRAIGHT_DEGREES, 0) / DEGREES_PER_LOG_ODDS
        worst = 1 + int(scores[1:].argmax())
        return cls(geometry, float(scores[0] - scores[worst]), VERDICTS[worst])

    @property
    def is_clear(self) -> bool:
        return self.log_odds > LOG_ODDS[1] and min(self.geometry.values()) > DOUBTFUL


class Quality:
    """Follows one person's views through time."""

    def __init__(self, view: View, image: Image, face: Window, time: float) -> None:
        self.is_poster = False
        self._view = view
        self._log_odds = _limited(view.log_odds)
        self._clarity = self._best_clarity = view.log_odds
        self._stillness = Stillness(image, face, time)
        self._live = time

    def see(self, view: View) -> None:
        self._view = view
        self._log_odds += NEWS * (_limited(view.log_odds) - self._log_odds)
        self._clarity += NEWS * (view.log_odds - self._clarity)
        self._best_clarity = max(self._best_clarity - BEST_FADES, self._clarity)

    def verdict(self, image: Image, face: Window, time: float) -> tuple[float, str | None]:
        frozen = self._stillness.frozen(image, face, time)
        if not frozen:
            self._live = time
        self.is_poster = time - self._live > POSTER_SECONDS

        # A tiny face also looks blurred, and a dark one still: the first problem is the cause.
        trusts = [
            *self._view.geometry.items(),
            (self._view.suspect, _ramp(self._log_odds, *LOG_ODDS)),
            ("frozen", float(not frozen)),
        ]
        haze = max(self._best_clarity - self._clarity - USUAL_FALL, 0) * TRUST_PER_FALL
        quality = min(max(1 - haze, LEAST_HAZY_TRUST), *(trust for _, trust in trusts))
        problem = next((name for name, trust in trusts if trust < DOUBTFUL), None)
        return quality if quality > NO_EVIDENCE else 0.0, problem


def _limited(log_odds: float) -> float:
    return min(max(log_odds, LOG_ODDS_LIMITS[0]), LOG_ODDS_LIMITS[1])


def _slant(sighting: Sighting, first: int, second: int) -> float:
    depth = abs(sighting.depths[first] - sighting.depths[second])
    return math.degrees(math.atan2(depth, abs(sighting.points[first] - sighting.points[second])))


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max(float(value - zero) / (one - zero), 0.0), 1.0)
