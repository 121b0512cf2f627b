"""A made-up language whose phones are bands of noise, with a mouth shape for each."""

import json
import wave

import numpy as np

from mcgurk.evaluation.recordings import Recording
from mcgurk.features import Features
from mcgurk.frontends.base import Face, Mouth
from mcgurk.manifest import Clip
from mcgurk.transcription import Tracked

CENTRES = {"ä": 400, "ö": 900, "ü": 1700, "ß": 3000}  # Hz
WORDS = {"да": "äö", "нет": "üä", "öl": "äßü", "stop": "ßö"}
COEFFICIENTS = 32


def face(values, variance=0.01, quality=1.0, person=0):
    mean = np.array([values], np.float32)
    coefficients = Features(mean, np.full_like(mean, variance))
    points = np.zeros((2, 3), np.float32)
    mouth = Mouth(coefficients, points[:, :2], points)
    return Face(person, np.zeros(11), quality, None, (0, 0, 1, 1), mouth)


def say(text, random, pause=0.4, words=WORDS):
    """A recording with sound and tracked faces."""
    phones = [(phone, random.uniform(0.1, 0.16)) for word in text.split() for phone in words[word]]
    sounds, mouths = [], []
    for phone, seconds in [(None, pause), *phones, (None, pause)]:
        size = int(seconds * 100) * 160
        sound, mouth = 3e-4 * random.normal(size=size), np.zeros(COEFFICIENTS)
        if phone:
            distance = np.log((np.fft.rfftfreq(size, 1 / 16000) + 1) / CENTRES[phone])
            band = np.fft.irfft(np.fft.rfft(sound) * np.exp(-((distance / 0.25) ** 2)))
            sound = sound + 0.1 * band / band.std()
            mouth[list(CENTRES).index(phone)] = 2
        sounds.append(sound)
        mouths += [mouth] * (size // 160)
    faces = [
        Tracked(index / 25, face(mouth + 0.1 * random.normal(size=COEFFICIENTS)))
        for index, mouth in enumerate(mouths[::4])
    ]
    clip = Clip(id=text, media="unused", text=text)
    return Recording(clip, np.concatenate(sounds).astype(np.float32), faces)


def corpus(clips=24, pause=0.4):
    random = np.random.default_rng(0)
    texts = (" ".join(random.choice(list(WORDS), random.integers(1, 4))) for _ in range(clips))
    return [say(text, random, pause) for text in texts]


def write_manifest(folder, recordings):
    lines = []
    for index, recording in enumerate(recordings):
        with wave.open(str(folder / f"{index}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes((recording.samples * 32767).astype("<i2").tobytes())
        clip = recording.clip
        lines.append(json.dumps({"media": f"{index}.wav", "text": clip.text, "words": clip.words}))
    (folder / "clips.jsonl").write_text("\n".join(lines))
    return folder / "clips.jsonl"
