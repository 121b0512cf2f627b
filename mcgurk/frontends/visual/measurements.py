"""Eleven scale-free measurements of the lips, taken from face-mesh landmarks."""

import numpy as np
from numpy.typing import NDArray

from mcgurk.features import Array

# Points in a plane are complex numbers, x + iy, so that a similarity is a product and a sum.
Points = NDArray[np.complex64]

# Indices into MediaPipe's face mesh. Each contour starts at the corner on the picture's left.
OUTER_LIP = np.array(
    [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185]
)
INNER_LIP = np.array(
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 415, 310, 311, 312, 13, 82, 81, 80, 191]
)
LIPS = np.concatenate([OUTER_LIP, INNER_LIP])
_PREVIOUS = np.arange(len(INNER_LIP)) - 1
OUTER_EYE_CORNERS, MOUTH_CORNERS = (33, 263), (61, 291)
# Eye corners, forehead and nose: points that speech does not move.
ANCHORS = np.array([33, 133, 362, 263, 9, 168, 197, 129, 358, 2])

NAMES = (
    "upper_lip",
    "lower_lip",
    "opening",
    "width",
    "jaw",
    "area",
    "side_opening",
    "upper_drop",
    "corner_drop",
    "lower_drop",
    "chin_drop",
)


def lip_opening(point: Points) -> float:
    return abs(point.item(13) - point.item(14)) / abs(point.item(10) - point.item(152))


def measure_lips(point: Points) -> Array:
    """(mesh points,) -> (11,), in the order of NAMES."""
    at = point.item  # plain numbers are several times as fast as NumPy's
    height = abs(at(10) - at(152))
    eyes = abs(at(133) - at(362))
    bridge = (at(133) + at(362)) / 2
    contour = point[INNER_LIP] - bridge
    twice_area = abs(np.vdot(contour, contour[_PREVIOUS]).imag)
    return np.array(
        [
            abs(at(13) - at(0)) / height,
            abs(at(14) - at(17)) / height,
            lip_opening(point),
            abs(at(78) - at(308)) / eyes,
            abs(at(13) - at(152)) / height,
            twice_area / (height * eyes),
            (abs(at(311) - at(402)) + abs(at(81) - at(178))) / (2 * height),
            abs(at(13) - bridge) / eyes,
            abs((at(78) + at(308)) / 2 - bridge) / eyes,
            abs(at(14) - bridge) / eyes,
            abs(at(152) - bridge) / eyes,
        ],
        np.float32,
    )
