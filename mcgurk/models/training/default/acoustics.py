"""Made-up rooms, microphones, voices and noises, each for one training scene."""

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from mcgurk.features import SAMPLE_RATE, Array
from mcgurk.models.training.default.corpus import FRAME_SAMPLES

FRAMES = 192
SAMPLES = FRAMES * FRAME_SAMPLES
TRANSFORM_SIZE = 65536  # leaves room for the reverberation's tail


def filtered(samples: Array, response: np.ndarray) -> Array:
    return irfft(rfft(samples, TRANSFORM_SIZE) * response)[:SAMPLES]


def room(random: np.random.Generator) -> np.ndarray:
    """A direct path and a noise tail that decays by 60 dB in 0.15 to 0.9 s."""
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    impulse = random.standard_normal(len(time)) * 1e-3 ** (time / random.uniform(0.15, 0.9))
    impulse[: random.integers(20, 200)] = 0
    impulse *= 10 ** (-random.uniform(-4, 14) / 20) / np.linalg.norm(impulse)
    impulse[0] = 1
    return rfft(impulse / np.linalg.norm(impulse), TRANSFORM_SIZE).astype(np.complex64)


def microphone(random: np.random.Generator) -> Array:
    """An uneven response; one in five is a telephone's or otherwise narrow."""
    hertz = rfftfreq(TRANSFORM_SIZE, 1 / SAMPLE_RATE) + 1
    decibels = np.interp(np.log(hertz), np.linspace(4.4, 9, 8), random.normal(0, 4, 8))
    response = 10 ** (decibels / 20) / (1 + (random.uniform(20, 200) / hertz) ** 2)
    if random.random() < 0.2:
        low, high = random.uniform(50, 350), random.choice([3400, 3800, 3800, 5500])
        response /= (1 + (low / hertz) ** 4) * (1 + (hertz / high) ** random.uniform(16, 70))
    return response.astype(np.float32)


def voice(random: np.random.Generator) -> Array:
    """Colours the speech but not the noise. A soft voice near the microphone is mostly bass."""
    hertz = rfftfreq(TRANSFORM_SIZE, 1 / SAMPLE_RATE) + 1
    tilt = (1 + (hertz / random.uniform(150, 700)) ** 2) ** random.uniform(-0.5, 0.12)
    ripple = np.interp(np.log(hertz), np.linspace(4.4, 9, 8), random.normal(0, 3, 8))
    return (tilt * 10 ** (ripple / 20) / (1 + (70 / hertz) ** 4)).astype(np.float32)


def machine(random: np.random.Generator) -> Array:
    """A machine: shaped noise with a hum's harmonics and a beat."""
    hertz = rfftfreq(TRANSFORM_SIZE, 1 / SAMPLE_RATE) + 20
    shape = microphone(random) * hertz ** -random.uniform(0, 1.1)
    shape *= 1 + random.uniform(0, 12) * np.cos(np.pi * hertz / random.uniform(50, 600)) ** 400
    noise = filtered(random.standard_normal(TRANSFORM_SIZE, np.float32), shape)
    beat = np.sin(np.arange(SAMPLES) * 2 * np.pi * random.uniform(0.5, 25) / SAMPLE_RATE)
    return (noise / noise.std() * (1 + random.random() ** 2 * beat)).astype(np.float32)


def melody(random: np.random.Generator) -> Array:
    """A few instruments, plucked or bowed. Their notes have harmonics and vibrato, as vowels do."""
    sound, cycle = np.zeros(SAMPLES, np.float32), np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    for _ in range(random.integers(1, 5)):
        pitch, beat = 55 * 2 ** random.uniform(0, 4), random.uniform(0.1, 0.6)
        harmonics = np.arange(1, min(int(4000 / pitch), 30) + 1)
        gains = random.lognormal(0, 0.8, len(harmonics)) / harmonics ** random.uniform(0.3, 2)
        wave = gains @ np.sin(np.outer(harmonics, cycle))
        attack, decay = np.exp(random.uniform([-5, -2], [-2, 1.5]))
        vibrato, start = 0.02 * random.random() ** 2, 0
        while start < SAMPLES:
            length = int(beat * random.integers(1, 4) * SAMPLE_RATE)
            time = np.arange(min(length, SAMPLES - start)) / SAMPLE_RATE
            hertz = pitch * 2 ** (random.integers(-5, 8) / 12) * (1 + vibrato * np.sin(35 * time))
            places = (np.cumsum(hertz) * len(wave) / SAMPLE_RATE).astype(int) % len(wave)
            edges = (np.minimum(time, time[::-1]) / attack).clip(max=1)
            sound[start : start + len(time)] += wave[places] * edges * np.exp(-time / decay)
            start += length
    return filtered(sound, room(random) * microphone(random))
