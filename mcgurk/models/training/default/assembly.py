"""Puts the two trained networks together as a model."""

from dataclasses import replace

import numpy as np
import torch

from mcgurk.decoder.hmm import Hmm, Stream, Tuning
from mcgurk.decoder.mixtures import Mixtures
from mcgurk.features import Array
from mcgurk.frontends.audio.network import BANDS, HISTORY
from mcgurk.frontends.visual.lip_network import INPUTS, STEPS_PER_BLOCK
from mcgurk.models.model import Frontend, Model
from mcgurk.models.training.default.audio import AudioRecipe, network_input
from mcgurk.models.training.default.corpus import FRAME_RATE
from mcgurk.models.training.default.export import export
from mcgurk.models.training.default.lips import LipRecipe
from mcgurk.models.training.default.networks import Classifier
from mcgurk.models.training.default.scenes import Scenes
from mcgurk.models.training.default.uncertainty import fit_variance_head

BATCHES = 30  # from which each network's variance is learnt
# Chosen by word errors on the held-out speakers, over all noise conditions at once.
AUDIO = {"weight": 0.9, "variance_scale": 0.9, "outlier": 1e-2}
VISUAL = {"weight": 0.6, "variance_scale": 0.6, "outlier": 1e-2}
STAY = 0.7
TUNING = Tuning(
    beam=45,
    word_penalty=2,
    start_penalty=6,
    pause_bonus=0.5,
    pause_floor=7,
    bystander=1,
    hush=1.0,
    max_offset=0.24,
    still=0.3,
)


def assemble(audio: AudioRecipe, lips: LipRecipe, scenes: Scenes, batches: int = BATCHES) -> Model:
    """The confidence weights are still to be fitted."""

    def pair() -> tuple[torch.Tensor, torch.Tensor]:
        drawn = [scenes.draw() for _ in range(32)]
        clean = np.stack([network_input(scene.clean) for scene in drawn])
        noisy = np.stack([network_input(scene.noisy) for scene in drawn])
        return torch.from_numpy(clean), torch.from_numpy(noisy)

    encoder, prior = audio.classifier.encoder, _log_prior(audio.classifier)
    shape = HISTORY + 4 * STEPS_PER_BLOCK, BANDS, 2
    network = export(encoder, fit_variance_head(encoder, pair, batches), shape)
    hmm = Hmm(
        frame_rate=FRAME_RATE,
        units=audio.units,
        log_stay=np.full(len(prior), np.log(STAY), np.float32),
        log_prior=prior,
        audio=Stream(_gaussians(audio.classifier), **AUDIO),
        visual=None,
        visual_states=np.zeros(len(prior), np.int32),
        visual_log_prior=np.zeros(1, np.float32),
        tuning=TUNING,
    )
    sound_only = Model("default", hmm, Frontend("audio_network", network), None, "english")
    return with_lips(sound_only, lips, batches)


def with_lips(model: Model, lips: LipRecipe, batches: int = BATCHES) -> Model:
    encoder = lips.classifier.encoder
    head = fit_variance_head(encoder, lips.pair, batches)
    hmm = replace(
        model.hmm,
        visual=Stream(_gaussians(lips.classifier), **VISUAL),
        visual_states=lips.states.of_state,
        visual_log_prior=_log_prior(lips.classifier),
    )
    network = export(encoder, head, (STEPS_PER_BLOCK, INPUTS))
    return replace(model, hmm=hmm, visual=Frontend("lip_network", network))


def _log_prior(classifier: Classifier) -> Array:
    return np.log(classifier.states.prior.numpy() + np.float32(1e-6))


def _gaussians(classifier: Classifier) -> Mixtures:
    means = classifier.states.means().detach().numpy()[:, None]
    return Mixtures(np.zeros((len(means), 1), np.float32), means, np.ones_like(means))
