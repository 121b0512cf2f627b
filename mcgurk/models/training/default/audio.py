"""Trains the audio network, realigning its labels as it improves."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from mcgurk.decoder.alignment import Transcript
from mcgurk.decoder.units import SILENCE, Units
from mcgurk.features import Array
from mcgurk.frontends.audio.filterbank import Filterbank
from mcgurk.frontends.audio.level import LevelNormaliser
from mcgurk.frontends.audio.network import BANDS, HISTORY
from mcgurk.frontends.network import DELAY
from mcgurk.models.model import Model
from mcgurk.models.training.default import bootstrap
from mcgurk.models.training.default.corpus import (
    FRAME_RATE,
    FRAME_SAMPLES,
    SHARES,
    Corpus,
    Recording,
)
from mcgurk.models.training.default.fitting import Batch, Trainer
from mcgurk.models.training.default.inventory import choose_units, context_free_states
from mcgurk.models.training.default.networks import Classifier, audio_classifier
from mcgurk.models.training.default.restore import restore
from mcgurk.models.training.default.scenes import UNKNOWN, Scenes

BATCH = 48
FRAME_SHARE = 0.3  # enough cross-entropy that each frame's scores stay odds
WORD_TIME_SLACK = 2  # frames
REALIGN_AT = (0.05, 0.25)  # shares of the training
MAX_REPEATS = 6  # a small corpus is repeated, but that makes its rare words no better known

Pronounce = Callable[[str, bool], Sequence[Sequence[str]]]


def network_input(samples: Array, warp: float = 1.0) -> Array:
    bands = LevelNormaliser(BANDS).process(Filterbank(BANDS, warp=warp).process(samples))
    return np.concatenate([np.zeros((HISTORY, BANDS, 2), np.float32), bands])


class AudioRecipe:
    """From nothing, or on from the `start` model, whose states it keeps."""

    def __init__(
        self,
        corpus: Corpus,
        noises: Sequence[Array],
        pronounce: Pronounce,
        work: Path,
        start: Model | None = None,
    ) -> None:
        self.corpus, self.noises, self._work = corpus, noises, work
        self._pronounce = cache(pronounce)
        self.start, self._stages = start, (1,) if start else (*REALIGN_AT, 1)
        self.units = start.hmm.units if start else self._load_units()
        self.classes = context_free_states(self.units)
        torch.manual_seed(0)
        self.classifier = audio_classifier(BANDS, torch.from_numpy(self.classes))
        if start:
            restore(self.classifier, start.audio.parameters, start.hmm.audio, start.hmm.log_prior)

    def train(self, steps: int) -> None:
        rate = 1.5e-3 if self.start else 2.5e-3
        trainer = Trainer(self.classifier, self._work / "audio.pt", steps, rate, FRAME_SHARE)
        for stage, share in enumerate(self._stages):
            if not self._labels_file(stage).exists():
                np.save(self._labels_file(stage), self._align(self._scorer(stage)))
            if trainer.step < share * steps:
                scenes = self.scenes(stage, seed=trainer.step)
                random = np.random.default_rng(trainer.step)
                trainer.run(partial(_batch, scenes, random), round(share * steps), "Audio")

    def labels(self, stage: int = -1) -> np.ndarray:
        """The model-labelled state of every frame of the corpus."""
        return np.load(self._labels_file(stage))

    def scenes(self, stage: int = -1, seed: int = 0, held_out: bool = False) -> Scenes:
        recordings = [r for r in self.corpus.recordings if r.held_out == held_out]
        return Scenes(self.corpus, recordings, self.labels(stage), self.units, self.noises, seed)

    def spell(self, word: str, spelled: bool) -> list[tuple[int, ...]]:
        return list(map(self.units.spell, self._pronounce(word, spelled and len(word) == 1)))

    def _labels_file(self, stage: int) -> Path:
        return self._work / f"labels-{stage % len(self._stages)}.npy"

    def _pronunciations(self, recording: Recording) -> list[Sequence[Sequence[str]]]:
        spelled = recording.kind not in ("read", "accents")
        words = recording.clip.text.split()
        return [self._pronounce(word, spelled and len(word) == 1) for word in words]

    def _load_units(self) -> Units:
        file = self._work / "units.json"
        if not file.exists():
            frames: Counter[str] = Counter()
            for recording in self.corpus.recordings:
                frames[recording.kind] += recording.frames.stop - recording.frames.start
            repeats = {k: SHARES[k] / frames[k] * frames["read"] / SHARES["read"] for k in frames}
            units = choose_units(
                (phones, min(repeats[recording.kind], MAX_REPEATS) / len(variants))
                for recording in self.corpus.recordings
                for variants in self._pronunciations(recording)
                for phones in variants
            )
            file.write_text(json.dumps(units.chains))
        return Units("half_phones", json.loads(file.read_text()))

    def _spellings(self, recording: Recording) -> list[list[tuple[int, ...]]]:
        return [list(map(self.units.spell, word)) for word in self._pronunciations(recording)]

    def _scorer(self, stage: int) -> Callable[[Array], Array]:
        if stage or self.start:
            return partial(_network_scores, self.classifier)
        short = [r for r in self.corpus.recordings if r.frames.stop - r.frames.start < 250]
        clips = [
            (self.corpus.samples(r.frames), Transcript.from_words(words), _first(words))
            for r in short[::5]
            if all(words := self._spellings(r))
        ]
        return bootstrap.train_scorer(clips, self.classes)

    def _align(self, score: Callable[[Array], Array]) -> np.ndarray:
        labels = np.full(len(self.corpus.audio), UNKNOWN, np.int16)
        for recording in track(self.corpus.recordings, "Aligning"):
            if all(words := self._spellings(recording)):
                scores = score(self.corpus.samples(recording.frames))
                if timed := recording.clip.words:
                    # Breaths and lip smacks would otherwise stretch the first and last words.
                    outside = np.r_[
                        : max(round(timed[0][1] * FRAME_RATE) - WORD_TIME_SLACK, 0),
                        round(timed[-1][2] * FRAME_RATE) + WORD_TIME_SLACK : len(scores),
                    ]
                    scores[outside, SILENCE + 1 :] -= 100
                if (path := Transcript.from_words(words).align(scores)) is not None:
                    labels[recording.frames] = path
        return labels


def _first(words: Sequence[Sequence[Sequence[int]]]) -> list[int]:
    return [state for spellings in words for state in spellings[0]]


def _batch(scenes: Scenes, random: np.random.Generator) -> Batch:
    drawn = [scenes.draw() for _ in range(BATCH)]
    # The warp undoes part of what speed does to the formants, which leaves a change of tempo.
    warps = [round(random.uniform(0.9, 1.12) / scene.speed**0.5, 2) for scene in drawn]
    inputs = np.stack([network_input(s.noisy, warp) for s, warp in zip(drawn, warps, strict=True)])
    for bands in inputs[: BATCH // 3]:
        first = random.integers(BANDS)
        bands[:, first : first + random.integers(10)] = 0
    labels = np.stack([scene.labels for scene in drawn])
    return torch.from_numpy(inputs), torch.from_numpy(labels).long()


@torch.no_grad()
def _network_scores(classifier: Classifier, samples: Array) -> Array:
    frames = len(samples) // FRAME_SAMPLES
    # Few distinct lengths, because each new one costs a new set of kernels.
    padded = np.pad(samples, (0, (DELAY + -(frames + DELAY) % 64) * FRAME_SAMPLES))
    with torch.autocast("cpu", torch.bfloat16):
        logits = classifier(torch.from_numpy(network_input(padded))[None])[0]
    return (logits - torch.log(classifier.states.prior + 1e-5))[DELAY : DELAY + frames].numpy()
