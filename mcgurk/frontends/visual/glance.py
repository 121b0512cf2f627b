"""Tells from a few pixels that a mouth has not moved, which spares a run of the face mesh."""

import numpy as np
from numba import njit

from mcgurk.features import Array, Image
from mcgurk.frontends.visual.measurements import MOUTH_CORNERS
from mcgurk.frontends.visual.mesh import Sighting

COLUMNS, ROWS = 16, 12  # of square cells
CELL = 0.08  # of the mouth's width
SAMPLES = 4  # along a cell's side, whose mean hides a sensor's noise
UNMOVED = 0.25  # the most that a cell may change, in the cells' standard deviations


class Glance:
    def __init__(self, image: Image, sighting: Sighting) -> None:
        left, right = sighting.in_picture(sighting.points[list(MOUTH_CORNERS)]).tolist()
        self._cell = (right - left) * CELL
        self._corner = (left + right - self._cell * complex(COLUMNS, ROWS)) / 2
        self._shape, self._cells = image.shape, self._look(image)

    def unmoved(self, image: Image) -> bool:
        return image.shape == self._shape and _alike(self._cells, self._look(image))

    def _look(self, image: Image) -> Array:
        return _cells(image[..., 1] if image.ndim == 3 else image, self._corner, self._cell)


@njit(cache=True, nogil=True)
def _cells(plane: Image, corner: complex, cell: complex) -> Array:
    height, width = plane.shape
    cells, step = np.zeros((ROWS, COLUMNS), np.float32), cell / SAMPLES
    for down in range(ROWS * SAMPLES):
        for across in range(COLUMNS * SAMPLES):
            place = corner + step * complex(across, down)
            x, y = min(max(int(place.real), 0), width - 1), min(max(int(place.imag), 0), height - 1)
            cells[down // SAMPLES, across // SAMPLES] += plane[y, x]
    return cells


@njit(cache=True, nogil=True)
def _alike(before: Array, after: Array) -> bool:
    return bool(np.abs(after - before).max() < UNMOVED * before.std())
