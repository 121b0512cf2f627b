"""Turns a finished utterance into a final or a rejection."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from mcgurk.decoder.confidence import Evidence, probability
from mcgurk.decoder.grammar import Grammar
from mcgurk.decoder.hmm import Tuning
from mcgurk.decoder.search import Hypothesis
from mcgurk.events import Alternative, Final, PerStream, Reason, Rejected, Word
from mcgurk.options import Options

MIN_SEEN = 0.5  # of the words' frames, for the lips to vouch for them or against them
NOTHING_HEARD = Rejected(
    text="",
    confidence=0,
    words=[],
    reliability=PerStream(audio=0, video=0),
    reason="out_of_grammar",
)


def judge(
    hypotheses: Sequence[Hypothesis],
    evidence: Evidence,
    grammar: Grammar | None,
    tuning: Tuning,
    options: Options,
    time_of: Callable[[int], float],
) -> Final | Rejected:
    """`grammar` is None where the best hypothesis is only the beginning of a sentence."""
    best = hypotheses[0]
    chances = [probability(tuning.word_weights, word) for word in evidence.words]
    in_grammar = probability(tuning.utterance_weights, evidence.utterance, tuning.utterance_units)
    confidence = in_grammar * math.prod(chances)
    fields: dict[str, Any] = {
        "text": " ".join(best.words),
        "confidence": round(confidence, 3),
        "words": [
            Word(word=word, start=time_of(start), end=time_of(end), confidence=round(chance, 3))
            for (word, start, end, _), chance in zip(best.spans, chances, strict=True)
        ],
        "reliability": PerStream(
            audio=round(float(evidence.utterance.audio_reliability), 3),
            video=round(float(evidence.utterance.visual_reliability), 3),
        ),
    }
    if grammar:
        meaning = grammar.interpret(best.words)
        fields |= {"phrase": meaning.phrase, "tags": meaning.tags}
    if options.alternatives:
        scale = confidence / evidence.posteriors[0]
        fields["alternatives"] = [
            Alternative(text=" ".join(other.words), confidence=round(scale * posterior, 3))
            for other, posterior in zip(hypotheses, evidence.posteriors, strict=True)
        ][: options.alternatives]

    seen = evidence.seen >= MIN_SEEN
    faults: list[tuple[Reason, bool]] = [
        ("no_face", options.require_face and not seen),
        ("lips_still", seen and evidence.stillness > tuning.still),
        ("out_of_grammar", in_grammar < 0.5),
        ("incomplete", grammar is None),
        ("low_confidence", sum(chances) / len(chances) < tuning.min_confidence),
    ]
    reason = next((reason for reason, found in faults if found), None)
    return Rejected(reason=reason, **fields) if reason and options.reject else Final(**fields)
