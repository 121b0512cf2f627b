"""How many pictures a busy worker passes over, so that its streams never have to queue."""

TARGET = 0.6  # of the threads' time. The sockets need some of the rest, and so do bursts.
GAIN = 3.0  # a second, for each unit of time over the target
PERIOD = 0.25  # seconds


class Strain:
    """Takes the time as an argument, and does no I/O."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._since = self._worked = 0.0
        self.share = 0.0
        """Of the live streams' batches, that should make do with every other picture."""

    def note(self, seconds: float, now: float) -> None:
        """Count work for a live stream that has just ended."""
        self._worked += seconds
        if (elapsed := now - self._since) >= PERIOD:
            excess = self._worked / self._threads - TARGET * elapsed
            self.share = min(max(self.share + GAIN * excess, 0), 1)
            self._since, self._worked = now, 0.0
