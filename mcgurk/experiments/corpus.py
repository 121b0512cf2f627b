"""GRID's clips with each kind of mouth model's coefficients. Tracking is slow, so it is cached."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mcgurk.capture.media import read_samples
from mcgurk.evaluation.recordings import Recording, load_recordings
from mcgurk.features import Array, Features
from mcgurk.frontends.base import Face, Mouth
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import Clip, read_manifest
from mcgurk.models.training.classic.progress import watched
from mcgurk.models.training.classic.recipe import FITTED_SHAPES, FITTED_TEXTURES
from mcgurk.models.training.tracker.corpus import pictures_of, track_together, train_trackers
from mcgurk.transcription import Tracked

MOUTHS = "visemic", "plain", "pca"
TESTS = "seen", "unseen"
OVERLAYS = 3


class Corpus:
    def __init__(self, data: Path, cache: Path) -> None:
        self._data, self._cache = data, cache
        self.clips = {x: read_manifest(data / "grid" / f"{x}.jsonl") for x in ("train", *TESTS)}
        self.grammar = data / "grammars" / "grid.gram"
        self._sounds: dict[str, list[Recording]] = {}

    def recordings(self, split: str, mouth: str = "visemic") -> list[Recording]:
        if split not in self._sounds:
            self._track(self.clips[split], f"Tracking {split}")
            self._sounds[split] = list(load_recordings(self.clips[split]))
        return [replace(x, faces=list(self._faces(x.clip, mouth))) for x in self._sounds[split]]

    @cached_property
    def test_babble(self) -> Array:
        return read_samples(self._data / "noise" / "test" / "babble.opus")

    @cached_property
    def tuning_babble(self) -> Array:
        """The training babble has few talkers at a time. Laid over itself, it is a crowd."""
        babble = read_samples(self._data / "noise" / "train" / "babble.opus")
        shifted = [np.roll(babble, i * len(babble) // OVERLAYS) for i in range(OVERLAYS)]
        return np.sum(shifted, axis=0)

    @cached_property
    def trackers(self) -> dict[str, TrackerModel]:
        folders = {mouth: self._cache / "trackers" / mouth for mouth in MOUTHS}
        if not all(folder.is_dir() for folder in folders.values()):
            for mouth, model in train_trackers(self.clips["train"], MOUTHS).items():
                model.save(folders[mouth])
        return {x: TrackerModel.load(folders[x], FITTED_SHAPES, FITTED_TEXTURES) for x in MOUTHS}

    def _file(self, clip: Clip) -> Path:
        return self._cache / "coefficients" / f"{Path(clip.id).name}.npz"

    def _track(self, clips: Sequence[Clip], label: str) -> None:
        for clip in watched([clip for clip in clips if not self._file(clip).exists()], label):
            times, faces = zip(*track_together(pictures_of(clip), self.trackers), strict=True)
            file = self._file(clip)
            file.parent.mkdir(parents=True, exist_ok=True)
            unfinished = file.with_name("unfinished.npz")
            np.savez(unfinished, allow_pickle=False, times=times, **self._arrays(faces))
            unfinished.replace(file)

    def _arrays(self, faces: Sequence[Mapping[str, Face | None]]) -> dict[str, Array]:
        qualities = [face.quality if (face := seen["visemic"]) else 0 for seen in faces]
        arrays = {"quality": np.array(qualities, np.float32)}
        for name, tracker in self.trackers.items():
            lost = Features.missing(1, len(tracker.mouth.variances) - tracker.mouth.rigid)
            track = Features.join(
                [x.mouth.coefficients if (x := seen[name]) and x.mouth else lost for seen in faces]
            )
            arrays |= {f"{name}_mean": track.mean, f"{name}_variance": track.variance}
        return arrays

    def _faces(self, clip: Clip, mouth: str) -> Iterator[Tracked]:
        """With only what the classic front end reads."""
        nothing = np.zeros(0, np.float32)
        with np.load(self._file(clip)) as arrays:
            track = Features(arrays[f"{mouth}_mean"], arrays[f"{mouth}_variance"])
            pictures = zip(arrays["times"].tolist(), arrays["quality"].tolist(), strict=True)
        for i, (time, quality) in enumerate(pictures):
            fitted = Mouth(track[i : i + 1], nothing, nothing)
            face = Face(0, nothing, quality, None, (0, 0, 1, 1), fitted)
            yield Tracked(time, face if np.isfinite(track.variance[i, 0]) else None)
