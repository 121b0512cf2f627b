"""Does each front end's variance rise with its real error: the distance from clean features?"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np

from mcgurk.capture.media import Picture, Sound
from mcgurk.evaluation import degradations
from mcgurk.evaluation.noise import mix
from mcgurk.evaluation.recordings import Recording, load_recordings
from mcgurk.experiments.corpus import Corpus
from mcgurk.features import Array, Features
from mcgurk.frontends.clips import audio_features, visual_features
from mcgurk.manifest import Clip
from mcgurk.models.model import Model
from mcgurk.models.store import load_model
from mcgurk.models.training.classic.progress import watched

SNRS = 30, 20, 10, 5, 0, -5
CLIPS = 16  # of the unseen speakers
BINS = 8
ONSET_SECONDS = 0.8
TURN_STEP = 3  # degrees a picture

Curve = tuple[Array, Array]  # mean predicted variance and mean squared error, in bins of the former
Pairs = Iterable[tuple[Features, Features]]  # clean and spoilt


def calibration_curves(corpus: Corpus) -> dict[str, Curve]:
    """For the shipped models' front ends."""
    unseen = corpus.clips["unseen"]
    clips = unseen[:: max(len(unseen) // CLIPS, 1)][:CLIPS]
    classic, default = load_model("classic"), load_model("default")
    sounds, babble = list(load_recordings(clips)), corpus.test_babble
    return {
        "GMM enhancer": binned(_heard(classic, sounds, babble)),
        "AAM": binned(spoilt_video(classic, clips)),
        "Audio network": binned(_heard(default, sounds, babble)),
        "Lip network": binned(spoilt_video(default, clips)),
    }


def binned(pairs: Pairs) -> Curve:
    """Frames in equal groups by their predicted variance. Missing frames predict nothing."""
    variances, errors = [], []
    for clean, spoilt in pairs:
        present = np.isfinite(clean.variance[:, 0] + spoilt.variance[:, 0])
        variances.append(spoilt.variance[present].mean(axis=1))
        errors.append(np.square(spoilt.mean - clean.mean)[present].mean(axis=1))
    frames = np.stack([np.concatenate(variances), np.concatenate(errors)], axis=1)
    groups = np.array_split(frames[frames[:, 0].argsort()], BINS)
    variance, error = np.transpose([group.mean(axis=0) for group in groups])
    return variance, error


def _heard(model: Model, sounds: Sequence[Recording], babble: Array) -> Pairs:
    rate = model.hmm.frame_rate
    for sound in sounds:
        clean, speech = (
            audio_features(model.audio_frontend(), sound.samples, rate),
            _speech(sound, rate),
        )
        for snr in SNRS:
            noisy = mix(sound.clip, sound.samples, babble, snr)
            yield clean[speech], audio_features(model.audio_frontend(), noisy, rate)[speech]


def spoilt_video(model: Model, clips: Sequence[Clip]) -> Pairs:
    """Each clip is spoilt in several graded ways, once the tracker has met its person."""
    random, rate = np.random.default_rng(0), model.hmm.frame_rate
    for clip in watched(clips, f"Spoiling {model.name} video"):
        (clean,) = load_recordings([clip], model.tracker)
        span = slice(round(ONSET_SECONDS * rate), _speech(clean, rate).stop)
        for effect in _effects(random):
            (spoilt,) = load_recordings([clip], model.tracker, partial(_spoil, effect))
            if features := list(_lips(model, (clean, spoilt), span.stop)):
                yield features[0][span], features[1][span]


def _effects(random: np.random.Generator) -> list[degradations.Effect]:
    return [
        *(degradations.light(random, gain, 3) for gain in (0.8, 0.3, 0.12)),
        *(degradations.blur(eye_distances) for eye_distances in (0.015, 0.03, 0.04)),
        *(degradations.shrink(eye_pixels) for eye_pixels in (22, 18)),
        *map(_turning, (30, 45)),
    ]


def _turning(degrees: float) -> degradations.Effect:
    """Bit by bit, since the tracker takes a sudden turn for a cut to someone else."""
    angles = (min(TURN_STEP * picture, degrees) for picture in count(1))
    return lambda image, points: degradations.turn(next(angles))(image, points)


def _spoil(
    effect: degradations.Effect, _: Clip, chunks: Iterable[Sound | Picture]
) -> Iterator[Sound | Picture]:
    return degradations.apply_effect(chunks, effect, ONSET_SECONDS)


def _lips(model: Model, recordings: Iterable[Recording], frames: int) -> Iterator[Features]:
    for recording in recordings:
        if frontend := model.visual_frontend():
            faces = [(seen.time, seen.face) for seen in recording.faces]
            yield visual_features(frontend, faces, frames, model.hmm.frame_rate)


def _speech(recording: Recording, rate: int) -> slice:
    words = recording.clip.words
    return slice(round(words[0][1] * rate), round(words[-1][2] * rate))
