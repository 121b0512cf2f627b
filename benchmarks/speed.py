"""CPU time through the library and the command, beside the peers and on the same clips.

    python -m benchmarks.speed [PART]...

The peers need pocketsphinx, torch and transformers. benchmarks/load.py times the socket.
"""

import asyncio
import json
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import load, peers
from benchmarks.harness import DATA, clip_media, running_server
from mcgurk import Grammar, Options, Recognizer, load_model
from mcgurk.capture.media import Picture, Sound, read_media
from mcgurk.evaluation.recordings import load_recordings
from mcgurk.features import BLOCK_SAMPLES, BLOCK_SECONDS, SAMPLE_RATE
from mcgurk.manifest import read_manifest
from mcgurk.transcription import transcribe

GRID = DATA / "grammars" / "grid.gram"
CLIPS = read_manifest(DATA / "grid" / "unseen.jsonl")[::3]
WHISPER_CLIPS = 6
IDLE_SECONDS = 60


@cache
def decoded():
    """So that only recognition is timed, as it is for the peers."""
    return [
        [
            Picture.of(c.image, c.time) if isinstance(c, Picture) else c
            for c in read_media(clip.media)
        ]
        for clip in CLIPS
    ]


def cost(inputs, grammar, model="default", **options):
    """CPU seconds for each second of sound. The first stream is run once before, to warm up."""

    def run(chunks):
        transcribe(Recognizer(grammar, Options(**options), model=load_model(model)), chunks)

    run(inputs[0][:100])
    start = time.process_time()
    for chunks in inputs:
        run(chunks)
    samples = sum(len(c.samples) for chunks in inputs for c in chunks if isinstance(c, Sound))
    return f"{(time.process_time() - start) / (samples / SAMPLE_RATE):.4f}"


def library():
    grammar = Grammar.from_file(GRID)
    for model in ("default", "classic"):
        for streams in ("av", "audio"):
            print(f"{model}, {streams}:", cost(decoded(), grammar, model, streams=streams))
    for size in ((640, 360), (1920, 1080)):
        resized = [
            [
                Picture.of(_framed(c.image, size), c.time) if isinstance(c, Picture) else c
                for c in clip
            ]
            for clip in decoded()[::7]
        ]
        print(f"default, av, {size[1]}p:", cost(resized, grammar))


def beside_peers():
    grammar, recordings = Grammar.from_file(GRID), list(load_recordings(CLIPS))
    print(f"PocketSphinx: {peers.measure(peers.pocketsphinx(grammar), recordings).cpu:.4f}")
    whisper = peers.Whisper(grammar)
    whisper(recordings[0].samples)
    print(f"Whisper small: {peers.measure(whisper, recordings[:WHISPER_CLIPS]).cpu:.3f}")


def idle():
    grammar, noise = Grammar.from_file(GRID), np.random.default_rng(0)
    sound = [
        Sound(noise.normal(0, 1e-3, BLOCK_SAMPLES).astype("f4"), block * BLOCK_SECONDS)
        for block in range(round(IDLE_SECONDS / BLOCK_SECONDS))
    ]
    print("quiet room, audio:", cost([sound], grammar, streams="audio"))
    clip = min(range(len(CLIPS)), key=lambda index: CLIPS[index].words[-1][2])
    rest = [chunk.image for chunk in decoded()[clip] if isinstance(chunk, Picture)][-12:]
    for name, images in (("a resting face", rest + rest[-2:0:-1]), ("nobody", [rest[0][:, :60]])):
        sized = cycle([cv2.resize(image, rest[0].shape[1::-1]) for image in images])
        pictures = [Picture.of(next(sized), frame / 25) for frame in range(25 * IDLE_SECONDS)]
        print(
            f"quiet room, {name}:", cost([sorted(sound + pictures, key=lambda c: c.time)], grammar)
        )


