from dataclasses import replace

import numpy as np
import pytest

from mcgurk import Grammar, Options, Recognizer, load_model
from mcgurk.errors import GrammarError, ManifestError
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.models.store import save_model
from mcgurk.models.training.classic.examples import Example, WordSpan, make_examples
from mcgurk.models.training.classic.layout import lay_out
from mcgurk.models.training.classic.recipe import build_model, train_classic
from mcgurk.transcription import transcribe
from tests import tones

SENTENCES = ["да", "stop нет", "öl да stop"]


def heard(model, recording, grammar=None, **options):
    recognizer = Recognizer(grammar, Options(**options), model=model)
    return transcribe(recognizer, recording.chunks()).text


def say(text, **how):
    return tones.say(text, np.random.default_rng(7), **how)


def with_clip(recording, **changes):
    return replace(recording, clip=recording.clip.model_copy(update=changes))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return tones.write_manifest(tmp_path_factory.mktemp("clips"), tones.corpus())


@pytest.fixture(scope="module")
def with_lips(tmp_path_factory):
    tracker, folder = TrackerModel.load(), tmp_path_factory.mktemp("model")
    save_model(build_model("tones", make_examples(tones.corpus()), tracker), folder)
    return load_model(folder)


def test_whole_words_are_learnt_from_sound_without_word_times(manifest, tmp_path):
    notices = train_classic([manifest], tmp_path)
    model = load_model(tmp_path)
    assert [heard(model, say(text)) for text in SENTENCES] == SENTENCES
    assert notices == ["no clip shows a clear face, so the model uses sound alone"]
    with pytest.raises(GrammarError, match='"maybe"'):
        Recognizer(Grammar.from_phrases(["да", "maybe"]), model=model)


def test_clips_trimmed_to_the_speech_give_a_model_that_copes_with_pauses(tmp_path):
    train_classic([tones.write_manifest(tmp_path, tones.corpus(pause=0))], tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert [heard(model, say(text), reject=False) for text in SENTENCES] == SENTENCES


def test_phone_models_recognise_a_word_that_was_never_said(manifest, tmp_path):
    words = tones.WORDS | {"neu": "üößö", "unsayable": "x"}
    lines = [f"{word.upper()} {' '.join(phones)}\r\n" for word, phones in words.items()]
    (tmp_path / "lexicon").write_text("".join(lines), encoding="utf-8-sig")
    train_classic([manifest], tmp_path / "model", units="phones", lexicon=tmp_path / "lexicon")
    assert heard(load_model(tmp_path / "model"), say("neu да", words=words)) == "neu да"


@pytest.mark.parametrize("streams", ["av", "audio", "video"])
def test_a_model_with_lips_reads_either_stream(with_lips, streams):
    found = [heard(with_lips, say(text), streams=streams, reject=False) for text in SENTENCES]
    assert found == SENTENCES


def test_words_are_recognised_in_a_noise_that_training_lacked(with_lips):
    recording = say("öl да stop")
    noise = np.random.default_rng(0).normal(0, 0.03, len(recording.samples)).astype(np.float32)
    noisy = replace(recording, samples=recording.samples + noise)
    assert heard(with_lips, noisy, reject=False) == "öl да stop"


@pytest.mark.parametrize("chunk", [37, 5000])
def test_the_cut_of_the_sound_changes_nothing(with_lips, chunk):
    samples = say("stop нет").samples

    def finals(size):
        recognizer, events = Recognizer(None, Options(streams="audio"), model=with_lips), []
        for start in range(0, len(samples), size):
            events += recognizer.push_audio(samples[start : start + size])
        return [event for event in events + recognizer.flush() if event.type == "final"]

    assert finals(chunk) == finals(len(samples)) != []


def test_a_short_word_gets_fewer_states():
    spans = [WordSpan("at", 20, 26), WordSpan("please", 26, 60)]
    chains = lay_out([Example("x", np.ones(80 * 160), [], spans)]).units.chains
    assert {word: len(states) for word, states in chains.items()} == {"at": 4, "please": 8}


def test_rare_speakers_weigh_more():
    speakers = "aaaab"
    examples = make_examples(with_clip(say("да"), speaker=speaker) for speaker in speakers)
    assert [example.weight for example in examples] == [1, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (replace(say("да"), samples=np.zeros(9000)), "has no sound"),
        (replace(say("да"), samples=np.resize(say("да").samples, 41 * 16000)), "limit"),
        (with_clip(say("да"), text="да " * 200), "too short"),
        (with_clip(say("да"), text=""), "no words"),
        (with_clip(say("да"), words=[("да", 400, 700)]), "word times"),
    ],
)
def test_an_unusable_clip_is_refused_with_its_cause(tmp_path, recording, message):
    with pytest.raises(ManifestError, match=message):
        train_classic([tones.write_manifest(tmp_path, [recording])], tmp_path / "model")


@pytest.mark.parametrize(
    ("lines", "message"), [("да ä ö", r"lacks words .*stop"), ("да ä\nstop", "line 2")]
)
def test_a_bad_lexicon_is_refused_with_its_cause(manifest, tmp_path, lines, message):
    (tmp_path / "lexicon").write_text(lines, encoding="utf-8")
    with pytest.raises(ManifestError, match=message):
        train_classic([manifest], tmp_path / "model", units="phones", lexicon=tmp_path / "lexicon")
