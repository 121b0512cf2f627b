"""What a recognizer asks of a front end. One instance serves one stream."""

from dataclasses import dataclass
from typing import Protocol

from mcgurk.events import FaceStatus
from mcgurk.features import Array, Features, Image


@dataclass(frozen=True)
class Mouth:
    """The mouth AAM's fit."""

    coefficients: Features  # one frame: its shape, then texture, parameters
    lips: Array  # (points, 2): the outer contour, then the inner one
    covariances: Array  # (points, 3): xx, xy, yy


@dataclass(frozen=True)
class Face:
    """The tracked person in one picture. Geometry is in fractions of the picture's size."""

    person: int  # goes up when the tracker moves to someone else
    measurements: Array  # (11,) lip measurements from the landmarks
    quality: float  # 1 for a clear view of a live mouth, 0 for no evidence
    problem: str | None  # covered, blurred, dark, small, turned or frozen
    box: tuple[float, float, float, float]  # left, top, right, bottom
    mouth: Mouth | None = None

    def status(self) -> FaceStatus:
        mouth = self.mouth
        return FaceStatus(
            box=self.box,
            lips=mouth.lips.astype(float).round(4).tolist() if mouth else [],
            covariances=mouth.covariances.astype(float).round(9).tolist() if mouth else [],
            quality=round(self.quality, 2),
            problem=self.problem,
        )


class Tracker(Protocol):
    def track(self, image: Image, time: float) -> Face | None:
        """Follow one person through RGB pictures, given in order of time."""

    def with_mouth(self) -> Face | None:
        """The last face found, with its mouth fitted."""


class AudioFrontend(Protocol):
    delay: int  # frames by which the output lags the input; the recognizer drops that many first

    def process(self, samples: Array) -> Features:
        """Turn one block of samples into one block of frames."""


class VisualFrontend(Protocol):
    delay: int  # as for audio

    def observe(self, face: Face | None, time: float) -> None:
        """Take one picture's result. Times rise, in seconds from the start of the first block."""

    def process(self) -> Features:
        """Give the next block of frames. Its pictures, but for PICTURE_MARGIN, were observed."""
