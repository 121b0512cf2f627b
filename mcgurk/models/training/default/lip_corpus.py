"""Lip measurements with model-labelled states: from videos, and from the measured sentences."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from rich.progress import track

from mcgurk.capture.media import Picture, read_media
from mcgurk.decoder.units import SILENCE
from mcgurk.features import Array, Indices
from mcgurk.frontends.network import FRAMES_PER_STEP
from mcgurk.frontends.visual.lip_network import MEASUREMENTS
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import Clip
from mcgurk.models.training.default.corpus import FRAME_RATE, Recording
from mcgurk.models.training.default.lip_scenes import LipSentence

STEP_RATE = FRAME_RATE // FRAMES_PER_STEP
MAX_FILMED = 250  # clips of one person
# A word's usual states, and the share of its span at which each but the last ends.
Template = tuple[Indices, Array]


def filmed_sentences(
    recordings: Sequence[Recording], labels: np.ndarray, work: Path
) -> Iterator[LipSentence]:
    counts: Counter[str] = Counter()
    for recording in track(recordings, "Tracking lips"):
        clip = recording.clip
        counts[clip.speaker] += 1
        if counts[clip.speaker] > MAX_FILMED:
            continue
        own = labels[recording.frames].astype(np.int32)
        steps = len(own) // FRAMES_PER_STEP
        lips = _measure(clip, work / "lips")[:steps]
        if len(lips) == steps and np.isfinite(lips).all():
            cuts = [round(time * STEP_RATE) for time in _word_edges(clip.words)]
            yield LipSentence(clip.speaker, clip.text.split(), lips, own[: 2 * steps], cuts)


def word_templates(
    recordings: Sequence[Recording],
    labels: np.ndarray,
    spell: Callable[[str], Sequence[Sequence[int]]],
) -> dict[str, Template]:
    """How the sound's alignments divide each word's given span, pauses at its edges included."""
    seen: defaultdict[str, defaultdict[tuple[int, ...], list[np.ndarray]]]
    seen = defaultdict(lambda: defaultdict(list))
    for recording in recordings:
        own = labels[recording.frames]
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        ends, speech = np.append(starts[1:], len(own)), own[starts] != SILENCE
        states, starts, ends = own[starts][speech].tolist(), starts[speech], ends[speech]
        for word, start, end in recording.clip.words:
            matches = [s for s in spell(word) if list(s) == states[: len(s)]]
            if not matches:
                break
            length = len(matches[0])
            edges = np.append(starts[0], ends[:length]) / FRAME_RATE
            seen[word][tuple(matches[0])].append((edges - start) / (end - start))
            states, starts, ends = states[length:], starts[length:], ends[length:]
    templates = {}
    for word, spellings in seen.items():
        usual = max(spellings, key=lambda spelling: len(spellings[spelling]))
        templates[word] = np.array(usual, np.int32), np.median(spellings[usual], axis=0)
    return templates


def measured_sentences(file: Path, templates: dict[str, Template]) -> Iterator[LipSentence]:
    with np.load(file) as stored:
        data = dict(stored)
    values = (data["codes"].T * data["step"] + data["low"]).astype(np.float32)
    for index, name in enumerate(data["ids"]):
        lips = values[data["bounds"][index] : data["bounds"][index + 1]]
        words = data["words"][index].tolist()
        times = data["word_ms"][index] / 1000 - data["first_frame"][index] / STEP_RATE
        states = np.concatenate([templates[word][0] for word in words])
        edges = [
            start + templates[w][1] * (end - start)
            for w, (start, end) in zip(words, times, strict=True)
        ]
        ends = np.maximum.accumulate(np.concatenate([own[1:] for own in edges]))
        centres = (np.arange(FRAMES_PER_STEP * len(lips)) + 0.5) / FRAME_RATE
        labels = np.append(states, SILENCE)[np.searchsorted(ends, centres)].astype(np.int32)
        labels[centres < edges[0][0]] = SILENCE
        cuts = [min(max(math.floor(own[0] * STEP_RATE + 0.5), 0), len(lips) - 1) for own in edges]
        if (np.diff(cuts := [0, *cuts[1:], len(lips)]) > 0).all():
            yield LipSentence(str(name).split("-")[0], words, lips, labels, cuts)


def without_words(sentence: LipSentence, words: Collection[str]) -> Iterator[LipSentence]:
    """The runs of other words."""
    places = range(len(sentence.words))
    for left_out, run in groupby(places, lambda place: sentence.words[place] in words):
        first, *rest = run
        cuts = sentence.cuts[first : first + len(rest) + 2]
        if not left_out:
            yield LipSentence(
                sentence.speaker,
                sentence.words[first : first + len(rest) + 1],
                sentence.measurements[cuts[0] : cuts[-1]],
                sentence.labels[FRAMES_PER_STEP * cuts[0] : FRAMES_PER_STEP * cuts[-1]],
                [cut - cuts[0] for cut in cuts],
            )


def _word_edges(words: Sequence[tuple[str, float, float]]) -> list[float]:
    return [start for _, start, _ in words] + [words[-1][2]]


def _measure(clip: Clip, cache: Path) -> Array:
    """(pictures, measurements), NaN where no face was found."""
    file = cache / f"{clip.id}.npy"
    if not file.exists():
        tracker = FaceTracker(TrackerModel.load(), thrifty=True)
        pictures = (chunk for chunk in read_media(clip.media) if isinstance(chunk, Picture))
        faces = [tracker.track(picture.image, picture.time) for picture in pictures]
        cache.mkdir(exist_ok=True)
        np.save(
            file, [face.measurements if face else np.full(MEASUREMENTS, np.nan) for face in faces]
        )
    return np.load(file).astype(np.float32)