def long_list():
    """The spoken sentences among others made of the read corpus's words."""
    spoken = list(load_recordings(read_manifest(DATA / "read" / "test.jsonl")[::3]))
    texts = (clip.text for clip in read_manifest(DATA / "read" / "train.jsonl"))
    known = load_model().lexicon.entries
    words, chance = sorted({w for t in texts for w in t.split() if w in known}), random.Random(0)
    for size in (len(spoken), 10_000):
        others = [" ".join(chance.sample(words, 3)) for _ in range(size - len(spoken))]
        start = time.process_time()
        grammar = Grammar.from_phrases([recording.clip.text for recording in spoken] + others)
        load_model().graph(grammar)
        compiled = time.process_time() - start
        streams = [list(recording.chunks()) for recording in spoken]
        print(
            f"{size} phrases: compiled in {compiled:.2f} s,",
            cost(streams, grammar, streams="audio"),
        )


def command():
    def show(name, *arguments):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        program = Path(sys.executable).with_name("mcgurk")
        subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = sum(after[:2]) - sum(before[:2])
        print(f"{name}: {time.monotonic() - start:.2f} s, {cpu:.2f} s of CPU")

    show("--help", "--help")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for size, seconds in (
            (None, 3600),
            ((640, 360), 3),
            ((640, 360), 3600),
            ((1920, 1080), 3),
            ((1920, 1080), 60),
        ):
            file = _long_file(folder / f"{size}-{seconds}.mkv", size, seconds)
            kind = f"{size[1]}p" if size else "sound"
            show(f"transcribe, {seconds} s of {kind}", "transcribe", "--grammar", GRID, file)
        own = [
            clip for clip in read_manifest(DATA / "grid" / "train.jsonl") if clip.speaker == "s1"
        ]
        for verb, count in (("enroll", 15), ("train", 100)):
            manifest = folder / f"{verb}.jsonl"
            manifest.write_text(
                "\n".join(json.dumps(c.model_dump(mode="json")) for c in own[::8][:count])
            )
            show(f"{verb}, {count} clips", verb, manifest, "--out", folder / verb)


def tenth_of_a_core():
    """The server is stopped for 45 ms in every 50."""
    script = [(clip, clip_media(clip.media, load.CLIP_SECONDS)) for clip in CLIPS[::2]]
    with running_server("--grammar", GRID) as server:
        done = threading.Event()

        def throttle():
            while not done.wait(0.005):
                server.process.send_signal(signal.SIGSTOP)
                time.sleep(0.045)
                server.process.send_signal(signal.SIGCONT)

        thread = threading.Thread(target=throttle)
        thread.start()
        try:
            asyncio.run(load.real_time(server, script, 1, 30))
        finally:
            done.set()
            thread.join()


def _framed(image, size):
    width = round(image.shape[1] * size[1] / image.shape[0])
    left = (size[0] - width) // 2
    scaled = cv2.resize(image, (width, size[1]))
    return cv2.copyMakeBorder(scaled, 0, 0, left, size[0] - width - left, cv2.BORDER_REPLICATE)


def _long_file(path, size, seconds):
    """One clip, encoded once and repeated."""
    chunks, once = decoded()[0], path.with_suffix(".once.mkv")
    with av.open(once, "w") as container:
        sound = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
        if size:
            video = container.add_stream("libx264", 25, width=size[0], height=size[1])
            video.options = {"bf": "0", "preset": "veryfast"}
            for picture in (chunk for chunk in chunks if isinstance(chunk, Picture)):
                container.mux(
                    video.encode(av.VideoFrame.from_ndarray(_framed(picture.image, size)))
                )
            container.mux(video.encode())
        samples = np.pad(next(load_recordings(CLIPS[:1])).samples, (0, SAMPLE_RATE))
        for second in samples[: 3 * SAMPLE_RATE].reshape(30, 1, -1):
            frame = av.AudioFrame.from_ndarray(second, "flt", "mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(sound.encode(frame))
    with av.open(path, "w") as container:
        with av.open(once) as source:
            copies = [container.add_stream_from_template(stream) for stream in source.streams]
        for start in range(0, seconds, 3):
            with av.open(once) as source:
                for packet in (packet for packet in source.demux() if packet.size):
                    shift = round(start / packet.time_base)
                    packet.pts = packet.dts = packet.pts + shift
                    packet.stream = copies[packet.stream.index]
                    container.mux(packet)
    return path


PARTS = {f.__name__: f for f in (library, beside_peers, idle, long_list, command, tenth_of_a_core)}

if __name__ == "__main__":
    threadpool_limits(1)
    cv2.setNumThreads(1)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
