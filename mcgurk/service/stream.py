"""/v1/stream: one client's sound and pictures in, its results out."""

import asyncio
import math

from fastapi import APIRouter, WebSocket

from mcgurk.errors import McGurkError, MediaError
from mcgurk.events import Event
from mcgurk.features import Array
from mcgurk.service import metrics
from mcgurk.service.channel import open_channel
from mcgurk.service.engine import Engine
from mcgurk.service.inbox import Pace
from mcgurk.service.pictures import Frames
from mcgurk.service.protocol import (
    START,
    AudioFormat,
    Done,
    Error,
    Kind,
    Media,
    Ready,
    ServerMessage,
    ServiceError,
    Start,
    Stop,
    parse_control,
)
from mcgurk.service.pump import Pump
from mcgurk.service.samples import SampleReader, refuse_container
from mcgurk.service.session import Session, counted

USED, SKIPPED, THINNED, SHED = map(metrics.FRAMES.labels, ("used", "skipped", "thinned", "shed"))
HURRIED_GAP = 0.055  # seconds: a camera of 15 pictures a second has none to spare

router = APIRouter()


@router.websocket("/v1/stream")
async def stream(websocket: WebSocket) -> None:
    engine: Engine = websocket.app.state.engine
    async with open_channel(websocket) as channel:
        start = await channel.greet(START)
        async with engine.admit("stream"):
            handler = await asyncio.to_thread(StreamHandler, engine, start)
            await channel.send([Ready(notices=handler.session.recognizer.notices)])
            await Pump(engine, channel, handler).run()


class StreamHandler:
    """A bad message is reported and skipped. Only sound that cannot be read ends the stream."""

    def __init__(self, engine: Engine, start: Start) -> None:
        self._format = start.audio
        self._samples = SampleReader(start.audio)
        self._frames, self._used = Frames(), -math.inf
        self.session = Session(
            engine, start, sample_rate=start.audio.sample_rate, profile=start.profile
        )
        self.finished = False

    @property
    def paused(self) -> bool:
        return self.session.paused

    def capture_time(self, message: bytes) -> float | None:
        try:
            return Media.unpack(message).time
        except ServiceError:
            return None

    def handle(self, message: str | bytes, pace: Pace) -> list[ServerMessage]:
        if isinstance(message, str):
            return self._control(message)
        try:
            media = Media.unpack(message)
        except ServiceError as error:
            refuse_container(message)
            return [Error.of(error, fatal=False)]
        # Read even while paused, so that a split sample stays aligned.
        samples = self._read(media) if media.kind == Kind.AUDIO else None
        if self.paused:
            return []
        try:
            events = self._see(media, pace) if samples is None else self._hear(samples, media)
        except McGurkError as error:
            return [Error.of(error, fatal=False)]
        return [*counted(events), *self.session.report(media.time)]

    def flush(self) -> list[Event]:
        return counted(self.session.recognizer.flush())

    def _control(self, text: str) -> list[ServerMessage]:
        message = parse_control(text)
        if isinstance(message, Error):
            return [message]
        if isinstance(message, Stop):
            self.finished = True
            return [*self.flush(), Done()]
        return self.session.control(message)

    def _read(self, media: Media) -> Array:
        samples = self._samples.read(media.payload)
        if self._samples.format != self._format:
            # The client's capture times would follow its mistake, so the header cannot just win.
            said, found = _describe(self._format), _describe(self._samples.format)
            raise MediaError(f"`start` said {said}, but the WAV header says {found}")
        return samples

    def _hear(self, samples: Array, media: Media) -> list[Event]:
        if not len(samples):
            return []
        metrics.AUDIO_SECONDS.inc(len(samples) / self._format.sample_rate)
        return self.session.recognizer.push_audio(samples, media.time)

    def _see(self, media: Media, pace: Pace) -> list[Event]:
        recognizer, time = self.session.recognizer, media.time
        if not recognizer.wants_video(time):
            SKIPPED.inc()
            return recognizer.skip_video(time)
        if pace is Pace.BEHIND:
            SHED.inc()
            self.session.dropped_frames += 1
            return recognizer.push_face(None, time)  # or sound would wait for it
        if pace is Pace.HURRIED and 0 < time - self._used < HURRIED_GAP:
            THINNED.inc()
            self.session.dropped_frames += 1
            return recognizer.skip_video(time)
        image = self._frames.decode(media.payload, recognizer.face, pace is Pace.HURRIED)
        self._used = time
        USED.inc()
        return recognizer.push_video(image, time)


def _describe(audio: AudioFormat) -> str:
    return f"{audio.sample_rate} Hz, {audio.channels} channel(s), {audio.encoding}"
