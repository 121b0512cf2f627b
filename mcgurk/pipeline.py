"""One unbroken stretch of a stream: blocks of sound and tracked faces, through to results."""

import math
from collections import deque

from mcgurk.decoder.decoder import Decoder
from mcgurk.decoder.graph import Graph
from mcgurk.decoder.hmm import Stream
from mcgurk.decoder.offset import OffsetEstimator
from mcgurk.decoder.scoring import Scores, score_stream
from mcgurk.events import Event, PerStream
from mcgurk.features import BLOCK_SAMPLES, BLOCK_SECONDS, PICTURE_MARGIN, Array, Features
from mcgurk.frontends.base import Face
from mcgurk.frontends.clips import frame_power
from mcgurk.models.model import Model
from mcgurk.options import Options
from mcgurk.timeline import Timeline

DEAD_POWER = 10 ** (-85 / 10)  # two steps of 16-bit sound
DEAD_BLOCKS = round(2 / BLOCK_SECONDS)  # of that, after which the microphone counts as missing

Faces = deque[tuple[float, Face | None]]  # by the caller's time


class Pipeline:
    def __init__(
        self,
        model: Model,
        graph: Graph,
        options: Options,
        timeline: Timeline,
        offset: OffsetEstimator,
    ) -> None:
        self.timeline, self._hmm = timeline, model.hmm
        self.decoder = Decoder(model.hmm, graph, options, timeline.to_caller, offset)
        self._audio, self._visual = model.audio_frontend(), model.visual_frontend()
        self._block_frames = round(BLOCK_SECONDS * model.hmm.frame_rate)
        self._blocks, self._silent_blocks = 0, DEAD_BLOCKS
        self._frame_limit = math.inf
        self.power, self._audio_weight, self._visual_weight = 0.0, 0.0, 0.0

    @property
    def pictures_until(self) -> float:
        """The time before which a picture belongs to the next block."""
        return round((self._blocks + 1) * BLOCK_SECONDS - PICTURE_MARGIN, 4)

    @property
    def weights(self) -> PerStream:
        return PerStream(audio=round(self._audio_weight, 3), video=round(self._visual_weight, 3))

    def step(self, faces: Faces) -> list[Event]:
        """Process the timeline's next block, with its faces."""
        while faces and (time := self.timeline.to_stream(faces[0][0])) < self.pictures_until:
            face = faces.popleft()[1]
            if self._visual:
                self._visual.observe(face, time)
        samples = self.timeline.next_block()
        power = frame_power(samples, self._hmm.frame_rate)
        self.power = sum(power.tolist()) / len(power)
        self._silent_blocks = 0 if self.power > DEAD_POWER else self._silent_blocks + 1

        hmm = self._hmm
        heard = self._audio.process(samples)
        working = self._silent_blocks < DEAD_BLOCKS
        audio = self._score(hmm.audio, hmm.log_prior, heard if working else None, self._audio.delay)
        seen, delay = (self._visual.process(), self._visual.delay) if self._visual else (None, 0)
        visual = self._score(hmm.visual, hmm.visual_log_prior, seen, delay)
        self._blocks += 1
        if len(audio.reliability) and len(visual.reliability):
            self._audio_weight = float(audio.reliability[-1])
            self._visual_weight = float(visual.reliability[-1])
        return self.decoder.push(audio, visual, power)

    def finish(self, faces: Faces) -> list[Event]:
        """Run all that is left through the front ends' look-ahead, and end the utterance."""
        blocks = self._blocks + len(self.timeline.close()) / BLOCK_SAMPLES
        self._frame_limit = math.ceil(blocks * self._block_frames)
        delay = max(self._audio.delay, self._visual.delay if self._visual else 0)
        events: list[Event] = []
        while self._blocks * self._block_frames < self._frame_limit + delay:
            events += self.step(faces)
        return events + self.decoder.finish()

    def _score(
        self, stream: Stream | None, log_prior: Array, features: Features | None, delay: int
    ) -> Scores:
        """Those of a block's frames that lie inside the stream."""
        first = self._blocks * self._block_frames - delay
        start = min(max(-first, 0), self._block_frames)
        end = int(max(min(self._frame_limit - first, self._block_frames), start))
        if stream is None or features is None:
            return Scores.missing(end - start, len(log_prior))
        return score_stream(stream, log_prior, features[start:end])
