"""/v1/enroll: prompted phrases in, a speaker's profile out. Nothing is kept on the server."""

import asyncio
import base64
from functools import partial
from typing import Literal

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel

from mcgurk.capture.media import Picture, Sound
from mcgurk.enrolment import Enrolment
from mcgurk.errors import McGurkError
from mcgurk.events import Record
from mcgurk.service.channel import open_channel
from mcgurk.service.engine import Engine
from mcgurk.service.inbox import Pace
from mcgurk.service.pictures import decode_jpeg
from mcgurk.service.protocol import (
    START,
    Configure,
    Configured,
    Done,
    Error,
    Kind,
    Media,
    Pause,
    Paused,
    Ready,
    ServiceError,
    Start,
    Stop,
    parse_control,
)
from mcgurk.service.pump import Pump
from mcgurk.service.samples import SampleReader

MAX_TAKE_SECONDS = 15
MAX_TAKE_BYTES = 32 * 2**20
MAX_TAKE_MESSAGES = 10_000
MAX_TAKES = 30
MAX_PHRASE_CHARACTERS = 500
USAGE = "begin a take with `configure` and its one phrase, end it with `pause`, finish with `stop`"

router = APIRouter()


class ProfileMade(Record):
    type: Literal["profile"] = "profile"
    profile: str
    """Base64, as `start` takes it."""


@router.websocket("/v1/enroll")
async def enroll(websocket: WebSocket) -> None:
    engine: Engine = websocket.app.state.engine
    async with open_channel(websocket) as channel:
        start = await channel.greet(START)
        async with engine.admit("enroll"):
            handler = await asyncio.to_thread(EnrolmentHandler, engine, start)
            await channel.send([Ready(notices=[])])
            await Pump(engine, channel, handler).run()


class Take:
    """One phrase as it is being said. Pictures stay compressed until they are needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.chunks: list[Sound | Picture] = []
        self._bytes = 0
        self._seconds = 0.0

    def add(self, chunk: Sound | Picture, size: int) -> None:
        self.chunks.append(chunk)
        self._bytes += size
        if isinstance(chunk, Sound):
            self._seconds += len(chunk.samples) / chunk.sample_rate
        if self._seconds > MAX_TAKE_SECONDS:
            raise ServiceError("too_large", f"a phrase may take {MAX_TAKE_SECONDS} s at most")
        if self._bytes > MAX_TAKE_BYTES or len(self.chunks) > MAX_TAKE_MESSAGES:
            limits = f"{MAX_TAKE_BYTES // 2**20} MB in {MAX_TAKE_MESSAGES} messages"
            raise ServiceError("too_large", f"a phrase may take {limits} at most")


class EnrolmentHandler:
    """An error costs only the take in progress."""

    paused = False  # so an abandoned enrolment times out

    def __init__(self, engine: Engine, start: Start) -> None:
        self._enrolment = Enrolment(engine.model)
        self._samples = SampleReader(start.audio)
        self._take: Take | None = None
        self._takes = 0
        self.finished = False

    def capture_time(self, message: bytes) -> None:
        """None, since a take is never behind: no picture is shed."""

    def handle(self, message: str | bytes, pace: Pace) -> list[BaseModel]:
        request = parse_control(message) if isinstance(message, str) else message
        if isinstance(request, Error):
            return [request]
        if isinstance(request, Stop):
            profile = base64.b64encode(self._enrolment.finish().to_bytes()).decode()
            self.finished = True
            return [ProfileMade(profile=profile), Done()]
        try:
            return self._obey(request)
        except McGurkError as error:
            self._take = None
            configuring = isinstance(request, Configure)
            return [Error.of(error, fatal=False, request="configure" if configuring else None)]

    def flush(self) -> list[BaseModel]:
        return []

    def _obey(self, request: object) -> list[BaseModel]:
        if isinstance(request, bytes):
            self._record(Media.unpack(request))
            return []
        if isinstance(request, Configure) and request.phrases and len(request.phrases) == 1:
            if self._takes == MAX_TAKES or len(request.phrases[0]) > MAX_PHRASE_CHARACTERS:
                limits = f"{MAX_TAKES} phrases of {MAX_PHRASE_CHARACTERS} characters"
                raise ServiceError("too_large", f"an enrolment has at most {limits}")
            self._take = Take(request.phrases[0])
            return [Configured(notices=[])]
        if isinstance(request, Pause) and self._take:
            take, self._take = self._take, None
            self._enrolment.add(take.text, take.chunks)
            self._takes += 1
            return [Paused()]
        raise ServiceError("bad_message", USAGE)

    def _record(self, media: Media) -> None:
        chunk: Sound | Picture
        if media.kind == Kind.AUDIO:  # read between takes too, so that a split sample stays aligned
            samples = self._samples.read(media.payload)
            chunk = Sound(samples, media.time, self._samples.format.sample_rate)
        else:
            chunk = Picture(media.time, partial(decode_jpeg, media.payload))
        if self._take:
            self._take.add(chunk, len(media.payload))
