"""Several server processes on one socket, with one limit on their streams."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, MutableSequence
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from typing import Any

from prometheus_client.multiprocess import mark_process_dead

from mcgurk.errors import McGurkError
from mcgurk.service.logs import log

METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
CANNOT_START = 3  # a worker's exit status


@dataclass(frozen=True)
class Slots:
    """Open streams by worker. Each writes only its own count, so a killed one holds no lock."""

    counts: MutableSequence[int]
    worker: int

    @property
    def held(self) -> int:
        return self.counts[self.worker]

    @property
    def excess(self) -> int:
        """How many more streams this worker has than the emptiest one."""
        return self.held - min(self.counts)

    def take(self, limit: int) -> bool:
        # Claim first and look second: of two workers that race, one must see the other.
        self.counts[self.worker] += 1
        if sum(self.counts) <= limit:
            return True
        self.give_back()
        return False

    def give_back(self) -> None:
        self.counts[self.worker] -= 1


def supervise(serve: Callable[[Slots], None], workers: int) -> None:
    """Run `serve` in each of the processes until a signal comes, and replace any that dies."""
    context = multiprocessing.get_context("spawn")
    counts: Any = context.RawArray("i", workers)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def start(worker: int) -> BaseProcess:
        counts[worker] = 0
        process = context.Process(target=_work, args=(serve, Slots(counts, worker)))
        process.start()
        return process

    with TemporaryDirectory(prefix="mcgurk-") as folder:
        os.environ[METRICS_FOLDER] = folder
        processes = [start(worker) for worker in range(workers)]
        try:
            while not stop.wait(0.2):
                for worker, process in enumerate(processes):
                    if process.exitcode == CANNOT_START:
                        raise McGurkError("a worker could not start: see the log above")
                    if process.exitcode is not None and not stop.is_set():
                        log("worker died", logging.ERROR, status=process.exitcode)
                        mark_process_dead(process.pid, folder)
                        processes[worker] = start(worker)
        finally:
            for process in processes:
                process.terminate()
            for process in processes:
                process.join()


def _work(serve: Callable[[Slots], None], slots: Slots) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        serve(slots)
    except Exception as error:
        log("cannot start", logging.ERROR, cause=str(error))
        raise SystemExit(CANNOT_START) from None


def _follow_parent() -> None:
    """An orphan would hold the port for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    signal.raise_signal(signal.SIGTERM)
