"""Rebuilds the default model from the corpora. Every stage resumes from the work folder."""

from collections.abc import Sequence
from pathlib import Path

from mcgurk.capture.media import read_samples
from mcgurk.decoder.lexicon import english
from mcgurk.errors import ManifestError, ModelError
from mcgurk.models.model import Model
from mcgurk.models.store import save_model
from mcgurk.models.training.default.assembly import assemble
from mcgurk.models.training.default.audio import AudioRecipe
from mcgurk.models.training.default.calibration import calibrate, hear
from mcgurk.models.training.default.corpus import load_corpus
from mcgurk.models.training.default.held_out import calibration_cases
from mcgurk.models.training.default.lips import LipRecipe

AUDIO_STEPS, LIP_STEPS = 11_400, 4_000


def train_default(
    data: Path,
    more: Sequence[Path],
    work: Path,
    out: Path,
    effort: float = 1.0,
    start: Model | None = None,
) -> None:
    """`effort` scales the number of training steps. The audio network goes on from `start`'s."""
    audio = prepare(data, more, work, start)
    audio.train(round(effort * AUDIO_STEPS))
    lips = LipRecipe(audio, data / "lips" / "train.npz", work)
    lips.train(round(effort * LIP_STEPS))
    model = assemble(audio, lips, audio.scenes())
    cases = calibration_cases(audio.corpus, data, model, audio.scenes(held_out=True))
    save_model(calibrate(model, list(hear(model, cases))), out)


def prepare(data: Path, more: Sequence[Path], work: Path, start: Model | None) -> AudioRecipe:
    if not (data / "read" / "train.jsonl").is_file():
        raise ManifestError(f"{data} does not hold the corpora: it has no read/train.jsonl")
    if start and start.audio.name != "audio_network":
        raise ModelError(f"{start.name} is a classic model, which training cannot go on from")
    work.mkdir(parents=True, exist_ok=True)
    corpus = load_corpus(data, more, work)
    noises = [read_samples(file) for file in sorted((data / "noise" / "train").iterdir())]
    lexicon = english()
    return AudioRecipe(corpus, noises, lambda *word: lexicon.pronounce(*word).variants, work, start)
