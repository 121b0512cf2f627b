"""Notices when the face in view becomes someone else's."""

import math

import cv2
import numpy as np

from mcgurk.features import Array
from mcgurk.frontends.visual.aam import AppearanceModel
from mcgurk.frontends.visual.mesh import Sighting

SAME_PERSON = 0.8  # the least correlation with the recent look
STEADY, SAME_IN_MOTION = 0.94, 0.55  # a look that was already changing, as in a turn, may go on
MEMORY_SECONDS = 0.1
SHADING_PIXELS = 15  # anything broader than this is light, not likeness


class Likeness:
    """Compares the brows, nose and cheeks, which neither speech nor blinks move."""

    def __init__(self, face: AppearanceModel) -> None:
        self._face = face
        places = (face.mean_shape[face.corners] * face.weights).sum(1)
        eyes = (abs(places.imag) < 0.11) & (abs(places.real) > 0.14)
        self._pixels = np.flatnonzero((places.imag < 0.55) & ~eyes)
        self._recent: Array | None = None
        self._least = SAME_PERSON

    def matches(self, sighting: Sighting, elapsed: float) -> bool:
        picture = self._face.smooth(sighting.grey)
        picture -= cv2.blur(picture, (SHADING_PIXELS, SHADING_PIXELS))
        look = self._face.texture(picture, sighting.points[self._face.landmarks])[self._pixels]
        recent = look if self._recent is None else self._recent
        self._recent = look + np.float32(math.exp(-elapsed / MEMORY_SECONDS)) * (recent - look)
        correlation = float(look @ recent) / (math.sqrt((look @ look) * (recent @ recent)) + 1e-9)
        least, self._least = self._least, SAME_PERSON if correlation > STEADY else SAME_IN_MOTION
        return correlation >= least
