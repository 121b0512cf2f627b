"""The training speech, decoded once into one file of samples."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from rich.progress import track

from mcgurk.capture.media import read_samples
from mcgurk.features import SAMPLE_RATE, Array
from mcgurk.manifest import Clip, read_manifest

FRAME_RATE = 50
FRAME_SAMPLES = SAMPLE_RATE // FRAME_RATE
FULL_SCALE = 32767

# How often each kind of speech starts a training scene.
SHARES = {
    "read": 0.52,
    "commands": 0.13,
    "spelling": 0.12,
    "accents": 0.07,
    "digits": 0.03,
    "grid": 0.105,
    "grid_others": 0.025,  # GRID's few clips of people other than its main speaker
}
HELD_OUT_SPEAKERS = {"s26", "s32"}


@dataclass(frozen=True)
class Recording:
    clip: Clip
    kind: str
    frames: slice  # its place among the corpus's frames

    @property
    def held_out(self) -> bool:
        """Kept for tuning: two GRID speakers, and one in 25 of the others' people or clips."""
        if self.kind == "grid_others":
            return self.clip.speaker in HELD_OUT_SPEAKERS
        key = self.clip.id if self.kind in ("grid", "digits") else self.clip.speaker
        return zlib.crc32(key.encode()) % 25 == 0


@dataclass(frozen=True)
class Corpus:
    recordings: list[Recording]
    audio: np.ndarray  # (frames, FRAME_SAMPLES) int16

    def samples(self, frames: slice) -> Array:
        return self.audio[frames].ravel() * np.float32(1 / FULL_SCALE)


def load_corpus(data: Path, more: Sequence[Path], work: Path) -> Corpus:
    """`more` holds LibriSpeech or Speech Commands, each in its own layout."""
    clips = _training_clips(data, more)
    samples_file, bounds_file = work / "samples.int16", work / "bounds.npy"
    if not bounds_file.exists():
        np.save(bounds_file, _pack([clip for clip, _ in clips], samples_file))
    bounds = np.load(bounds_file).tolist()
    recordings = [
        Recording(clip, kind, slice(start, end))
        for (clip, kind), start, end in zip(clips, bounds[:-1], bounds[1:], strict=True)
    ]
    audio = np.asarray(np.memmap(samples_file, np.int16, "r"))
    return Corpus(recordings, audio.reshape(-1, FRAME_SAMPLES))


def _training_clips(data: Path, more: Sequence[Path]) -> list[tuple[Clip, str]]:
    test_speakers = {clip.speaker for clip in read_manifest(data / "read" / "test.jsonl")}
    lossless = {
        clip.id: clip
        for folder in more
        for clip in _librispeech_clips(folder)
        if clip.speaker not in test_speakers
    }
    clips = [(clip, "read") for clip in lossless.values()]
    for name in ("read", "commands", "spelling", "accents", "digits", "grid"):
        clips += [
            (clip, "grid_others" if name == "grid" and clip.speaker != "s1" else name)
            for clip in read_manifest(data / name / "train.jsonl")
            if clip.id not in lossless
        ]
    known = {clip.id for clip, _ in clips}
    words = (clip for folder in more for clip in _command_clips(folder))
    clips += [(clip, "commands") for clip in words if clip.id not in known]
    return sorted(clips, key=lambda pair: pair[0].media)


def _librispeech_clips(folder: Path) -> list[Clip]:
    clips = []
    for transcript in sorted(folder.rglob("*.trans.txt")):
        for line in transcript.read_text().splitlines():
            name, text = line.split(" ", 1)
            media, speaker = transcript.with_name(f"{name}.flac"), "ls" + name.split("-")[0]
            if media.exists():
                clips.append(Clip(id=name, media=media, speaker=speaker, text=text.lower()))
    return clips


def _command_clips(folder: Path) -> Iterator[Clip]:
    """Without the set's test speakers, whom its own hash of their names picks out."""
    for media in sorted(folder.rglob("*_nohash_*.wav")):
        (speaker, take), word = media.stem.split("_nohash_"), media.parent.name
        place = int(hashlib.sha1(speaker.encode()).hexdigest(), 16) % 2**27 / (2**27 - 1)
        if not 0.1 <= place < 0.2:
            yield Clip(id=f"{word}-{speaker}-{take}", media=media, speaker=speaker, text=word)


def _pack(clips: Sequence[Clip], target: Path) -> list[int]:
    read = lru_cache(maxsize=1)(read_samples)
    bounds = [0]
    with target.open("wb") as file:
        for clip in track(clips, "Decoding speech"):
            samples = read(clip.media)[round(clip.offset * SAMPLE_RATE) :]
            samples = samples[: round(clip.duration * SAMPLE_RATE) if clip.duration else None]
            frames = len(samples) // FRAME_SAMPLES
            whole = samples[: frames * FRAME_SAMPLES].clip(-1, 1)
            file.write((whole * FULL_SCALE).round().astype(np.int16).tobytes())
            bounds.append(bounds[-1] + frames)
    return bounds
