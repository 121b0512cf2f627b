"""A whole clip through a new front end, block by block, as a stream would pass."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from mcgurk.features import (
    BLOCK_SAMPLES,
    BLOCK_SECONDS,
    PICTURE_MARGIN,
    SAMPLE_RATE,
    Array,
    Features,
)
from mcgurk.frontends.base import AudioFrontend, Face, VisualFrontend


def audio_features(frontend: AudioFrontend, samples: Array, frame_rate: int) -> Features:
    frames = len(samples) * frame_rate // SAMPLE_RATE
    padded = np.zeros(_blocks(frames + frontend.delay + 1, frame_rate) * BLOCK_SAMPLES, np.float32)
    padded[: len(samples)] = samples
    blocks = [frontend.process(block) for block in padded.reshape(-1, BLOCK_SAMPLES)]
    return Features.join(blocks)[frontend.delay : frontend.delay + frames]


def visual_features(
    frontend: VisualFrontend,
    faces: Iterable[tuple[float, Face | None]],
    frames: int,
    frame_rate: int,
) -> Features:
    waiting, blocks = deque(faces), []
    for block in range(1, _blocks(frames + frontend.delay, frame_rate) + 1):
        until = round(block * BLOCK_SECONDS - PICTURE_MARGIN, 4)
        while waiting and round(waiting[0][0], 4) < until:
            time, face = waiting.popleft()
            frontend.observe(face, time)
        blocks.append(frontend.process())
    return Features.join(blocks)[frontend.delay : frontend.delay + frames]


def frame_power(samples: Array, frame_rate: int) -> Array:
    size = SAMPLE_RATE // frame_rate
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return np.einsum("ts,ts->t", frames, frames) / np.float32(size)


def _blocks(frames: int, frame_rate: int) -> int:
    return math.ceil(frames / round(BLOCK_SECONDS * frame_rate))
