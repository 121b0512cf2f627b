"""What the streams of one process share: the model, the threads and the right to start."""

import asyncio
import gc
import math
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import TypeVar, TypeVarTuple

import cv2
from threadpoolctl import threadpool_limits

import mcgurk
from mcgurk import sample
from mcgurk.capture.media import read_media
from mcgurk.decoder.grammar.grammar import DEFAULT, Grammar
from mcgurk.models.profile import Profile
from mcgurk.service import metrics
from mcgurk.service.logs import log
from mcgurk.service.protocol import ServiceError
from mcgurk.service.settings import Settings
from mcgurk.service.strain import Strain
from mcgurk.service.workers import Slots
from mcgurk.transcription import transcribe

WARM_UP_SECONDS = 1.5
OVERLOAD_SECONDS = 2.0  # of shedding before new streams are refused, and of calm after it
IN_FLIGHT_SECONDS = 0.2  # for what clients sent just before a shutdown to arrive
DRAIN_SECONDS = 7.0  # Docker kills after 10

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def shutting_down() -> ServiceError:
    return ServiceError("shutting_down", "the server is shutting down")


class Engine:
    def __init__(self, settings: Settings, slots: Slots | None = None) -> None:
        self.settings = settings
        self.model = mcgurk.load_model(settings.model)
        path = settings.grammar
        self.grammar = self.model.graph(Grammar.from_file(path) if path else None).grammar
        # Parsed again for a client that brings pronunciations but no grammar.
        self.grammar_text = (path or DEFAULT).read_text(encoding="utf-8-sig")
        self.profile = (
            Profile.from_bytes(settings.profile.read_bytes()) if settings.profile else None
        )
        # Streams are the unit of parallelism: threads inside a library would only spin.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        self._threads = max(_cores() // settings.workers, 1)
        self._pool = ThreadPoolExecutor(self._threads, "recognition")
        self.uploads = ThreadPoolExecutor(self._threads, "upload")
        self._slots = slots or Slots([0], 0)
        self.strain = Strain(self._threads)
        self._jobs = 0
        self._behind_since = self._behind_until = 0.0
        self._deadline = math.inf  # for uploads, once a shutdown has begun
        self.failure: Exception | None = None
        """Why the warm-up failed."""
        self.warm = asyncio.Event()
        self.closing = asyncio.Event()
        self.before_exit: list[Callable[[], Awaitable[None]]] = []
        """Awaited on shutdown, while sockets are still open."""

    @property
    def state(self) -> str:
        if self._deadline < math.inf:
            return "shutting_down"
        return "ready" if self.warm.is_set() else "starting"

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    async def warm_up(self) -> None:
        """Compile the grammar and load the kernels, so that the first stream is like any other."""

        def rehearse() -> list[str]:
            recognizer = mcgurk.Recognizer(
                self.grammar, self.settings.options, model=self.model, profile=self.profile
            )
            transcribe(recognizer, read_media(sample.VIDEO, duration=WARM_UP_SECONDS))
            return recognizer.notices

        try:
            notices = await self.run(rehearse)
        except Exception as error:
            self.failure = error
            return
        gc.freeze()  # or each full collection would pause the streams to walk every module
        self.warm.set()
        log("ready", url=self.settings.url, notices=notices)

    async def run(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Run a short job of recognition off the event loop."""
        self._jobs += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, job, *arguments)
        finally:
            self._jobs -= 1

    def note_behind(self) -> None:
        """A live stream lags. With a thread free, that is its own doing and no overload."""
        if self._jobs < self._threads:
            return
        now = time.monotonic()
        if now > self._behind_until:
            self._behind_since = now
        self._behind_until = now + OVERLOAD_SECONDS

    @asynccontextmanager
    async def admit(self, endpoint: str) -> AsyncIterator[None]:
        """Hold one of the server's stream slots."""
        await self.warm.wait()
        if self.state == "shutting_down":
            raise shutting_down()
        began = time.monotonic()
        lasted = self._behind_until - OVERLOAD_SECONDS - self._behind_since
        if began < self._behind_until and lasted > OVERLOAD_SECONDS:
            raise ServiceError("overloaded", "the server cannot keep up with its streams")
        if not self._slots.take(self.settings.max_streams):
            limit = self.settings.max_streams
            raise ServiceError("overloaded", f"the server is at its limit of {limit} stream(s)")
        metrics.STREAMS.labels(endpoint).inc()
        metrics.ACTIVE.inc()
        try:
            yield
        finally:
            self._slots.give_back()
            metrics.ACTIVE.dec()
            log("stream ended", endpoint=endpoint, seconds=round(time.monotonic() - began, 3))

    async def drain(self) -> None:
        """Refuse new streams, and let the open ones send their last results."""
        self._deadline = time.monotonic() + DRAIN_SECONDS - 1
        log("shutting down", streams=self._slots.held)
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await asyncio.sleep(IN_FLIGHT_SECONDS if self._slots.held else 0)
                self.closing.set()
                for finish in self.before_exit:
                    await finish()
                while self._slots.held:
                    await asyncio.sleep(0.02)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
