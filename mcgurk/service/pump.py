"""Carries a socket's messages to a worker thread, and the results back."""

import asyncio
import random
import time
from collections.abc import Sequence
from typing import NoReturn, Protocol

from pydantic import BaseModel
from starlette.websockets import WebSocketDisconnect

from mcgurk.errors import McGurkError
from mcgurk.service import metrics
from mcgurk.service.channel import Channel
from mcgurk.service.engine import Engine, shutting_down
from mcgurk.service.inbox import Batch, Inbox, Pace
from mcgurk.service.protocol import ServiceError


class Handler(Protocol):
    """One stream's logic. `handle` and `flush` run on a worker thread, one call at a time."""

    finished: bool

    @property
    def paused(self) -> bool: ...

    def capture_time(self, message: bytes) -> float | None: ...

    def handle(self, message: str | bytes, pace: Pace) -> Sequence[BaseModel]:
        """Raises McGurkError if the stream cannot go on."""

    def flush(self) -> Sequence[BaseModel]: ...


class Pump:
    def __init__(self, engine: Engine, channel: Channel, handler: Handler) -> None:
        self._engine = engine
        self._channel = channel
        self._handler = handler
        self._inbox = Inbox()
        self._news = asyncio.Event()
        self._room = asyncio.Event()
        self._ending: McGurkError | None = None  # takes effect when the inbox is empty

    async def run(self) -> None:
        """Returns when the handler has finished. Any other end first flushes its results."""
        reader = asyncio.create_task(self._read())
        reader.add_done_callback(lambda _: self._news.set())
        closing = asyncio.create_task(self._engine.closing.wait())
        closing.add_done_callback(lambda _: self._end(shutting_down()))
        try:
            while not self._handler.finished:
                if reader.done() and not reader.result():
                    raise WebSocketDisconnect
                if self._inbox:
                    await self._process(self._inbox.take(time.monotonic()))
                elif self._ending:
                    await self._finish(self._ending)
                else:
                    await self._wait()
        finally:
            reader.cancel()
            closing.cancel()

    async def _read(self) -> bool:
        """Returns whether the client is still there."""
        while True:
            while self._inbox.full:
                self._room.clear()
                await self._room.wait()
            try:
                message = await self._channel.receive()
            except WebSocketDisconnect:
                return False
            except McGurkError as error:
                self._end(error)
            if self._ending:
                return True
            captured = self._handler.capture_time(message) if isinstance(message, bytes) else None
            self._inbox.put(message, time.monotonic(), captured)
            self._news.set()

    async def _wait(self) -> None:
        self._inbox.rest()
        self._news.clear()
        patience = self._engine.settings.idle_timeout
        try:
            async with asyncio.timeout(None if self._handler.paused else patience):
                await self._news.wait()
        except TimeoutError:
            self._end(ServiceError("idle", f"no message came for {patience:g} s"))

    async def _process(self, batch: Batch) -> None:
        self._room.set()
        strain = self._engine.strain
        pace = Pace.HURRIED if batch.live and random.random() < strain.share else Pace.EASY
        if batch.behind:
            pace = Pace.BEHIND
            self._engine.note_behind()
        # A text message may bring a grammar, whose compilation must not hold up other streams.
        is_text = isinstance(batch.messages[0], str)
        run = asyncio.to_thread if is_text else self._engine.run
        replies, failure, seconds = await run(self._handle, batch, pace)
        if batch.live and not is_text:
            strain.note(seconds, time.monotonic())
            metrics.DELAY.observe(time.monotonic() - batch.arrival)
        await self._channel.send(replies)
        if failure:
            await self._finish(failure)

    def _handle(
        self, batch: Batch, pace: Pace
    ) -> tuple[list[BaseModel], McGurkError | None, float]:
        began, spent, failure = time.monotonic(), time.thread_time(), None
        replies: list[BaseModel] = []
        try:
            for message in batch.messages:
                replies += self._handler.handle(message, pace)
        except McGurkError as error:
            failure = error
        metrics.CPU_SECONDS.inc(time.thread_time() - spent)
        return replies, failure, time.monotonic() - began

    async def _finish(self, reason: McGurkError) -> NoReturn:
        await self._channel.send(await self._engine.run(self._handler.flush))
        raise reason

    def _end(self, reason: McGurkError) -> None:
        self._ending = self._ending or reason
        self._news.set()
