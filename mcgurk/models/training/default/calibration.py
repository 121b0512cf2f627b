"""Fits the weights that turn a hypothesis's evidence into probabilities."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import jiwer
import numpy as np
from rich.progress import track

from mcgurk.decoder.confidence import Evidence
from mcgurk.decoder.decoder import Decoder
from mcgurk.decoder.scoring import Scores, score_stream
from mcgurk.events import Final
from mcgurk.frontends.clips import audio_features, frame_power, visual_features
from mcgurk.models.model import Model
from mcgurk.models.training.default.held_out import Case
from mcgurk.models.training.default.odds import fit_odds
from mcgurk.options import Options

HIDDEN_UNITS = 12
NOISE_IMPORTANCE = 20.0  # a stream hears far more noise than commands

Heard = tuple[Case, Final, Evidence]


def calibrate(model: Model, heard: Sequence[Heard]) -> Model:
    words: list[Sequence[float]] = []
    right: list[bool] = []
    for case, final, evidence in heard:
        if case.in_grammar:
            words += evidence.words
            right += _correct(case.recording.clip.text, final.text)
    # An utterance in the grammar that was mostly misheard is neither a good nor a bad example.
    clear = [
        (evidence.utterance, case.in_grammar, 1.0 if case.recording.clip.text else NOISE_IMPORTANCE)
        for case, final, evidence in heard
        if not case.in_grammar or np.mean(_correct(case.recording.clip.text, final.text)) >= 0.5
    ]
    utterances, truths, importances = zip(*clear, strict=True)
    weights, units = fit_odds(utterances, truths, importances, HIDDEN_UNITS)
    tuning = replace(
        model.hmm.tuning,
        word_weights=fit_odds(words, right)[0],
        utterance_weights=weights,
        utterance_units=units,
    )
    return replace(model, hmm=replace(model.hmm, tuning=tuning))


def hear(model: Model, cases: Iterable[Case]) -> Iterator[Heard]:
    """Every utterance that the decoder finds, with none rejected."""
    hmm, rate = model.hmm, model.hmm.frame_rate
    for case in track(cases, "Calibrating"):
        samples, lips = case.recording.samples, model.visual_frontend()
        power = frame_power(samples, rate)
        audio = Scores.missing(len(power), len(hmm.log_prior))
        visual = Scores.missing(len(power), len(hmm.visual_log_prior))
        if samples.any():
            heard = audio_features(model.audio_frontend(), samples, rate)
            audio = score_stream(hmm.audio, hmm.log_prior, heard)
        if hmm.visual and lips and case.recording.faces:
            faces = [(picture.time, picture.face) for picture in case.recording.faces]
            seen = visual_features(lips, faces, len(power), rate)
            visual = score_stream(hmm.visual, hmm.visual_log_prior, seen)
        evidence: list[Evidence] = []
        decoder = Decoder(hmm, model.graph(case.grammar), Options(reject=False))
        decoder.on_evidence = evidence.append
        events = decoder.push(audio, visual, power) + decoder.finish()
        finals = [event for event in events if isinstance(event, Final)]
        yield from ((case, *found) for found in zip(finals, evidence, strict=True))


def _correct(said: str, heard: str) -> list[bool]:
    (chunks,) = jiwer.process_words(said, heard).alignments
    return [c.type == "equal" for c in chunks for _ in range(c.hyp_start_idx, c.hyp_end_idx)]
