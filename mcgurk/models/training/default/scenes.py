"""Training scenes for the audio network: speech in a made-up room, microphone and noise."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
import soxr

from mcgurk.decoder.units import SILENCE, WORD_EDGE, Units
from mcgurk.features import SAMPLE_RATE, Array, Indices
from mcgurk.models.training.default import acoustics
from mcgurk.models.training.default.acoustics import FRAMES, SAMPLES
from mcgurk.models.training.default.corpus import FRAME_SAMPLES, SHARES, Corpus, Recording

UNKNOWN = -100  # the label that the loss skips
VARIANTS = 200  # of rooms, of microphones and of voices
ALONE_SHARE = 0.15  # of the read scenes, whose words are cut apart
BABBLE_SECONDS, BABBLE_TRACKS = 60, 40

Item = TypeVar("Item")


@dataclass(frozen=True)
class Scene:
    clean: Array
    noisy: Array
    labels: Indices
    speed: float


class Scenes:
    def __init__(
        self,
        corpus: Corpus,
        recordings: Sequence[Recording],
        labels: np.ndarray,
        units: Units,
        noises: Sequence[Array],
        seed: int,
    ) -> None:
        self._corpus, self._labels, self._noises = corpus, labels, noises
        self._random = random = np.random.default_rng(seed)
        usable = [r for r in recordings if labels[r.frames.start] != UNKNOWN]
        self._by_kind = {kind: [r for r in usable if r.kind == kind] for kind in SHARES}
        self._by_kind["commands"] = _evened(self._by_kind["commands"])
        self._openings, self._closings = np.zeros((2, len(units.chains) + 1), bool)
        for name, (state,) in units.chains.items():
            self._openings[state] = name.startswith(WORD_EDGE)
            self._closings[state] = name.endswith(WORD_EDGE)
        self._by_speaker: dict[str, list[Recording]] = {}
        for recording in usable:
            self._by_speaker.setdefault(recording.clip.speaker, []).append(recording)
        self._kinds = [
            kind for kind in SHARES if self._by_kind[kind] for _ in range(round(200 * SHARES[kind]))
        ]
        self._rooms = [acoustics.room(random) for _ in range(VARIANTS)]
        self._microphones = [acoustics.microphone(random) for _ in range(VARIANTS)]
        self._voices = [acoustics.voice(random) for _ in range(VARIANTS)]
        self._hiss = random.standard_normal(20 * SAMPLES, np.float32)
        self._coloured = [acoustics.machine(random) for _ in range(VARIANTS // 2)]
        self._babble = [self.babble(int(random.integers(3, 24))) for _ in range(BABBLE_TRACKS)]

    def draw(self) -> Scene:
        random = self._random
        speed = random.uniform(0.87, 1.3)
        clean, labels = self._speech(speed)
        if random.random() < 0.45:
            clean = acoustics.filtered(clean, self._pick(self._voices))
        speaking = labels != SILENCE
        power = np.square(clean.reshape(FRAMES, -1)[speaking]).mean() if speaking.any() else 1.0
        clean /= np.sqrt(power + 1e-12)
        noisy = clean
        if random.random() < 0.25:
            noisy = acoustics.filtered(noisy, self._pick(self._rooms))
        kind = random.random()
        if kind < 0.33:
            noisy = noisy + self._at_snr(self._pick(self._babble), -9, 20)
        elif kind < 0.46:
            noisy = noisy + self._at_snr(self._talk(SAMPLES + 1), -4, 16)
            # Until the target starts, nothing tells a lone rival from a target.
            labels[: speaking.argmax()] = UNKNOWN
        elif kind < 0.70:
            noisy = noisy + self._at_snr(self.environment(), -10, 20)
        elif kind < 0.78:
            noisy = noisy + self._at_snr(self._pick(self._coloured), -10, 22)
        elif kind < 0.81:
            noisy = self._at_snr(self._pick([self._pick(self._babble), self.environment()]), 0, 1)
            clean, labels = 1e-3 * noisy, np.full_like(labels, SILENCE)
        if random.random() < 0.4:
            noisy = acoustics.filtered(noisy, self._pick(self._microphones))
        if random.random() < 0.09:
            limit = np.abs(noisy).max() * np.exp(random.uniform(-3, -0.5))
            noisy = noisy.clip(-limit, limit)
        if random.random() < 0.4:
            noisy = noisy + self._at_snr(self._hiss, 22, 60)
        return Scene(clean, noisy.astype(np.float32, copy=False), labels, speed)

    def babble(self, talkers: int) -> Array:
        length = BABBLE_SECONDS * SAMPLE_RATE
        gains = 10 ** (self._random.uniform(-4, 0, talkers) / 20)
        return np.sum([float(gain) * self._talk(length) for gain in gains], axis=0)

    def _talk(self, length: int) -> Array:
        parts: list[Array] = []
        while sum(map(len, parts)) < length:
            samples = self._corpus.samples(self._pick(self._by_kind["read"]).frames)
            parts.append(samples[self._random.integers(len(samples) // 2) :] / samples.std())
        return np.concatenate(parts)[:length]

    def environment(self) -> Array:
        """The recordings are few, so they are mixed and changed until none can be learnt."""
        random = self._random
        melody = partial(acoustics.melody, random)
        sources: list[Callable[[], Array]] = [*[self._recorded] * 3, melody]
        parts = [self._at_snr(self._pick(sources)(), 0, 10) for _ in range(random.integers(1, 3))]
        return acoustics.filtered(np.sum(parts, axis=0), self._pick(self._microphones))

    def _recorded(self) -> Array:
        rate = np.exp(self._random.uniform(-1, 0.9))
        piece = self._cut(self._pick(self._noises), int(SAMPLES * rate) + 64)
        piece = soxr.resample(piece, rate, 1, "QQ")
        return piece[::-1] if self._random.random() < 0.3 else piece

    def _speech(self, speed: float) -> tuple[Array, Indices]:
        """Clips of one kind, of one person where there are enough, at a changed speed."""
        random = self._random
        frames = int(FRAMES * speed) + 2
        samples = np.zeros((frames, FRAME_SAMPLES), np.float32)
        labels = np.full(frames, SILENCE, np.int32)
        recording = self._pick(self._by_kind[self._pick(self._kinds)])
        position = 0 if random.random() < 0.4 else int(random.integers(40))
        # Or the network would learn that a word said alone is one of the corpus's few commands.
        alone = recording.kind == "read" and random.random() < ALONE_SHARE
        while position < frames - 12:
            room = frames - position
            span = (alone and self._word(recording, room)) or self._excerpt(recording, room)
            end = position + span.stop - span.start
            piece = self._corpus.samples(span).reshape(-1, FRAME_SAMPLES)
            gain = random.uniform(0.7, 1.4) / (np.abs(piece).max() + 1e-6)
            samples[position:end], labels[position:end] = piece * gain, self._labels[span]
            gap = 0 if random.random() < 0.5 else int(random.integers(25))
            position = end + gap + 6 * alone
            own = self._by_speaker[recording.clip.speaker]
            recording = self._pick(own if len(own) > 3 else self._by_kind[recording.kind])
        stretched = soxr.resample(samples.ravel(), speed, 1, "QQ")[:SAMPLES]
        return stretched, labels[((np.arange(FRAMES) + 0.5) * speed).astype(int)]

    def _excerpt(self, recording: Recording, room: int) -> slice:
        first = recording.frames.start
        speech = np.flatnonzero(self._labels[recording.frames] != SILENCE)
        start = max(speech[0] - self._random.integers(1, 22), 0)
        end = min(first + speech[-1] + self._random.integers(4, 22), recording.frames.stop) - first
        if recording.kind == "read" and end - start > room:
            start = max(start, self._random.integers(start - room // 2, end - room // 2))
        return slice(first + start, first + min(end, start + room))

    def _word(self, recording: Recording, room: int) -> slice | None:
        """One word that is slow enough to pass for a command, with any pause around it."""
        own = self._labels[recording.frames]
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        states, ends = own[starts], np.append(starts[1:], len(own))
        pause = states == SILENCE
        first = ~pause & (self._openings[states] | np.roll(self._closings[states] | pause, 1))
        edges = np.flatnonzero(first | pause)
        words = [
            (
                starts[a] - min(starts[a] - starts[a - 1], 10) * (a > 0 and pause[a - 1]),
                starts[b] + min(ends[b] - starts[b], 10) * pause[b],
            )
            for a, b in pairwise(edges)
            if not pause[a] and starts[b] - starts[a] >= max(16, 2.5 * (b - a))
        ]
        if not words:
            return None
        start, end = np.add(self._pick(words), recording.frames.start)
        return slice(start, min(end, start + room))

    def _at_snr(self, noise: Array, low: float, high: float) -> Array:
        piece = self._cut(noise, SAMPLES)
        snr = self._random.triangular(low, low + 0.25 * (high - low), high)
        return piece * np.float32(10 ** (-snr / 20) / (piece.std() + 1e-6))

    def _cut(self, track: Array, length: int) -> Array:
        if len(track) < length:
            return np.resize(track, length)
        start = self._random.integers(len(track) - length + 1)
        return track[start : start + length]

    def _pick(self, items: Sequence[Item]) -> Item:
        return items[int(self._random.integers(len(items)))]


def _evened(recordings: Sequence[Recording]) -> list[Recording]:
    """With rare words repeated, halfway to the commonest on a log scale."""
    counts = Counter(recording.clip.text for recording in recordings)
    most = max(counts.values(), default=0)
    return [r for r in recordings for _ in range(round((most / counts[r.clip.text]) ** 0.5))]
