"""Do the lips help with words that they were never trained on?

    python -m benchmarks.accuracy.new_words WORK [MORE]...

The arguments are those of `mcgurk train --start-from default`, whose alignments are made or reused.
The lip network is trained again without about half of the words of each slot but the letters.
"""

from pathlib import Path
from typing import Annotated

import jiwer
import typer

from benchmarks.accuracy.setting import Setting, header, row
from benchmarks.harness import DATA
from mcgurk import load_model
from mcgurk.evaluation.scores import Score
from mcgurk.models.training.default.assembly import with_lips
from mcgurk.models.training.default.lips import LipRecipe
from mcgurk.models.training.default.recipe import prepare

LEFT_OUT = ["place", "set", "green", "white", "by", "with", "please", "soon"]
LEFT_OUT += ["one", "three", "five", "seven", "nine"]
STEPS = 800
NOISES = [(None, 0), ("babble", 10), ("babble", 5), ("babble", 0), ("babble", -5)]


def missed(score: Score) -> float:
    """The share of the left-out words that were not recognised."""
    results = [
        chunk.type != "equal"
        for outcome in score.outcomes
        for chunk in jiwer.process_words(outcome.clip.text, outcome.text).alignments[0]
        for word in outcome.clip.text.split()[chunk.ref_start_idx : chunk.ref_end_idx]
        if word in LEFT_OUT
    ]
    return sum(results) / len(results)


def main(work: Path, more: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    audio = prepare(DATA, more or [], work, load_model())
    audio.train(steps=0)
    lips = LipRecipe(audio, DATA / "lips" / "train.npz", work, LEFT_OUT)
    lips.train(STEPS)
    shipped = Setting(load_model(), DATA, DATA / "grid" / "unseen.jsonl", DATA / "noise" / "test")
    header("Left-out words missed, %", *(f"{n} {snr} dB" if n else "clean" for n, snr in NOISES))
    for name, choices in {
        "Sound alone": {"streams": "audio"},
        "With lips that never saw them": {"model": with_lips(shipped.model, lips)},
        "With the shipped lips": {},
    }.items():
        scores = (
            shipped.score(shipped.videos, "grid", shipped.noise(*n), **choices) for n in NOISES
        )
        row(name, *map(missed, scores))


if __name__ == "__main__":
    typer.run(main)
