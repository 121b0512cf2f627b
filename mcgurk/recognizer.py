"""Recognition of one stream: synchronous, without I/O, in bounded memory."""

import math
from collections import deque

import numpy as np

from mcgurk.decoder.grammar import Grammar
from mcgurk.decoder.offset import OffsetEstimator
from mcgurk.errors import MediaError, ModelError
from mcgurk.events import Event, PerStream, Status
from mcgurk.features import BLOCK_SECONDS, SAMPLE_RATE, Image
from mcgurk.frontends.base import Face, Tracker
from mcgurk.frontends.visual.pacing import Pacer
from mcgurk.models.model import Model
from mcgurk.models.profile import Profile
from mcgurk.models.store import load_model
from mcgurk.options import Options
from mcgurk.pipeline import Faces, Pipeline
from mcgurk.timeline import MAX_RATE, MIN_RATE, Timeline, mono

# All in seconds.
LONG_GAP = 5.0  # in the sound: the stream starts afresh rather than decode all that silence
VIDEO_LEAD = 4.0  # video this far ahead of the sound goes on without it...
DEAF_LEAD = 0.2  # ...and from then on waits only this long, until sound returns
MAX_TIME = 1e11


class Recognizer:
    """Push sound and pictures as they come; each call gives the events that they complete.

    Times are seconds on any one clock. An instance is for one thread at a time.
    """

    def __init__(
        self,
        grammar: Grammar | None = None,
        options: Options | None = None,
        *,
        model: Model | None = None,
        profile: Profile | None = None,
        sample_rate: int = SAMPLE_RATE,
    ) -> None:
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise MediaError(f"the sample rate must be {MIN_RATE} to {MAX_RATE}, not {sample_rate}")
        self._shared_model = model = model or load_model()
        self._model = profile.adapt(model) if profile else model
        self._sample_rate = sample_rate
        self._offset = OffsetEstimator(model.hmm)
        self._tracker: Tracker | None = None
        self._pacer = Pacer()
        self._pipeline: Pipeline | None = None
        self._faces: Faces = deque()
        self._video_time = -math.inf  # of the latest picture offered, wanted or not
        self._chunk_seconds = self._resume_time = 0.0
        self._deaf = False
        self.face: Face | None = None
        self._graph, self.options = model.graph(grammar), Options()
        self.configure(None, options)

    @property
    def notices(self) -> list[str]:
        """What the user should know about the grammar, such as guessed pronunciations."""
        return list(self._graph.notices)

    def configure(self, grammar: Grammar | None = None, options: Options | None = None) -> None:
        """Change the grammar or the options. An utterance under way keeps the old ones."""
        options = options or self.options
        if self._model.hmm.visual is None and (options.streams == "video" or options.require_face):
            raise ModelError(f"the model {self._model.name} cannot read lips")
        self._graph = self._shared_model.graph(grammar) if grammar else self._graph
        self.options = options
        if self._pipeline:
            self._pipeline.decoder.configure(self._graph, options)

    def push_audio(self, samples: np.ndarray, time: float | None = None) -> list[Event]:
        """`samples` is (n,) or (n, channels). Without its first sample's `time`, it follows on."""
        sound, time = mono(samples), None if time is None else _checked(time)
        if self.options.streams == "video" or not len(sound):
            return []
        events = self._bridge(time) if time is not None else []
        pipeline = self._pipeline or self._begin(self._resume_time if time is None else time)
        pipeline.timeline.append(sound, time)
        self._deaf, self._chunk_seconds = False, len(sound) / self._sample_rate
        return events + self._drain()

    def wants_video(self, time: float) -> bool:
        """Whether a picture with this time would be used: ask before decoding one."""
        if not self._uses_video:
            return False
        late = self._pipeline is not None and (
            self._pipeline.timeline.to_stream(_checked(time))
            < self._pipeline.pictures_until - 2 * BLOCK_SECONDS
        )
        if late or not self._pacer.wants(time):
            self._note_video(time)
            return False
        return True

    def push_video(self, image: Image, time: float) -> list[Event]:
        """`image` is upright 8-bit RGB (height, width, 3), or grey (height, width)."""
        if image.dtype != np.uint8 or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
            raise MediaError(
                f"a picture must be 8-bit RGB or grey, not {image.dtype} {image.shape}"
            )
        if not image.size or not self.wants_video(time):
            return self._drain()
        self._tracker = self._tracker or self._model.tracker()
        return self.push_face(self._tracker.track(image, time), time)

    def skip_video(self, time: float) -> list[Event]:
        """Pass over the picture with this time, so that the sound does not wait for it."""
        self._note_video(_checked(time))
        return self._drain()

    def push_face(self, face: Face | None, time: float) -> list[Event]:
        """As `push_video`, for a picture that a tracker has already seen."""
        if not self.wants_video(_checked(time)):
            return self._drain()
        # A jump ahead must not make the pictures after it look stale for ever.
        events = self._bridge(time) if self._deaf else []
        self.face = face
        self._pacer.saw(face, time)
        self._faces.append((time, face))
        self._note_video(time)
        return events + self._drain()

    def flush(self) -> list[Event]:
        """Give the results of all that was pushed. The stream may go on afterwards."""
        self._cover_video(lead=0.0 if self._deaf or not self._pipeline else 1.0)
        if not self._pipeline:
            return []
        pipeline, self._pipeline = self._pipeline, None
        self._resume_time = pipeline.timeline.to_caller(pipeline.timeline.end)
        return pipeline.finish(self._faces)

    def status(self) -> Status:
        pipeline = self._pipeline
        time = pipeline.timeline.to_caller(pipeline.timeline.end) if pipeline else self._resume_time
        in_view = self.face is not None and time - self._video_time < self.options.video_wait + 0.5
        face = self._tracker.with_mouth() if self._tracker and in_view else self.face
        return Status(
            time=round(time, 3),
            level=round(10 * math.log10(max(pipeline.power if pipeline else 0, 1e-10)), 1),
            weights=pipeline.weights if pipeline else PerStream(audio=0, video=0),
            face=face.status() if face and in_view else None,
            video_offset=self._offset.lag / self._model.hmm.frame_rate,
        )

    @property
    def _uses_video(self) -> bool:
        return self.options.streams != "audio" and self._model.hmm.visual is not None

    def _begin(self, origin: float) -> Pipeline:
        timeline = Timeline(self._sample_rate, origin)
        self._pipeline = Pipeline(self._model, self._graph, self.options, timeline, self._offset)
        return self._pipeline

    def _note_video(self, time: float) -> None:
        self._video_time = time if self._pacer.rewound(time) else max(self._video_time, time)

    def _bridge(self, time: float) -> list[Event]:
        """End the stretch of stream before a long gap."""
        timeline = self._pipeline.timeline if self._pipeline else None
        if timeline is None or timeline.to_stream(time) - timeline.end <= LONG_GAP:
            return []
        later: Faces = deque(entry for entry in self._faces if entry[0] >= time)
        self._faces = deque(entry for entry in self._faces if entry[0] < time)
        events, self._faces = self.flush(), later
        return events

    def _cover_video(self, lead: float) -> None:
        """Where the pictures are more than `lead` ahead of the sound, let silence catch up."""
        if not self._faces:
            return
        first, last = self._faces[0][0], self._faces[-1][0]
        if not self._pipeline and last - first >= lead:
            self._begin(first)
            self._deaf = True
        if not self._pipeline:
            return
        timeline = self._pipeline.timeline
        ahead = timeline.to_stream(last) - timeline.end
        if ahead > lead and timeline.to_stream(first) - timeline.end <= LONG_GAP:
            timeline.fill(min(ahead - min(lead, DEAF_LEAD), 2 * LONG_GAP))
            self._deaf = True
        # Pictures from a clock that the sound will never reach are of no use.
        while self._faces and timeline.to_stream(self._faces[-1][0]) - timeline.end > 2 * LONG_GAP:
            self._faces.pop()

    def _drain(self) -> list[Event]:
        deaf = self._deaf or self.options.streams == "video"
        self._cover_video(DEAF_LEAD if deaf else VIDEO_LEAD)
        events: list[Event] = []
        while self._pipeline and self._pipeline.timeline.has_block():
            if self._waits_for_video(self._pipeline):
                break
            events += self._pipeline.step(self._faces)
        return events

    def _waits_for_video(self, pipeline: Pipeline) -> bool:
        if not self._uses_video:
            return False
        timeline, wait = pipeline.timeline, self.options.video_wait
        video_time = max(timeline.to_stream(max(self._video_time, self._pacer.next_time)), 0)
        # The pictures of a chunk of sound may follow the whole of it.
        waited = timeline.end - min(self._chunk_seconds, wait) - video_time
        return video_time < pipeline.pictures_until and waited < wait


def _checked(time: float) -> float:
    if not abs(time) < MAX_TIME:
        raise MediaError(f"a timestamp must be a number of seconds, not {time}")
    return float(time)
