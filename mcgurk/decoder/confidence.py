"""How far to believe a hypothesis: its evidence, and calibrated probabilities from that."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mcgurk.decoder.fit import Fit, mean_of
from mcgurk.decoder.hmm import Hmm
from mcgurk.decoder.scoring import BEST, STILL, UNEXPLAINED
from mcgurk.decoder.search import Hypothesis, Span
from mcgurk.features import Array

CONTEXT_SECONDS = 0.7  # before the first word, in which other speech counts against an utterance
MAX_ODDS = 8.0
SEEN = 0.2  # the visual reliability from which the lips count as visible
SAME_VOICE = 0.25  # other speech counts in full from this share of the utterance's own power


class WordEvidence(NamedTuple):
    bias: float
    odds: float  # against the other hypotheses
    shortfall: float  # a frame, against the best state of any word
    support: float  # a frame, against speech in general
    log_seconds: float
    phone_fit: float
    worst_phone: float


class UtteranceEvidence(NamedTuple):
    bias: float
    support: float
    shortfall: float
    relative_shortfall: float
    worst_shortfall: float
    stray_speech: float  # around and between the words
    log_seconds: float
    word_rate: float
    audio_reliability: float
    visual_reliability: float
    phone_fit: float  # the mean log posterior of the phones, from the sound
    clarity: float  # that of the likeliest phones
    worst_phone: float  # a word's largest gap between those two, averaged over the words
    silence: float
    lip_fit: float
    phone_rate: float
    slowness: float  # the log of the longest phone's seconds
    surprise_rate: float  # the grammar's, in nats a second
    word_surprise: float
    brief_doubt: float  # short, and neither well heard nor seen: what noise passes for


@dataclass(frozen=True)
class Frames:
    """What is known of each frame from `first` on."""

    first: int
    summary: Array  # as `scoring.fuse` gives it
    audio_reliability: Array
    visual_reliability: Array
    power: Array


@dataclass(frozen=True)
class Evidence:
    posteriors: list[float]  # of the hypotheses
    words: list[WordEvidence]
    utterance: UtteranceEvidence
    seen: float  # the share of the words' frames in which the lips were visible
    stillness: float  # the mean log odds, in those frames, that the lips were at rest


def probability(
    weights: Sequence[float], evidence: Sequence[float], units: Sequence[Sequence[float]] = ()
) -> float:
    def weighed(factors: Sequence[float]) -> float:
        return sum(map(operator.mul, factors, map(float, evidence)))

    odds = weighed(weights) + sum(unit[0] * math.tanh(weighed(unit[1:])) for unit in units)
    return 0.5 + 0.5 * math.tanh(odds / 2)


def gather_evidence(
    hypotheses: Sequence[Hypothesis], fits: Sequence[Fit], surprise: float, frames: Frames, hmm: Hmm
) -> Evidence:
    """`fits` and `surprise` are those of the best hypothesis."""
    scores = np.array([hypothesis.score for hypothesis in hypotheses])
    posteriors = np.exp(hmm.tuning.posterior_scale * (scores - scores.max()))
    posteriors /= posteriors.sum()
    spans, rate = hypotheses[0].spans, hmm.frame_rate
    spoken = np.zeros(len(frames.summary), bool)
    words = []
    for span, fit in zip(spans, fits, strict=True):
        own = slice(span.start - frames.first, span.end - frames.first)
        spoken[own] = True
        length = span.end - span.start
        share = posteriors[[_contains(hypothesis, span) for hypothesis in hypotheses]].sum()
        odds = math.log(share / max(1 - share, 1e-9))
        shortfall = -span.score / length
        support = frames.summary[own, BEST].mean() - shortfall
        words.append(
            WordEvidence(
                1,
                min(odds, MAX_ODDS),
                shortfall,
                support,
                math.log(length / rate),
                fit.own.mean(),
                fit.worst_phone(),
            )
        )

    best, seconds = frames.summary[spoken, BEST].mean(), spoken.sum() / rate
    shortfall = -sum(span.score for span in spans) / spoken.sum()
    loudness = np.minimum(frames.power / (SAME_VOICE * frames.power[spoken].mean() + 1e-12), 1)
    speech = np.clip(frames.summary[:, UNEXPLAINED] / hmm.tuning.quiet - 1, 0, 2) / 2
    heard, watched = (
        frames.audio_reliability[spoken].mean(),
        frames.visual_reliability[spoken].mean(),
    )
    utterance = UtteranceEvidence(
        bias=1,
        support=best - shortfall,
        shortfall=shortfall,
        relative_shortfall=shortfall / (abs(best) + 1),
        worst_shortfall=max(word.shortfall for word in words),
        stray_speech=math.sqrt((speech * loudness)[~spoken].sum() / rate / seconds),
        log_seconds=math.log(min(seconds, 3)),
        word_rate=len(spans) / seconds,
        audio_reliability=heard,
        visual_reliability=watched,
        phone_fit=mean_of(fits, "own"),
        clarity=mean_of(fits, "best"),
        worst_phone=sum(word.worst_phone for word in words) / len(words),
        silence=mean_of(fits, "silence"),
        lip_fit=mean_of(fits, "lips"),
        phone_rate=sum(len(fit.starts) for fit in fits) / seconds,
        slowness=math.log(max(fit.lengths().max() for fit in fits) / rate),
        surprise_rate=surprise / seconds,
        word_surprise=surprise / len(spans),
        brief_doubt=(1 - max(heard, watched)) / math.sqrt(seconds),
    )
    seen = spoken & (frames.visual_reliability > SEEN)
    stillness = frames.summary[seen, STILL].mean() if seen.any() else -math.inf
    return Evidence(posteriors.tolist(), words, utterance, seen.sum() / spoken.sum(), stillness)


def _contains(hypothesis: Hypothesis, span: Span) -> bool:
    return any(
        other.word == span.word
        and 2 * (min(other.end, span.end) - max(other.start, span.start)) > span.end - span.start
        for other in hypothesis.spans
    )
