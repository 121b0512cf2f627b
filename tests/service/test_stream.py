import json
import math

import numpy as np
import pytest
import soxr

import mcgurk
from benchmarks.harness import pcm, shifted
from mcgurk import sample
from mcgurk.service.inbox import Pace
from mcgurk.service.pictures import Frames
from mcgurk.service.protocol import MAX_MESSAGE_BYTES, Kind, Start
from mcgurk.service.stream import StreamHandler
from tests.service import wire
from tests.service.wire import audio, binary, converse, finals, of_type

FIRST = sample.SENTENCES[0]
EPOCH = 1.8e9


def test_a_fast_sender_gets_exactly_the_librarys_events(server, media):
    recognizer = mcgurk.Recognizer(mcgurk.Grammar.from_file(sample.GRAMMAR))
    expected, frames = [], Frames()
    for chunk in media:
        if chunk.kind == Kind.AUDIO:
            expected += recognizer.push_audio(np.frombuffer(chunk.payload, "<i2"), chunk.time)
        else:
            image = frames.decode(chunk.payload, recognizer.face, hurried=False)
            expected += recognizer.push_video(image, chunk.time)
    expected += recognizer.flush()

    with wire.started(server) as socket:
        wire.send(socket, *(chunk.pack() for chunk in media), {"type": "stop"})
        *events, done = wire.until_closed(socket)
    assert events == [event.model_dump(mode="json", exclude_none=True) for event in expected]
    assert finals(events) == list(sample.SENTENCES)
    assert events[0]["type"] == "partial"
    assert (done, socket.close_code) == ({"type": "done"}, 1000)


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000, 96_000])
def test_any_sample_rate(server, command, rate):
    messages = audio(pcm(soxr.resample(command, 16_000, rate)), 2 * rate)
    assert finals(converse(server, messages, audio={"sample_rate": rate})) == [FIRST]


@pytest.mark.parametrize("gains", [(1, 1), (0, 1)])
def test_stereo_floats_with_split_samples(server, command, gains):
    data = np.outer(command, gains).astype("<f4").tobytes()
    layout = {"sample_rate": 16_000, "channels": 2, "encoding": "f32le"}
    assert finals(converse(server, audio(data, 128_000, size=4099), audio=layout)) == [FIRST]


@pytest.mark.parametrize("padding", [0, 4051, 100_001])
def test_a_wav_header_of_any_length(server, command, padding):
    events = converse(server, audio(wire.wav_header(padding=padding) + pcm(command)))
    assert finals(events) == [FIRST]


def test_a_wav_header_that_contradicts_the_start_is_an_error(server):
    error = converse(server, audio(wire.wav_header(rate=44_100) + bytes(100)))[-1]
    assert error["fatal"]
    assert "44100 Hz" in error["message"]


@pytest.mark.parametrize("framed", [True, False])
def test_webm_is_named(server, framed):
    data = sample.VIDEO.read_bytes()[:10_000]
    error = converse(server, audio(data) if framed else [data])[-1]
    assert (error["code"], error["fatal"]) == ("bad_media", True)
    assert "WebM" in error["message"]


def test_the_same_command_twice_gives_two_finals(server, command):
    assert finals(converse(server, audio(pcm(np.tile(command, 2))))) == [FIRST, FIRST]


def test_speech_to_the_very_end_keeps_its_last_word(server, command):
    (whole,) = of_type(converse(server, audio(pcm(command))), "final")
    cut = command[: round(whole["words"][-1]["end"] * 16_000)]
    assert finals(converse(server, audio(pcm(cut)))) == [FIRST]


def test_late_repeated_and_backward_frames_on_an_epoch_clock(server, media):
    clip = [chunk for chunk in media if chunk.time < 2.8]
    (plain,) = of_type(converse(server, [chunk.pack() for chunk in clip]), "final")
    messages = []
    for chunk in sorted(clip, key=lambda chunk: chunk.time + 0.5 * (chunk.kind == Kind.JPEG)):
        messages.append(shifted(chunk, EPOCH))
        if chunk.kind == Kind.JPEG:
            messages += [shifted(chunk, EPOCH), shifted(chunk, EPOCH - 0.1)]
    (late,) = of_type(converse(server, messages), "final")
    assert late["text"] == FIRST
    assert late["reliability"]["video"] == pytest.approx(plain["reliability"]["video"], abs=0.05)
    starts = [word["start"] - EPOCH for word in late["words"]]
    assert starts == pytest.approx([word["start"] for word in plain["words"]], abs=0.021)


def test_tags_alternatives_and_status(server, media):
    clip = [chunk.pack() for chunk in media if chunk.time < 2.8]
    events = converse(server, clip, alternatives=3, status=True)
    (final,) = of_type(events, "final")
    assert final["tags"] == ["open"]
    assert final["alternatives"][0]["text"] == FIRST
    statuses = of_type(events, "status")
    assert len(statuses) == 35
    assert statuses[-1]["face"]["lips"]
    assert statuses[-1]["dropped_frames"] == 0


