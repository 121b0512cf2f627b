"""Cases from the held-out speakers, in and out of their grammars, in quiet and in noise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from mcgurk.decoder.grammar import Grammar
from mcgurk.evaluation.noise import mix
from mcgurk.evaluation.recordings import Recording, load_recordings
from mcgurk.features import Array
from mcgurk.manifest import Clip
from mcgurk.models.model import Model
from mcgurk.models.training.default.corpus import Corpus
from mcgurk.models.training.default.scenes import Scenes

MAX_READ_FRAMES = 220
OTHER_GRAMMARS = ("commands", "digits", "spelling", "grid", "default", "long")
NOISE_MINUTES = 150  # of babble, and as many of other noise, with no command in them
LONG_LIST = 3000  # words


@dataclass(frozen=True)
class Case:
    kind: str
    grammar: Grammar
    recording: Recording
    in_grammar: bool = True


def calibration_cases(corpus: Corpus, data: Path, model: Model, scenes: Scenes) -> Iterator[Case]:
    """`scenes` supplies the babble, so it too should be of held-out speakers."""
    recordings, random = _held_out_recordings(corpus, model), np.random.default_rng(0)

    def environments(count: int) -> Array:
        sound = np.concatenate([scenes.environment() for _ in range(count)])
        return sound + random.normal(0, sound.std() / 300, len(sound)).astype(np.float32)

    surroundings = environments(100)
    babble, talker = (np.concatenate([scenes.babble(n) for _ in range(4)]) for n in (12, 1))
    grammars = {
        n: Grammar.from_file(data / "grammars" / f"{n}.gram")
        for n in ("digits", "spelling", "grid")
    }
    grammars["grid_others"] = grammars["grid"]
    for kind in ("read", "accents", "commands"):
        grammars[kind] = Grammar.from_phrases(sorted({r.clip.text for r in recordings[kind]}))

    words = sorted({recording.clip.text for recording in recordings["commands"]})
    common = Counter(word for r in corpus.recordings for word in r.clip.text.split())
    long_words = [word for word, _ in common.most_common() if len(word) > 4][:LONG_LIST]
    grammars["long"] = Grammar.from_phrases(sorted({*words, *long_words}))
    grammars["default"] = Grammar.default()

    def in_noise(recording: Recording, low: float, high: float) -> Recording:
        noise = (babble, babble, babble, surroundings, talker)[random.integers(5)]
        clip = recording.clip.model_copy(update={"id": str(random.random())})
        return replace(
            recording, samples=mix(clip, recording.samples, noise, random.uniform(low, high))
        )

    for kind, own in recordings.items():
        for recording in own:
            versions = [recording, in_noise(recording, 0, 12)]
            if kind == "spelling":
                versions += [in_noise(recording, 3, 20) for _ in range(6)]
            if kind == "grid_others":
                versions += [in_noise(recording, -6, 6) for _ in range(8)]
                versions += [replace(in_noise(recording, 3, 20), faces=()) for _ in range(3)]
                versions.append(_muted(recording))
            yield from (Case(kind, grammars[kind], version) for version in versions)

    for index, recording in enumerate(recordings["read"]):
        for offset, name in enumerate(OTHER_GRAMMARS):
            version = recording if (index + offset) % 3 else in_noise(recording, 3, 15)
            if name == "commands" or (index + offset) % 2:
                yield Case(f"read as {name}", grammars[name], version, in_grammar=False)
    for recording in recordings["grid_others"]:
        for name in ("commands", "digits", "read"):
            for version in (recording, in_noise(recording, -3, 10), _muted(recording)):
                yield Case(f"grid as {name}", grammars[name], version, in_grammar=False)
    halves = [Grammar.from_phrases(words[half::2]) for half in range(2)]
    for recording in recordings["commands"]:
        others = halves[1 - words.index(recording.clip.text) % 2]
        yield Case("in a long list", grammars["long"], recording)
        yield Case("another word", others, recording, in_grammar=False)
    crowds = (scenes.babble(6 + minute % 9) for minute in range(NOISE_MINUTES))
    places = (environments(16) for _ in range(NOISE_MINUTES))
    for index, sound in enumerate(chain(places, crowds)):
        noise = Recording(Clip(media=Path(), text=""), 0.05 * sound / sound.std())
        name = ("default", "commands", "default", "digits")[index % 4]
        yield Case(f"noise as {name}", grammars[name], noise, in_grammar=False)


def _muted(recording: Recording) -> Recording:
    return replace(recording, samples=np.zeros_like(recording.samples))


def _held_out_recordings(corpus: Corpus, model: Model) -> dict[str, list[Recording]]:
    by_kind: dict[str, list[Recording]] = {}
    for r in corpus.recordings:
        too_long = r.kind == "read" and r.frames.stop - r.frames.start > MAX_READ_FRAMES
        if r.held_out and not too_long:
            recording = Recording(r.clip, corpus.samples(r.frames))
            if r.clip.words:
                (recording,) = load_recordings([r.clip], model.tracker)
            by_kind.setdefault(r.kind, []).append(recording)
    return by_kind
