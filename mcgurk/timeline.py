"""Puts a caller's sound, with its own rate and clock, on the stream's even 16 kHz clock."""

from bisect import bisect_right
from collections import deque

import numpy as np
import soxr

from mcgurk.errors import MediaError
from mcgurk.features import BLOCK_SAMPLES, SAMPLE_RATE, Array

MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_AMPLITUDE = 1e6  # far past full scale, yet its square still fits a float
# All in seconds.
JITTER = 0.1  # a timestamp this near its expected value is not a gap
DRIFT_MEMORY = 2.0
DRIFT_STEP = 0.004
KEPT_CORRECTIONS = 512


def mono(samples: np.ndarray) -> Array:
    """One channel of floats from (samples,) or (samples, channels), as floats or 16-bit."""
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or not (samples.dtype.kind == "f" or samples.dtype == np.int16):
        raise MediaError("audio must be floats or 16-bit, shaped (samples,) or (samples, channels)")
    if samples.dtype == np.int16:
        samples = samples / np.float32(32768)
    elif not np.abs(samples).max(initial=0) < MAX_AMPLITUDE:
        raise MediaError("the audio holds values that are not samples: NaN, infinite or huge")
    several = samples.ndim == 2 and samples.shape[1] != 1
    return (samples.mean(axis=1) if several else samples.ravel()).astype(np.float32, copy=False)


class Timeline:
    """Stream time counts seconds of sound, gaps included, from `origin` on the caller's clock."""

    def __init__(self, sample_rate: int, origin: float) -> None:
        self._rate, self._count = sample_rate, 0
        self._resampler = (
            soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1) if sample_rate != SAMPLE_RATE else None
        )
        self._pending = np.zeros(0, np.float32)
        # (stream time, the caller's time minus the stream's from then on)
        self._offsets = deque([(0.0, origin)], KEPT_CORRECTIONS)
        self._drift = 0.0
        self._last_error = 0.0

    @property
    def end(self) -> float:
        return self._count / self._rate

    def to_stream(self, time: float) -> float:
        # Rounded, so that a clock's origin cannot move a picture across a block's edge.
        return round(time - self._offsets[-1][1], 4)

    def to_caller(self, seconds: float) -> float:
        index = bisect_right(self._offsets, seconds, key=lambda entry: entry[0])
        return seconds + self._offsets[max(index - 1, 0)][1]

    def append(self, samples: Array, time: float | None) -> None:
        """Add sound whose first sample has the caller's `time`, or which follows on if None."""
        if time is not None and len(samples):
            self._follow(time - self._offsets[-1][1] - self.end, len(samples) / self._rate)
        self._add(samples)

    def fill(self, seconds: float) -> None:
        self._add(np.zeros(round(seconds * self._rate), np.float32))

    def close(self) -> Array:
        """Drain the resampler. Gives the samples that are not yet in a block."""
        self._add(np.zeros(0, np.float32), last=True)
        return self._pending

    def has_block(self) -> bool:
        return len(self._pending) >= BLOCK_SAMPLES

    def next_block(self) -> Array:
        """Short of samples, it is completed with silence."""
        block, self._pending = self._pending[:BLOCK_SAMPLES], self._pending[BLOCK_SAMPLES:]
        return (
            block if len(block) == BLOCK_SAMPLES else np.pad(block, (0, BLOCK_SAMPLES - len(block)))
        )

    def _add(self, samples: Array, last: bool = False) -> None:
        self._count += len(samples)
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last)
        self._pending = np.concatenate([self._pending, samples])

    def _follow(self, error: float, seconds: float) -> None:
        previous, self._last_error = self._last_error, error
        if error > JITTER:
            self.fill(error)
        elif error >= -JITTER:
            self._drift += (error - self._drift) * min(seconds / DRIFT_MEMORY, 1)
            if abs(self._drift) > DRIFT_STEP:
                self._shift(self._drift)
        elif abs(error - previous) < seconds / 2:
            # Twice as far behind: the caller's clock was set back. No sound is dropped for it.
            self._shift(error)

    def _shift(self, seconds: float) -> None:
        self._offsets.append((self.end, self._offsets[-1][1] + seconds))
        self._drift = 0.0
