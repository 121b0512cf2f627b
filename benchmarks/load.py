"""Latency, capacity, memory and start-up time, through the socket of a real server.

python -m benchmarks.load [--streams 20] [--workers 2] [--seconds 30] [--hour]
"""

import argparse
import asyncio
import io
import time
import wave
from dataclasses import dataclass, field

import httpx
import numpy as np
import uvloop

from benchmarks.harness import DATA, PACKET_SECONDS, Server, clip_media, running_server
from mcgurk.features import SAMPLE_RATE
from mcgurk.manifest import Clip, read_manifest
from mcgurk.service.client import AsyncStream, AudioFormat, Start, Stop, connect_async
from mcgurk.service.protocol import Kind, Media

CLIP_SECONDS = 3.0
CLIPS = 12
AUDIO = AudioFormat(sample_rate=SAMPLE_RATE)

Script = list[tuple[Clip, list[Media]]]


@dataclass
class Delays:
    """Seconds from the true end of a word to the client's receiving it."""

    finals: list[float] = field(default_factory=list)
    partials: list[float] = field(default_factory=list)
    utterances: int = 0

    def __str__(self) -> str:
        final, tail = 1000 * np.percentile(self.finals or [np.nan], [50, 95])
        return (
            f"last word to final {final:.0f} ms (95th percentile {tail:.0f}), "
            f"word to partial {1000 * np.median(self.partials or [np.nan]):.0f} ms, "
            f"{len(self.finals)} results for {self.utterances} utterances"
        )


def ready_at(chunk: Media) -> float:
    """A packet of sound exists only once its last sample does."""
    return round(chunk.time + PACKET_SECONDS * (chunk.kind == Kind.AUDIO), 6)


