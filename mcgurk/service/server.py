"""Runs the app on uvicorn."""

import asyncio
import signal
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import uvicorn

from mcgurk.service.accepting import accept_fairly
from mcgurk.service.logs import configure_logging, log
from mcgurk.service.protocol import MAX_MESSAGE_BYTES, ServiceError
from mcgurk.service.settings import Settings
from mcgurk.service.workers import Slots, supervise

if TYPE_CHECKING:
    from mcgurk.service.engine import Engine

# Seconds. At Python's 5 ms, one grammar being compiled would stall every other stream.
THREAD_SWITCH_INTERVAL = 0.001
BACKLOG = 2048  # connections that may wait to be accepted


def run(settings: Settings, on_listening: Callable[[str], None] | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C. A lone worker calls `on_listening(url)` on a new thread."""
    configure_logging(settings.log_level)
    _check_certificate(settings)
    with _listen(settings) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        log("listening", url=settings.url, workers=settings.workers)
        if settings.workers == 1:
            _serve(settings, listener, on_listening=on_listening)
        else:
            supervise(partial(_serve, settings, listener), settings.workers)


def _check_certificate(settings: Settings) -> None:
    if settings.tls_cert is None:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        message = f"cannot load a PEM certificate and key from --tls-cert and --tls-key: {error}"
        raise ServiceError("bad_settings", message) from error


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=BACKLOG
        )
    except OSError as error:
        message = f"cannot listen at {settings.url}: {error.strerror}. Try another --port or --host"
        raise ServiceError("bad_settings", message) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _serve(
    settings: Settings,
    listener: socket.socket,
    slots: Slots | None = None,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    configure_logging(settings.log_level)
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL)
    server = build_server(settings, slots)
    # uvicorn raises the signal again once it has shut down. A clean stop should exit with 0.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    if on_listening:
        threading.Thread(target=on_listening, args=[settings.url], daemon=True).start()
    server.run([listener])


def build_server(settings: Settings, slots: Slots | None = None) -> uvicorn.Server:
    from mcgurk.service.app import create_app  # here, so that a supervisor stays small

    app = create_app(settings, slots)
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        # Up to this size, a message over the limit gets an error event and not just a close.
        ws_max_size=2 * MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        # A pong waits behind a fast sender's media, so only the idle timeout ends a stream.
        ws_ping_timeout=None,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    return _Server(config, app.state.engine, slots)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, engine: "Engine", slots: Slots | None) -> None:
        super().__init__(config)
        self._engine, self._slots = engine, slots
        self._accepting: asyncio.Task[None] | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([] if self._slots else sockets)
        if self._slots and sockets:
            protocol: Any = self.config.http_protocol_class
            new_protocol = partial(protocol, self.config, self.server_state, self.lifespan.state)
            accepting = accept_fairly(sockets[0], self._slots, new_protocol, self.config.ssl)
            self._accepting = asyncio.create_task(accepting)

    async def on_tick(self, counter: int) -> bool:
        return self._engine.failure is not None or await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._engine.drain()  # uvicorn's own first step is to close every WebSocket
        if self._accepting:
            self._accepting.cancel()
            await asyncio.wait([self._accepting])
        await super().shutdown(sockets)
        if self._engine.failure is not None:
            raise self._engine.failure
