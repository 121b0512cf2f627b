"""A stream's unprocessed messages, and whether the server has fallen behind a live sender."""

import math
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

CAPACITY = 4 * 2**20  # bytes
MESSAGE_OVERHEAD = 256  # bytes, so that tiny messages fill it too
# Short batches, so that a fast sender holds a thread for milliseconds at a time.
BATCH_MESSAGES = 12
BATCH_BYTES = 2**17
MAX_WAIT = 0.4  # seconds that a live sender's message may wait before video is shed
MAX_LEAD = 0.3  # seconds that jitter can gain on real time


class Pace(Enum):
    EASY = auto()
    HURRIED = auto()  # every other picture is passed over
    BEHIND = auto()  # all of them are


@dataclass(frozen=True)
class Batch:
    messages: list[str | bytes]  # media, or one text message
    arrival: float  # of the first
    live: bool  # False for a sender that is faster than real time
    behind: bool


class Inbox:
    """Takes the time as an argument, and does no I/O."""

    def __init__(self) -> None:
        self._queue: deque[tuple[str | bytes, float]] = deque()
        self._bytes = 0
        self._newest = -math.inf  # capture time
        # A lead is capture time less arrival time. It stays level for a live sender.
        self._lead = self._first_lead = self._lead_at_rest = math.inf
        self._fast = False

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def full(self) -> bool:
        return self._bytes >= CAPACITY

    def put(self, message: str | bytes, now: float, captured: float | None) -> None:
        self._queue.append((message, now))
        self._bytes += len(message) + MESSAGE_OVERHEAD
        if captured is None:
            return
        self._newest = max(self._newest, captured)
        self._lead = self._newest - now
        if self._first_lead == math.inf:
            self._first_lead = self._lead
        self._lead_at_rest = min(self._lead_at_rest, self._lead)
        # It has to be remembered: once the inbox is full, every sender goes at the server's pace.
        self._fast |= self._lead > self._lead_at_rest + MAX_LEAD

    def take(self, now: float) -> Batch:
        arrival = self._queue[0][1]
        messages: list[str | bytes] = []
        size = 0
        while self._queue and len(messages) < BATCH_MESSAGES and size < BATCH_BYTES:
            if messages and str in (type(messages[0]), type(self._queue[0][0])):
                break
            messages.append(self._queue.popleft()[0])
            size += len(messages[-1])
        self._bytes -= size + MESSAGE_OVERHEAD * len(messages)
        waited = now - arrival
        ahead = self._lead - waited - self._first_lead
        live = self._first_lead < math.inf and not self._fast and ahead <= MAX_LEAD
        return Batch(messages, arrival, live, behind=live and ahead <= 0 and waited > MAX_WAIT)

    def rest(self) -> None:
        """All is done, so the sender's pace is judged afresh."""
        self._fast, self._lead_at_rest = False, math.inf
