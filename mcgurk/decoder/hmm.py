"""The hidden Markov model that the decoder searches, and its settings."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mcgurk.decoder.mixtures import Mixtures
from mcgurk.decoder.units import Units
from mcgurk.features import Array, Indices


@dataclass(frozen=True, eq=False)
class Stream:
    mixtures: Mixtures
    weight: float = 1.0  # the exponent of equation 12
    variance_scale: float = 1.0  # on the front end's variance; 0 turns compensation off
    outlier: float = 0.0  # the chance that a frame says nothing about its state

    @cached_property
    def typical_variance(self) -> Array:
        return self.mixtures.variances.mean(axis=(0, 1))


@dataclass(frozen=True)
class Tuning:
    """Scores are in nats, for one frame unless they are for a word or a path."""

    beam: float = 60.0
    word_penalty: float = 0.0
    start_penalty: float = 0.0  # on the first word, so that noise does not begin utterances
    pause_bonus: float = 0.0  # likelihood ratios undersell a state as common as silence
    pause_floor: float = 1e4  # how far a pause may fall below the best state: it hides other sound
    bystander: float = 0.0  # the weight of "still lips mean that the voice is someone else's"
    filler: float = 2.0  # how far unknown speech scores below the best state
    quiet: float = 1.5  # how far silence may be below the best state in a quiet frame
    hush: float = 6.0  # no pause ends in a frame where silence leads by this much
    rival: float = 8.0  # an unfinished path this near the best one holds back a final
    posterior_scale: float = 0.25  # frames are not independent, so path scores overstate odds
    max_offset: float = 0.0  # seconds between sound and picture that are searched for
    # Logistic weights on `confidence.WordEvidence`: is the word right, given an in-grammar
    # utterance? And on `confidence.UtteranceEvidence`: is the utterance in the grammar?
    # Weights left off the end are 0.
    word_weights: tuple[float, ...] = (0.0, 1.0)
    utterance_weights: tuple[float, ...] = (4.0, 0.0, -1.0)
    utterance_units: tuple[tuple[float, ...], ...] = ()  # hidden ones: a gain, then weights
    min_confidence: float = 0.3
    still: float = 1e4  # the mean evidence for closed lips at which an utterance is rejected


@dataclass(frozen=True, eq=False)
class Hmm:
    frame_rate: int
    units: Units
    log_stay: Array  # (states,)
    log_prior: Array  # (states,)
    audio: Stream
    visual: Stream | None
    visual_states: Indices  # (states,) each state's mixture in the visual stream
    visual_log_prior: Array  # (visual states,)
    asynchrony: int = 0  # how many states apart the two streams may be within a word
    tuning: Tuning = field(default_factory=Tuning)

    @property
    def streams(self) -> list[Stream]:
        return [self.audio, self.visual] if self.visual else [self.audio]

    @property
    def filler_state(self) -> int:
        """The extra state, after the model's own, that stands for any other speech."""
        return len(self.log_stay)

    @cached_property
    def phone_members(self) -> Array:
        """(states, phones): 1 where a state belongs to a phone, or a whole word. Silence is 0."""
        phones: dict[str, int] = {}
        of_state = np.zeros(len(self.log_stay), int)
        for name, chain in self.units.chains.items():
            of_state[list(chain)] = phones.setdefault(self.units.phone(name), len(phones) + 1)
        return np.eye(len(phones) + 1, dtype=np.float32)[of_state]

    @cached_property
    def visual_columns(self) -> Indices:
        """`visual_states`, with the filler's column too."""
        return np.append(self.visual_states, len(self.visual_log_prior)).astype(np.int32)
