"""Builds a classic model from clips and their transcripts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from mcgurk.decoder.hmm import Stream, Tuning
from mcgurk.errors import ManifestError
from mcgurk.evaluation.recordings import load_recordings
from mcgurk.features import Indices
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import read_manifest
from mcgurk.models.model import Frontend, Model
from mcgurk.models.store import save_model
from mcgurk.models.training.classic.estimation import assemble, baum_welch, fit_states
from mcgurk.models.training.classic.examples import Example, make_examples
from mcgurk.models.training.classic.layout import lay_out
from mcgurk.models.training.classic.notices import data_notices
from mcgurk.models.training.classic.progress import watched
from mcgurk.models.training.classic.speech_prior import train_enhancer
from mcgurk.models.training.classic.spelling import Spelling, choose_spelling
from mcgurk.models.training.classic.versions import (
    clean_versions,
    noisy_version,
    train_coefficients,
    visual_versions,
)

FITTED_SHAPES, FITTED_TEXTURES = 8, 24  # modes that the tracker fits
SHAPES, TEXTURES = 6, 6  # the leading ones, which are the features
AUDIO_COMPONENTS, VISUAL_COMPONENTS = 4, 6

# Chosen on held-out GRID clips and speakers, in babble from clean to -5 dB.
# The audio has the heavier tail, so that lips prevail where noise is taken for silence.
AUDIO_SETTINGS = {"weight": 0.15, "variance_scale": 1.5, "outlier": 1e-5}
VISUAL_SETTINGS = {"weight": 0.12, "variance_scale": 0.3, "outlier": 1e-6}
TUNING = Tuning(
    beam=40,
    word_penalty=2,
    word_weights=(1.9, 0.21, -0.4, 0.77, 0.33),
    utterance_weights=(10.4, -1.0, -6.7, 1.3, -0.8, -7.5),
)


def train_classic(
    manifests: Sequence[Path],
    out: Path,
    *,
    units: Literal["words", "phones"] = "words",
    lexicon: Path | None = None,
    video: bool = True,
) -> list[str]:
    """Saves the model in `out`, and gives notices about the data. Raises McGurkError."""
    clips = [clip for manifest in manifests for clip in read_manifest(manifest)]
    spelling = choose_spelling(clips, units, lexicon)
    if missing := next((clip.media for clip in clips if not clip.media.is_file()), None):
        raise ManifestError(f"the manifest names {missing}, which does not exist")
    out.mkdir(parents=True, exist_ok=True)  # fails now rather than after the work
    tracker = TrackerModel.load(shapes=FITTED_SHAPES, textures=FITTED_TEXTURES)
    recordings = load_recordings(clips, (lambda: FaceTracker(tracker)) if video else None)
    examples = make_examples(watched(recordings, "Reading clips", len(clips)))
    model = build_model(out.resolve().name, examples, tracker, spelling)
    save_model(model, out)
    return data_notices(examples, spelling, video)


def build_model(
    name: str, examples: Sequence[Example], tracker: TrackerModel, spelling: Spelling | None = None
) -> Model:
    """`tracker` is the one that gave the examples' faces. No `spelling` means whole words."""
    layout = lay_out(examples, spelling.phones if spelling else None)
    enhancer = train_enhancer(examples)
    heard = [*clean_versions(enhancer, examples), noisy_version(enhancer, examples)]
    lips = train_coefficients(examples, leading_columns(SHAPES, TEXTURES))
    streams = [(heard, AUDIO_COMPONENTS, AUDIO_SETTINGS)]
    if lips:
        streams.append((visual_versions(lips, examples), VISUAL_COMPONENTS, VISUAL_SETTINGS))
    alignment = baum_welch(layout, [versions[0] for versions, _, _ in streams])
    fitted = [
        Stream(fit_states(versions, alignment, components, settings["variance_scale"]), **settings)
        for versions, components, settings in watched(streams, "Fitting mixtures")
    ]
    hmm = assemble(layout, alignment, *fitted)
    return Model(
        name,
        replace(hmm, tuning=TUNING),
        Frontend("enhancer", enhancer),
        Frontend("coefficients", lips) if lips else None,
        spelling.pronunciations if spelling else None,
        tracker if lips else None,
    )


def leading_columns(shapes: int, textures: int) -> Indices:
    return np.r_[:shapes, FITTED_SHAPES : FITTED_SHAPES + textures].astype(np.int32)
