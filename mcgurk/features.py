"""The clock and the uncertain features that front ends and the decoder share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
# A stream advances in whole blocks, so that the cut of its input cannot change any arithmetic.
BLOCK_SECONDS = 0.08
BLOCK_SAMPLES = round(SAMPLE_RATE * BLOCK_SECONDS)
# A picture this near a block's end goes with the next block, so that none has to wait for it.
PICTURE_MARGIN = 0.01

Array = NDArray[np.float32]
Indices = NDArray[np.int32]
Image = NDArray[np.uint8]


@dataclass(frozen=True)
class Features:
    """Estimates of clean features. A frame whose variances are infinite is missing."""

    mean: Array  # (frames, dimensions), always finite
    variance: Array  # (frames, dimensions)

    @classmethod
    def missing(cls, frames: int, dimensions: int) -> "Features":
        shape = (frames, dimensions)
        return cls(np.zeros(shape, np.float32), np.full(shape, np.inf, np.float32))

    @classmethod
    def join(cls, parts: "list[Features]") -> "Features":
        return cls(
            np.concatenate([part.mean for part in parts]),
            np.concatenate([part.variance for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, frames: slice) -> "Features":
        return Features(self.mean[frames], self.variance[frames])