async def send(stream: AsyncStream, script: Script, origin: float | None) -> None:
    """In real time from `origin`, or else as fast as the server takes it."""
    for index, (_, media) in enumerate(script):
        for chunk in sorted(media, key=ready_at):
            captured, due = (index * CLIP_SECONDS + x for x in (chunk.time, ready_at(chunk)))
            if origin is not None and (wait := origin + due - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            sender = stream.send_audio if chunk.kind == Kind.AUDIO else stream.send_frame
            await sender(chunk.payload, captured)
    await stream.send(Stop())


async def speak(server: Server, script: Script, start: Start, wait: float, delays: Delays) -> None:
    await asyncio.sleep(wait)
    delays.utterances += len(script)
    async with connect_async(server.socket(), start) as stream, asyncio.TaskGroup() as tasks:
        origin = time.monotonic()
        tasks.create_task(send(stream, script, origin))
        shown: dict[tuple[int, str], float] = {}  # when each word first stood in each place
        async for event in stream:
            now = time.monotonic() - origin
            if event.type in ("partial", "final", "rejected"):
                for place in enumerate(event.text.split()):
                    shown.setdefault(place, now)
            if event.type in ("final", "rejected") and event.words:
                index = min(int(event.words[0].start / CLIP_SECONDS), len(script) - 1)
                words = [(w, end + index * CLIP_SECONDS) for w, _, end in script[index][0].words]
                delays.finals.append(now - words[-1][1])
                delays.partials += [
                    shown[i, word] - end
                    for i, (word, end) in enumerate(words)
                    if (i, word) in shown
                ]
                shown = {}


def frames(server: Server) -> np.ndarray:
    outcomes = "used", "skipped", "thinned", "shed"
    return np.array([server.metric(f'mcgurk_frames_total{{outcome="{x}"') for x in outcomes])


async def real_time(server: Server, clips: Script, streams: int, seconds: float) -> None:
    delays, start = Delays(), Start(audio=AUDIO)
    seconds -= seconds % CLIP_SECONDS
    kind = "sound and lips" if any(chunk.kind == Kind.JPEG for chunk in clips[0][1]) else "sound"
    scripts = [
        [clips[(stream + k) % len(clips)] for k in range(round(seconds / CLIP_SECONDS))]
        for stream in range(streams)
    ]
    resting, before = server.megabytes(), frames(server)
    wall, own, theirs = time.monotonic(), time.process_time(), server.cpu_seconds()
    async with asyncio.TaskGroup() as tasks:
        for stream, script in enumerate(scripts):
            tasks.create_task(speak(server, script, start, CLIP_SECONDS * stream / streams, delays))
        await asyncio.sleep(0.9 * seconds)
        busy = server.megabytes()
    wall, own, theirs = (
        time.monotonic() - wall,
        time.process_time() - own,
        server.cpu_seconds() - theirs,
    )
    _, _, thinned, shed = (counts := frames(server) - before) / max(counts.sum(), 1)
    print(f"{streams} real-time stream(s), {kind}: {delays}")
    print(
        f"  server {theirs / (streams * seconds):.4f} CPU s per s, "
        f"{thinned:.0%} of pictures thinned and {shed:.0%} shed, "
        f"{busy:.0f} MB ({(busy - resting) / streams:.1f} a stream); "
        f"generator {own / wall:.0%} of a core, {own / (own + theirs):.0%} of the CPU used"
    )


async def new_streams(server: Server) -> None:
    for name, fresh in (("the server's grammar", False), ("20 new phrases", True)):
        times = []
        for trial in range(20):
            phrases = [f"open gate {trial * 20 + n}" for n in range(20)] if fresh else None
            began = time.monotonic()
            async with connect_async(server.socket(), Start(audio=AUDIO, phrases=phrases)):
                times.append(time.monotonic() - began)
        print(f"new stream, {name}: {1000 * np.median(times):.1f} ms from connect to ready")


async def flat_out(server: Server, script: Script, name: str) -> None:
    wall, cpu = time.monotonic(), server.cpu_seconds()
    async with connect_async(server.socket(), Start(audio=AUDIO)) as stream:
        await send(stream, script, None)
        results = sum([event.type in ("final", "rejected") async for event in stream])
    seconds = len(script) * CLIP_SECONDS
    print(
        f"socket, {seconds:.0f} s of {name} flat out: {time.monotonic() - wall:.2f} s, "
        f"{(server.cpu_seconds() - cpu) / seconds:.4f} CPU s per s, {results} results"
    )


def upload(server: Server, content: bytes, name: str, trials: int) -> None:
    times = []
    with httpx.Client(timeout=None) as client:
        for _ in range(trials):
            began = time.monotonic()
            client.post(f"{server.url}/v1/transcribe", content=content).raise_for_status()
            times.append(time.monotonic() - began)
    print(f"upload, {name}: {np.median(times):.3f} s")


def as_wav(script: Script) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(b"".join(chunk.payload for _, media in script for chunk in media))
    return file.getvalue()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=20)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=30, help="of the run with many streams")
    parser.add_argument("--hour", action="store_true", help="also time an hour of sound")
    arguments = parser.parse_args()

    manifest = read_manifest(DATA / "grid" / "unseen.jsonl")
    clips = [(c, clip_media(c.media, CLIP_SECONDS)) for c in manifest[:: len(manifest) // CLIPS]]
    sound = [
        (clip, [chunk for chunk in media if chunk.kind == Kind.AUDIO]) for clip, media in clips
    ]
    options = ("--grammar", DATA / "grammars" / "grid.gram")
    with running_server(*options) as server:
        print(f"one worker: ready in {server.startup:.2f} s, {server.megabytes():.0f} MB")
        await new_streams(server)
        await real_time(server, clips, 1, arguments.seconds * 0.6)
        await real_time(server, sound, 1, arguments.seconds * 0.6)
        for size in ((640, 360), (1920, 1080)):
            script = [(clip, clip_media(clip.media, CLIP_SECONDS, size)) for clip, _ in clips[:2]]
            await flat_out(server, script, f"{size[1]}p")
        upload(server, clips[0][0].media.read_bytes(), "a 3 s video", trials=5)
        if arguments.hour:
            hour = [sound[k % len(sound)] for k in range(round(3600 / CLIP_SECONDS))]
            await flat_out(server, hour, "sound")
            upload(server, as_wav(hour), "an hour of WAV", trials=1)
    with running_server(*options, workers=arguments.workers) as server:
        print(
            f"{arguments.workers} workers: ready in {server.startup:.2f} s, "
            f"{server.megabytes():.0f} MB"
        )
        await real_time(server, clips, arguments.streams, arguments.seconds)


if __name__ == "__main__":
    uvloop.run(main())
