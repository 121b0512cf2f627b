"""Decides when an utterance is over."""

from enum import Enum, auto

from mcgurk.decoder.hmm import Hmm
from mcgurk.decoder.search import Leader, Search
from mcgurk.features import Array

# All in seconds. The front ends have already looked a little beyond the frames counted here.
COMPLETE_PAUSE = 0.04  # after a sentence that cannot go on
QUIET = 0.04
LULL = 0.1  # short of speech but not quiet, such as a breath; it can end a sentence of...
SURE_WORDS = 3  # ...this many words, which other speech seldom begins with
HESITATION = 1.5  # the least pause that gives up on an unfinished sentence
UNQUIET_PAUSE = 3.0  # ends an utterance though other sound goes on
MIN_SPEECH = 0.16
LONG = 20.0  # from here on, any pause where the sentence may end is its end
LONGEST = 30.0
SPEECH = 3.0  # times the tuning's `quiet`: a frame this far from silence is speech


class Ending(Enum):
    PAUSE = auto()
    TOO_LONG = auto()


class Endpointer:
    def __init__(self, hmm: Hmm) -> None:
        self._rate, self._tuning = hmm.frame_rate, hmm.tuning
        self._quiet_frames = self._lull_frames = self._speech_frames = 0

    @property
    def heard_speech(self) -> bool:
        return self._speech_frames >= MIN_SPEECH * self._rate

    def reset(self) -> None:
        self._speech_frames = 0

    def listen(self, unexplained: Array) -> None:
        """Take how far each new frame is from silence."""
        for distance in unexplained.tolist():
            self._quiet_frames = self._quiet_frames + 1 if distance < self._tuning.quiet else 0
            speech = distance > SPEECH * self._tuning.quiet
            self._lull_frames = 0 if speech else self._lull_frames + 1
            self._speech_frames += speech

    def check(self, search: Search, leader: Leader, start: int, delay: float) -> Ending | None:
        """`start` is the search's first frame; `delay` the pause that ends an open sentence."""
        age, quiet = (search.frame - start) / self._rate, self._quiet_frames / self._rate
        if age >= LONGEST:
            return Ending.TOO_LONG
        if leader.pause is None:
            return None
        if not leader.history:
            if quiet >= delay and not self.heard_speech:
                self.reset()
            return Ending.PAUSE if quiet >= delay and self.heard_speech else None
        pause = (search.frame - leader.last_word_end) / self._rate
        if pause >= max(UNQUIET_PAUSE, delay):
            return Ending.PAUSE
        finished = leader.over_unfinished >= self._tuning.rival
        lull = min(pause, self._lull_frames / self._rate)
        if finished and lull >= LULL and len(search.leading_words()) >= SURE_WORDS:
            return Ending.PAUSE
        if quiet < QUIET or pause < COMPLETE_PAUSE:
            return None
        if finished or pause >= max(HESITATION, delay):
            return Ending.PAUSE
        if pause >= delay or age >= LONG:
            sentences, beginnings = search.hypotheses(), search.hypotheses(whole=False)
            if sentences and sentences[0].score > beginnings[0].score - self._tuning.rival / 2:
                return Ending.PAUSE
        return None
