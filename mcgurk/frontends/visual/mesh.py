"""MediaPipe's face detector and face mesh, run by ONNX Runtime."""

import cmath
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numba import njit

from mcgurk.features import Array, Image
from mcgurk.frontends.network import open_session
from mcgurk.frontends.visual.measurements import OUTER_EYE_CORNERS, Points

SHIPPED = Path(__file__).parents[2] / "models" / "tracker"
DETECTOR_SIDE = 128
MESH_SIDE = 192
MARGIN = 1.5  # the mesh expects a window this many times the face's size
# MediaPipe's eye heads are left out for speed. On average they move the corners this far inwards.
EYE_CORNER_BIAS = 0.012


def _cells(cells: int, boxes_per_cell: int) -> Points:
    steps = (np.arange(cells) + 0.5) / cells - 0.5
    return np.repeat(steps + 1j * steps[:, None], boxes_per_cell)


CELLS = np.concatenate([_cells(16, 2), _cells(8, 6)])


@dataclass(frozen=True)
class Window:
    """A square in a picture, at any angle."""

    centre: complex
    across: complex  # the top edge, from left to right

    def overlaps(self, other: "Window") -> bool:
        """Whether two windows, each round a face, hold the same one."""
        return abs(self.centre - other.centre) < max(abs(self.across), abs(other.across)) / 3

    def place(self, share: complex) -> complex:
        """Where a point is, given in shares of the side from the top left corner."""
        return complex(self.centre + self.across * (share - (0.5 + 0.5j)))

    def cut(self, image: Image, side: int, border: int = cv2.BORDER_REPLICATE) -> Image:
        step, corner = self.across / side, self.place(0)
        to_image = np.array(
            [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, to_image, (side, side), flags=flags, borderMode=border)
        return np.asarray(crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB))


@dataclass(frozen=True)
class Sighting:
    """A face, cut out upright, with its landmarks."""

    size: complex  # of the whole picture
    window: Window
    crop: Image  # (MESH_SIDE, MESH_SIDE, 3)
    points: Points  # (468,) in the pixels of `crop`
    depths: Array  # (468,) in the same unit
    presence: float  # log odds that this is a face

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.crop, cv2.COLOR_RGB2GRAY).astype(np.float32)

    def in_picture(self, points: Points) -> Points:
        return self.window.place(0) + self.window.across / MESH_SIDE * points

    @cached_property
    def next_window(self) -> Window:
        left, right = OUTER_EYE_CORNERS
        roll = cmath.rect(1, cmath.phase(self.points[right] - self.points[left]))
        low, high = bounds(self.points * roll.conjugate())
        side = MARGIN * max((high - low).real, (high - low).imag) / MESH_SIDE
        centre = self.window.place(roll * (low + high) / 2 / MESH_SIDE)
        return Window(centre, self.window.across * roll * side)


@njit(cache=True, nogil=True)
def bounds(points: Points) -> tuple[complex, complex]:
    """The top left and bottom right corners of the box round some points."""
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


@cache
def network(name: str) -> onnxruntime.InferenceSession:
    return open_session((SHIPPED / f"{name}.onnx").read_bytes())


def detect_faces(image: Image, window: Window) -> list[Window]:
    """Where to run the mesh, for each face that spans about a sixth of the window or more."""
    crop = window.cut(image, DETECTOR_SIDE, cv2.BORDER_CONSTANT)
    planes = _planes(crop) * np.float32(2) - np.float32(1)
    boxes, scores = network("detector").run(None, {"picture": planes})
    faces: list[Window] = []
    for anchor in sorted(np.flatnonzero(scores > 0), key=lambda anchor: -scores[anchor, 0]):
        shift, size, left_eye, right_eye = boxes[anchor, :8].view(np.complex64) / DETECTOR_SIDE
        centre = complex(window.centre + window.across * (CELLS[anchor] + shift))
        roll = np.exp(1j * np.angle(right_eye - left_eye))
        face = Window(centre, complex(window.across * roll * size.real * MARGIN))
        if not any(map(face.overlaps, faces)):
            faces.append(face)
    return faces


def find_landmarks(image: Image, window: Window) -> Sighting | None:
    crop = window.cut(image, MESH_SIDE)
    landmarks, presence = network("mesh").run(None, {"picture": _planes(crop)})
    if presence.item() < 0:
        return None
    points = landmarks[:, 0] + np.complex64(1j) * landmarks[:, 1]
    shift = EYE_CORNER_BIAS * (points[362] - points[133])
    points[133], points[362] = points[133] + shift, points[362] - shift
    size = complex(image.shape[1], image.shape[0])
    return Sighting(size, window, crop, points, landmarks[:, 2], presence.item())


@njit(cache=True, nogil=True)
def _planes(crop: Image) -> Array:
    """(1, 3, side, side), from 0 to 1."""
    side, pixels = len(crop), crop.ravel()
    planes = np.empty((3, side * side), np.float32)
    for pixel in range(side * side):
        for colour in range(3):
            planes[colour, pixel] = pixels[3 * pixel + colour] * np.float32(1 / 255)
    return planes.reshape(1, 3, side, side)
