"""Train trackers on a manifest's videos, and run them over clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from mcgurk.capture.media import Picture, Sound, read_media
from mcgurk.errors import ManifestError
from mcgurk.frontends.base import Face
from mcgurk.frontends.visual.follower import Follower
from mcgurk.frontends.visual.mesh import Sighting
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import Clip
from mcgurk.models.training.tracker.appearance import (
    FACE,
    MOUTH,
    Example,
    procrustes_mean,
    train_appearance,
)

MAX_FRAMES = 6000
FRAMES_PER_SPEAKER = 1500
FRAMES_PER_CLIP = 250
MIN_FRAMES = 50

# The paper's comparison. Its image PCA also follows each person's mean in use.
MOUTHS = {
    "visemic": MOUTH,
    "plain": replace(MOUTH, visemic=False, adapts=False),
    "pca": replace(MOUTH, visemic=False, shapes=0),
}


def pictures_of(clip: Clip) -> Iterator[Sound | Picture]:
    return read_media(clip.media, clip.offset, clip.duration, "video")


def sightings(chunks: Iterable[Sound | Picture]) -> Iterator[tuple[Picture, Sighting | None]]:
    follower = Follower()
    for chunk in chunks:
        if isinstance(chunk, Picture):
            yield chunk, follower.follow(chunk.image, chunk.time)


def label_frames(clips: Sequence[Clip]) -> list[Example]:
    """A bounded sample of each speaker's frames, labelled by the face mesh."""
    by_speaker = defaultdict(list)
    for clip in clips:
        by_speaker[clip.speaker].append(clip)
    quota = max(min(FRAMES_PER_SPEAKER, 2 * MAX_FRAMES // len(by_speaker)), MIN_FRAMES)
    random = np.random.default_rng(0)
    examples: list[Example] = []
    for speaker, own in by_speaker.items():
        full = min(len(examples) + quota, MAX_FRAMES)
        for index in random.permutation(len(own)):
            if len(examples) >= full:
                break
            frames = islice(sightings(pictures_of(own[index])), min(quota, FRAMES_PER_CLIP))
            examples += [
                Example(speaker, seen.grey.astype(np.uint8), seen.points)
                for _, seen in frames
                if seen
            ]
    if len(examples) < MIN_FRAMES:
        raise ManifestError(
            f"the clips show a face in {len(examples)} frames, and training needs {MIN_FRAMES}"
        )
    return examples


def train_trackers(
    clips: Sequence[Clip], kinds: Iterable[str] = ("visemic",)
) -> dict[str, TrackerModel]:
    """One tracker for each kind of mouth in MOUTHS."""
    examples = label_frames(clips)
    mesh = procrustes_mean(examples)
    face = train_appearance(examples, mesh, FACE)
    return {
        kind: TrackerModel(face, train_appearance(examples, mesh, MOUTHS[kind])) for kind in kinds
    }


def track_together(
    chunks: Iterable[Sound | Picture], models: Mapping[str, TrackerModel]
) -> Iterator[tuple[float, dict[str, Face | None]]]:
    """Each picture's time and each model's face, with one run of the mesh for all."""
    trackers = {name: FaceTracker(model) for name, model in models.items()}
    for picture, sighting in sightings(chunks):
        image, time = picture.image, picture.time
        yield time, {name: x.describe(sighting, image, time) for name, x in trackers.items()}
