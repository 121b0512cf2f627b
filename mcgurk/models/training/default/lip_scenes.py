"""Training scenes for the lip network: measured sentences, with made-up pauses and people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcgurk.decoder.units import SILENCE
from mcgurk.features import Array, Indices
from mcgurk.frontends.network import FRAMES_PER_STEP
from mcgurk.frontends.visual.lip_network import MEASUREMENTS, lip_inputs
from mcgurk.frontends.visual.measurements import NAMES

STEPS = 80
OPENING = NAMES.index("opening")
# These follow the head's pitch, and differ most between a tracked video and single pictures.
DRIFT = np.array([0.8 if name.endswith("_drop") else 0.2 for name in NAMES], np.float32)


@dataclass(frozen=True)
class LipSentence:
    speaker: str
    words: Sequence[str]
    measurements: Array  # (steps, MEASUREMENTS)
    labels: Indices  # (2 steps,) HMM states
    cuts: Sequence[int]  # the step at which each word starts, and the last one ends


class LipScenes:
    """`measured` sentences lack their pauses; `filmed` ones are whole clips."""

    def __init__(
        self, measured: Sequence[LipSentence], filmed: Sequence[LipSentence], seed: int
    ) -> None:
        self._random = random = np.random.default_rng(seed)
        self._measured, self._filmed = _by_speaker(measured), _by_speaker(filmed)
        frames = [np.concatenate([s.measurements for s in own]) for own in self._measured]
        self.spread = np.mean([own.std(axis=0) for own in frames], axis=0)
        self._centres = np.array([own.mean(axis=0) for own in frames])
        self._rests = [own[np.argsort(own[:, OPENING])[: len(own) // 2]] for own in frames]
        self._pauses = [
            pause
            for own in self._filmed
            for s in own[:40]
            for pause in (s.measurements[: s.cuts[0] - 4], s.measurements[s.cuts[-1] + 4 :])
            if len(pause) > 6
        ]
        self._white = random.standard_normal((1 << 14, MEASUREMENTS), np.float32)
        slow = np.apply_along_axis(np.convolve, 0, self._white, np.hanning(40), "valid")
        self._slow = (slow / slow.std()).astype(np.float32)

    def draw(self, jitter: float = 0) -> tuple[Array, Array, Indices]:
        """The network's inputs for a good camera and for a worse one, and the labels.

        The worse one always has `jitter`, in the measurements' standard deviations.
        """
        random = self._random
        speed = random.uniform(0.72, 1.2)
        steps = int(STEPS * speed) + 3
        make = self._from_clips if random.random() < 0.12 else self._from_measurements
        source, labels = make(steps)
        position = np.arange(STEPS) * speed + random.random()
        frames = FRAMES_PER_STEP * position[0] + (np.arange(FRAMES_PER_STEP * STEPS) + 0.5) * speed
        whole, part = position.astype(int), (position % 1)[:, None].astype(np.float32)
        lips = self._disguise(source[whole] * (1 - part) + source[whole + 1] * part)

        fresh = np.ones(STEPS, bool)
        clean = lip_inputs(lips, fresh, np.zeros((3, MEASUREMENTS), np.float32))
        lips = lips + self._noise(self._white, STEPS) * self.spread * jitter
        fault = random.random()
        if fault < 0.08:
            fresh = np.diff(np.floor(np.arange(STEPS + 1) * random.uniform(0.18, 0.7))) > 0
        elif fault < 0.16:
            start = random.integers(STEPS)
            fresh[start : start + random.integers(1, 12)] = False
        elif fault < 0.24:
            lips = lips + self._noise(self._white, STEPS) * self.spread * random.uniform(0.1, 0.7)
        fresh[0] = True
        worse = lip_inputs(lips, fresh, np.zeros((3, MEASUREMENTS), np.float32))
        return clean, worse, labels[frames.astype(int)]

    def _disguise(self, lips: Array) -> Array:
        """Another face's proportions, timing and pose."""
        random = self._random
        centre = lips.mean(axis=0)
        gain = np.exp(random.normal(0, 0.2) + random.normal(0, 0.17, MEASUREMENTS))
        mixing = np.diag(gain) + random.normal(0, 0.06, (MEASUREMENTS, MEASUREMENTS))
        moved = (lips - centre) / self.spread
        moved += random.normal(0, 0.15, MEASUREMENTS) * (np.sqrt(1 + moved**2) - 1.3)
        moved[1:-1] += random.normal(0, 0.1, MEASUREMENTS) * (moved[2:] - moved[:-2])
        moved = moved @ mixing
        moved += self._noise(self._slow, STEPS) * DRIFT * random.random()
        one, other = self._centres[random.integers(len(self._centres), size=2)]
        return (centre + (one - other) * random.random() * 0.7 + moved * self.spread).astype("f4")

    def _from_clips(self, steps: int) -> tuple[Array, Indices]:
        speakers = self._filmed
        main = self._random.random() < 0.6
        own = max(speakers, key=len) if main else speakers[self._random.integers(len(speakers))]
        clips = [own[index] for index in self._random.integers(len(own), size=2)]
        labels = np.concatenate([clip.labels for clip in clips])
        return np.concatenate([clip.measurements for clip in clips])[:steps], labels

    def _from_measurements(self, steps: int) -> tuple[Array, Indices]:
        """Half of the scenes are words out of order, so that no word order can be learnt."""
        random = self._random
        speaker = int(random.integers(len(self._measured)))
        own, shuffled = self._measured[speaker], random.random() < 0.5
        lips = np.zeros((steps + 160, MEASUREMENTS), np.float32)
        labels = np.full(FRAMES_PER_STEP * len(lips), SILENCE, np.int32)
        end, pause = 0, int(random.integers(30))
        while end < steps:
            sentence = own[random.integers(len(own))]
            first = int(random.integers(len(sentence.words))) if shuffled else 0
            last = min(
                first + (int(random.integers(1, 5)) if shuffled else 99), len(sentence.words)
            )
            begin, stop = sentence.cuts[first], sentence.cuts[last]
            piece, start = sentence.measurements[begin:stop], end + pause
            lips[start : start + len(piece)] = piece
            labels[2 * start : 2 * (start + len(piece))] = sentence.labels[2 * begin : 2 * stop]
            if pause:
                self._rest(lips, end, start, speaker)
            elif end:
                lips[end - 1 : end + 1] += np.outer([1, -1], lips[end] - lips[end - 1]) / 3
            end = start + len(piece)
            pause = 0 if shuffled and random.random() < 0.55 else int(random.integers(3, 30))
        return lips[:steps], labels

    def _rest(self, lips: Array, start: int, end: int, speaker: int) -> None:
        """Fill a pause with a resting mouth that fidgets as a filmed one did."""
        random, length = self._random, end - start
        rests, fidget = self._rests[speaker], self._pauses[random.integers(len(self._pauses))]
        poses = rests[(len(rests) * random.random() ** 2 * random.uniform(0.5, 1, 3)).astype(int)]
        back_and_forth = np.resize(np.concatenate([fidget, fidget[::-1]]), (length, MEASUREMENTS))
        rest = poses.mean(axis=0) + back_and_forth - fidget.mean(axis=0)
        rest += self._noise(self._slow, length) * self.spread * 0.5 * random.random() ** 2
        steps = np.arange(1, length + 1)[:, None]
        if start:
            rest += (lips[start - 1] - rest) * np.exp(-((steps / random.uniform(2, 8)) ** 2))
        rest += (lips[end] - rest) * np.exp(-((steps[::-1] / random.uniform(1.5, 6)) ** 2))
        jitter = self._noise(self._white, length) * self.spread * random.uniform(0, 0.25)
        lips[start:end] = rest + jitter

    def _noise(self, track: Array, length: int) -> Array:
        start = self._random.integers(len(track) - length)
        return track[start : start + length]


def _by_speaker(sentences: Sequence[LipSentence]) -> list[list[LipSentence]]:
    speakers: dict[str, list[LipSentence]] = {}
    for sentence in sentences:
        speakers.setdefault(sentence.speaker, []).append(sentence)
    return list(speakers.values())
