"""Trains the lip network on the audio network's states."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from mcgurk.decoder.alignment import Transcript
from mcgurk.decoder.units import SILENCE
from mcgurk.features import Array
from mcgurk.frontends.network import DELAY, FRAMES_PER_STEP
from mcgurk.frontends.visual.lip_network import MEASUREMENTS, lip_inputs
from mcgurk.models.training.default.audio import AudioRecipe
from mcgurk.models.training.default.corpus import HELD_OUT_SPEAKERS
from mcgurk.models.training.default.fitting import Batch, Trainer
from mcgurk.models.training.default.lip_corpus import (
    filmed_sentences,
    measured_sentences,
    without_words,
    word_templates,
)
from mcgurk.models.training.default.lip_scenes import LipScenes, LipSentence
from mcgurk.models.training.default.networks import lip_classifier
from mcgurk.models.training.default.visemes import LipStates

BATCH = 64
REALIGN_AT = 0.15  # of the training
# Frames labelled with only their viseme. Those states then serve sounds that the corpus lacks.
VISEME_SHARE = 0.25
PADDING, PADDED_STEPS = 8, 96
# Nats for each squared frame that a realigned state strays: the lips must keep the sound's time.
TETHER = 0.15
JITTER = 0.1  # what a sensor's ordinary noise does to the mesh, which the variance must own


class LipRecipe:
    """`left_out` words are never shown to the network, to measure how it does on new ones."""

    def __init__(
        self, audio: AudioRecipe, measured: Path, work: Path, left_out: Collection[str] = ()
    ) -> None:
        self._checkpoint = work / "-".join(["lips", *sorted(left_out)])
        grid, labels = (
            [r for r in audio.corpus.recordings if r.clip.words and not r.held_out],
            audio.labels(),
        )
        templates = word_templates(grid, labels, partial(audio.spell, spelled=True))
        seen = [states for word, (states, _) in templates.items() if word not in left_out]
        self.states = LipStates.choose(audio.units, np.concatenate(seen).tolist())
        sentences = measured_sentences(measured, templates)
        self._measured = [
            part
            for sentence in sentences
            if sentence.speaker not in HELD_OUT_SPEAKERS
            for part in without_words(sentence, left_out)
        ]
        filmed = filmed_sentences(grid, labels, work)
        self._filmed = [sentence for sentence in filmed if not set(sentence.words) & set(left_out)]
        self.scenes = LipScenes(self._measured, self._filmed, seed=0)
        self._random = np.random.default_rng(0)
        torch.manual_seed(0)
        self.classifier = lip_classifier(
            *map(torch.from_numpy, (self.scenes.spread, self.states.visemes))
        )

    def train(self, steps: int) -> None:
        checkpoint = self._checkpoint.with_suffix(".pt")
        trainer = Trainer(self.classifier, checkpoint, steps, rate=4e-3, frame_share=1)
        trainer.run(self._batch, round(REALIGN_AT * steps), "Lips")
        file = self._checkpoint.with_suffix(".npy")
        if not file.exists():
            starts = track(range(0, len(self._measured), BATCH), "Aligning lips")
            np.save(file, np.hstack([self._realign(self._measured[s : s + BATCH]) for s in starts]))
        labels = np.split(np.load(file), np.cumsum([len(s.labels) for s in self._measured]))
        realigned = [replace(s, labels=own) for s, own in zip(self._measured, labels, strict=False)]
        self.scenes = LipScenes(realigned, self._filmed, seed=trainer.step)
        trainer.run(self._batch, steps, "Lips")

    def pair(self) -> tuple[torch.Tensor, torch.Tensor]:
        clean, worse, _ = self._draw(JITTER)
        return torch.from_numpy(clean), torch.from_numpy(worse)

    def _draw(self, jitter: float = 0) -> list[np.ndarray]:
        drawn = [self.scenes.draw(jitter) for _ in range(BATCH)]
        return [np.stack(part) for part in zip(*drawn, strict=True)]

    def _batch(self) -> Batch:
        _, inputs, labels = self._draw()
        labels = self.states.of_state[labels]
        vague = (self._random.random(labels.shape) < VISEME_SHARE) & (labels != SILENCE)
        labels[vague] = self.states.visemes[labels[vague]]
        return torch.from_numpy(inputs), torch.from_numpy(labels).long()

    def _realign(self, sentences: Sequence[LipSentence]) -> np.ndarray:
        inputs = torch.from_numpy(np.stack([_padded_inputs(s.measurements) for s in sentences]))
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            ratios = self.classifier(inputs) - torch.log(self.classifier.states.prior + 1e-6)
        realigned = []
        for sentence, own in zip(
            sentences, ratios[:, FRAMES_PER_STEP * PADDING + DELAY :].numpy(), strict=True
        ):
            starts = np.flatnonzero(np.diff(sentence.labels, prepend=-1))
            states, frames = sentence.labels[starts], np.arange(len(sentence.labels))[:, None]
            lasts = np.append(starts[1:], len(frames)) - 1
            strayed = np.maximum(np.maximum(starts - frames, frames - lasts), 0)
            scores = own[: len(frames), self.states.of_state[states]] - TETHER * strayed**2
            # Each run of a state gets its own column; the first, a free pause, is ruled out.
            scores = np.pad(scores, ((0, 0), (1, 0)), constant_values=-1e4).astype(np.float32)
            path = Transcript.from_words([[range(1, len(states) + 1)]]).align(scores)
            realigned.append(sentence.labels if path is None else states[path - 1])
        return np.hstack(realigned)


def _padded_inputs(lips: Array) -> Array:
    padded = np.pad(lips, ((PADDING, PADDED_STEPS - PADDING - len(lips)), (0, 0)), "edge")
    return lip_inputs(padded, np.ones(PADDED_STEPS, bool), np.zeros((3, MEASUREMENTS), np.float32))
