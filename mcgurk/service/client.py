"""The Python client, blocking and asyncio. It loads none of the recognition stack."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from ssl import SSLContext
from typing import Any

from websockets.asyncio import client as asyncio_client
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync import client as blocking_client

from mcgurk.service.protocol import (
    SERVER_MESSAGE,
    AudioFormat,
    Configure,
    Control,
    Done,
    Error,
    Join,
    Kind,
    Media,
    Pause,
    Ready,
    Resume,
    ServerMessage,
    ServiceError,
    Start,
    Stop,
)

__all__ = [
    "AsyncStream",
    "AudioFormat",
    "Configure",
    "Join",
    "Pause",
    "Resume",
    "ServiceError",
    "Start",
    "Stop",
    "Stream",
    "connect",
    "connect_async",
]

ITEM_FORMATS = {"s16le": ("h", 2), "f32le": ("f", 4)}
# Events queue without bound, so that sending everything before reading cannot deadlock. A pong
# waits behind unsent media, so a late one means nothing.
SOCKET_OPTIONS: dict[str, Any] = {"compression": None, "max_queue": None, "ping_timeout": None}


class _Endpoint:
    """What both clients share: all but the waiting."""

    def __init__(self, start: Join) -> None:
        self._audio = start.audio if isinstance(start, Start) else None
        self._next_time = 0.0
        self._done = False
        self.notices: list[str] = []
        """What the server said at the start, such as guessed pronunciations."""

    def _audio_message(self, samples: Any, time: float | None) -> bytes:
        if self._audio is None:
            raise ValueError("a stream opened with Join takes no sound")
        view = memoryview(samples)
        item, size = ITEM_FORMATS[self._audio.encoding]
        if view.format.lstrip("<=") not in ("B", item):
            raise ValueError(f"the stream is {self._audio.encoding}, not of type {view.format!r}")
        time = self._next_time if time is None else time
        self._next_time = time + view.nbytes / size / self._audio.channels / self._audio.sample_rate
        return Media(Kind.AUDIO, time, view.tobytes()).pack()

    def _event(self, text: str | bytes) -> ServerMessage:
        event = SERVER_MESSAGE.validate_json(text)
        if isinstance(event, Error) and event.fatal:
            raise ServiceError(event.code, event.message)
        if isinstance(event, Ready):
            self.notices = event.notices
        self._done = isinstance(event, Done)
        return event


class Stream(_Endpoint):
    """One thread may send while another reads. A fatal error is raised as ServiceError."""

    def __init__(self, socket: blocking_client.ClientConnection, start: Join) -> None:
        super().__init__(start)
        self._socket = socket

    def send_audio(self, samples: Any, time: float | None = None) -> None:
        """Send bytes or an array. By default the samples follow the last ones, from time 0."""
        self._send(self._audio_message(samples, time))

    def send_frame(self, jpeg: bytes, time: float) -> None:
        self._send(Media(Kind.JPEG, time, jpeg).pack())

    def send(self, message: Join | Control) -> None:
        """Its reply comes among the events."""
        self._send(_text(message))

    def receive(self, timeout: float | None = None) -> ServerMessage | None:
        """The next event, or None if none came in time."""
        with _translated_errors(), suppress(TimeoutError):
            return self._event(self._socket.recv(timeout))
        return None

    def __iter__(self) -> Iterator[ServerMessage]:
        """Every event up to `done`."""
        while not self._done and (event := self.receive()):
            yield event

    def _send(self, message: str | bytes) -> None:
        with _translated_errors():
            self._socket.send(message)


class AsyncStream(_Endpoint):
    """As `Stream`."""

    def __init__(self, socket: asyncio_client.ClientConnection, start: Join) -> None:
        super().__init__(start)
        self._socket = socket

    async def send_audio(self, samples: Any, time: float | None = None) -> None:
        await self._send(self._audio_message(samples, time))

    async def send_frame(self, jpeg: bytes, time: float) -> None:
        await self._send(Media(Kind.JPEG, time, jpeg).pack())

    async def send(self, message: Join | Control) -> None:
        await self._send(_text(message))

    async def receive(self) -> ServerMessage:
        with _translated_errors():
            return self._event(await self._socket.recv())

    async def __aiter__(self) -> AsyncIterator[ServerMessage]:
        while not self._done:
            yield await self.receive()

    async def _send(self, message: str | bytes) -> None:
        with _translated_errors():
            await self._socket.send(message)


@contextmanager
def connect(url: str, start: Join, *, ssl: SSLContext | None = None) -> Iterator[Stream]:
    """Open /v1/stream with a `Start`, or /v1/live with a `Join`.

    The token is that of `start`, or else MCGURK_TOKEN.
    """
    with ExitStack() as stack:
        with _translated_errors():
            socket = stack.enter_context(blocking_client.connect(url, **_options(url, ssl)))
        stream = Stream(socket, start)
        stream.send(_with_token(start))
        stream.receive()
        yield stream


@asynccontextmanager
async def connect_async(
    url: str, start: Join, *, ssl: SSLContext | None = None
) -> AsyncIterator[AsyncStream]:
    """As `connect`."""
    with _translated_errors():
        socket = await asyncio_client.connect(url, **_options(url, ssl))
    async with socket:
        stream = AsyncStream(socket, start)
        await stream.send(_with_token(start))
        await stream.receive()
        yield stream


def _options(url: str, ssl: SSLContext | None) -> dict[str, Any]:
    # The system's proxy, which takes even localhost, could read unencrypted sound and the token.
    proxy = True if url.lower().startswith("wss:") else None
    return SOCKET_OPTIONS | {"proxy": proxy} | ({"ssl": ssl} if ssl else {})


def _with_token(start: Join) -> Join:
    return start.model_copy(update={"token": start.token or os.environ.get("MCGURK_TOKEN")})


def _text(message: Join | Control) -> str:
    """Only the fields that the caller set, so that the others keep the server's values."""
    return message.model_dump_json(include=message.model_fields_set | {"type"})


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except ConnectionClosed as error:
        # A server that closes over an error gives its code as the reason.
        code = error.rcvd.reason if error.rcvd else ""
        raise ServiceError(code or "disconnected", f"the stream is closed: {error}") from error
    except InvalidStatus as error:
        cause = bytes(error.response.body).decode(errors="replace")[:300]
        code = "forbidden" if error.response.status_code == 403 else "disconnected"
        raise ServiceError(code, f"{error} {cause}".strip()) from error
    except (WebSocketException, OSError) as error:
        raise ServiceError("disconnected", f"cannot reach the server: {error}") from error