def test_configure_changes_only_what_it_names(server, command):
    sound = audio(pcm(np.tile(command, 2)), size=len(command) // 10)
    change = {"type": "configure", "phrases": ["Open gate 12!", "Start the palletizer"]}
    events = converse(
        server,
        [*sound[:20], {"type": "pause"}, change, {"type": "resume"}, *sound[20:]],
        grammar="\ufeff" + sample.GRAMMAR.read_text().replace("\n", "\r\n"),
        alternatives=2,
    )
    assert "palletizer" in of_type(events, "configured")[0]["notices"][0]
    before, after = of_type(events, "final")
    assert (before["tags"], after["phrase"]) == (["open"], "Open gate 12!")
    assert after["alternatives"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            {"grammar": "#JSGF V1.0;\ngrammar g;\npublic <a> = (;"},
            {"code": "bad_grammar", "line": 3},
        ),
        ({"alternatives": -1}, {"code": "bad_message"}),
    ],
)
def test_a_refused_configure_changes_nothing(server, command, change, expected):
    events = converse(server, [{"type": "configure", **change}, *audio(pcm(command))])
    assert events[1].items() >= {"request": "configure", "fatal": False, **expected}.items()
    assert finals(events) == [FIRST]


def test_pronunciations_replace_a_guess(server, command):
    phrases = ["open gate xqz", "stop all machines"]
    assert "xqz" in converse(server, [], phrases=phrases)[0]["notices"][0]
    own = {"xqz": "T W EH L V"}
    events = converse(server, audio(pcm(command)), phrases=phrases, pronunciations=own)
    assert (events[0]["notices"], finals(events)) == ([], ["open gate xqz"])


def test_nothing_is_heard_while_paused(server, command):
    said = [audio(pcm(command), origin=origin) for origin in (0, 2.8, 5.6)]
    events = converse(server, [*said[0], {"type": "pause"}, *said[1], {"type": "resume"}, *said[2]])
    kinds = [event["type"] for event in events if event["type"] != "partial"]
    assert kinds == ["ready", "final", "paused", "resumed", "final", "done"]
    assert of_type(events, "final")[1]["words"][0]["start"] > 5.6


def test_bad_messages_are_reported_and_the_stream_goes_on(server, command):
    bad = [
        "not json",
        "[" * 10_000,
        {"type": "dance"},
        wire.start(),
        b"",
        binary(7, 0, b"?"),
        binary(1, math.nan, bytes(320)),
        binary(1, 1e300, bytes(320)),
        binary(2, 0, b"not a picture"),
    ]
    events = converse(server, [*bad, *audio(pcm(command))])
    assert [error["fatal"] for error in of_type(events, "error")] == [False] * len(bad)
    assert finals(events) == [FIRST]


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ({"type": "start"}, "audio"),
        (wire.start(audio={"sample_rate": 5}), "sample_rate"),
        (wire.start(phrase=["misspelt"]), "phrase"),
        (wire.start(phrases=["a"], grammar="b"), "not both"),
        (wire.start(phrases=[]), "no phrases"),
        (wire.start(profile="AAAA"), "profile"),
        (binary(1, 0, bytes(320)), "first message"),
    ],
)
def test_a_bad_start_is_refused_with_its_cause(server, first, cause):
    with wire.dial(server.socket()) as socket:
        wire.send(socket, first)
        (error,) = wire.until_closed(socket)
    assert (error["fatal"], socket.close_code) == (True, 1008)
    assert cause in error["message"]


def test_an_oversized_message_ends_the_stream_after_its_results(server, command):
    events = converse(server, [*audio(pcm(command)), bytes(MAX_MESSAGE_BYTES + 1)])
    assert (finals(events), events[-1]["code"]) == ([FIRST], "too_large")


def test_a_stream_that_is_behind_sheds_video_and_keeps_sound(server, media):
    handler = StreamHandler(
        server.engine, Start.model_validate_json(json.dumps(wire.start(status=True)))
    )
    clip = [chunk for chunk in media if chunk.time < 2.8]
    events = [event for chunk in clip for event in handler.handle(chunk.pack(), Pace.BEHIND)]
    events += handler.flush()
    assert [event.text for event in events if event.type == "final"] == [FIRST]
    statuses = [event for event in events if event.type == "status"]
    assert statuses[-1].dropped_frames > 10
    assert all(status.face is None for status in statuses)


@pytest.mark.parametrize(("every", "spared"), [(1, True), (2, False)])
def test_a_hurried_stream_keeps_its_face_on_half_of_the_pictures(server, media, every, spared):
    handler = StreamHandler(
        server.engine, Start.model_validate_json(json.dumps(wire.start(status=True)))
    )
    pictures = [chunk for chunk in media if chunk.kind == Kind.JPEG and chunk.time < 2.8][::every]
    clip = [c for c in media if c.time < 2.8 and (c.kind == Kind.AUDIO or c in pictures)]
    events = [event for chunk in clip for event in handler.handle(chunk.pack(), Pace.HURRIED)]
    events += handler.flush()
    (final,) = [event for event in events if event.type == "final"]
    assert (final.text, final.reliability.video > 0.2) == (FIRST, True)
    dropped = handler.session.dropped_frames
    assert len(pictures) / 4 < dropped <= len(pictures) / 2 if spared else dropped == 0
