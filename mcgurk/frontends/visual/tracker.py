"""From pictures to a tracked face: landmarks, appearance models and a verdict on the view."""

from dataclasses import replace

from mcgurk.features import Image
from mcgurk.frontends.base import Face
from mcgurk.frontends.visual.follower import PATIENCE_SECONDS, Follower
from mcgurk.frontends.visual.glance import Glance
from mcgurk.frontends.visual.likeness import Likeness
from mcgurk.frontends.visual.measurements import measure_lips
from mcgurk.frontends.visual.mesh import Sighting, bounds
from mcgurk.frontends.visual.mouth import MouthFitter
from mcgurk.frontends.visual.quality import Quality, View
from mcgurk.frontends.visual.tracker_model import TrackerModel

CHECK_SECONDS = 0.11  # between verdicts on the view, and the longest that a glance may serve
JOLT = 0.03  # a face that moves this share of its window in one step is checked at once


class FaceTracker:
    """A `thrifty` one serves models that read only the measurements.

    It fits the mouth model only when asked, and repeats a face whose mouth has not moved.
    """

    def __init__(self, model: TrackerModel, thrifty: bool = False) -> None:
        self._model, self._thrifty = model, thrifty
        self._follower = Follower()
        self._person: Person | None = None
        self._glance: Glance | None = None

    def track(self, image: Image, time: float) -> Face | None:
        person, glance = self._person, self._glance
        if person and glance and 0 <= time - person.seen < CHECK_SECONDS and glance.unmoved(image):
            return person.face
        sighting = self._follower.follow(image, time, bool(person and person.quality.is_poster))
        # The very first sighting is rough, so it is not worth repeating.
        self._glance = Glance(image, sighting) if sighting and person and self._thrifty else None
        return self.describe(sighting, image, time)

    def describe(self, sighting: Sighting | None, image: Image, time: float) -> Face | None:
        """The part of `track` that depends on the model. Several models can share a sighting."""
        if sighting is None:
            return None
        person = self._person
        if person is None or not person.recognises(sighting, time):
            number = person.number + 1 if person else 0
            person = self._person = Person(self._model, number, sighting, image, time)
        person.see(sighting, image, time)
        return person.face if self._thrifty else person.with_mouth()

    def with_mouth(self) -> Face | None:
        return self._person.with_mouth() if self._person else None


class Person:
    """All that the tracker has learnt about the one it follows."""

    face: Face

    def __init__(
        self, model: TrackerModel, number: int, sighting: Sighting, image: Image, time: float
    ) -> None:
        view = View.of(sighting)
        self.number = number
        self.quality = Quality(view, image, sighting.window, time)
        self.seen = self._checked = time
        self._sighting = sighting
        self._mouth, self._likeness = MouthFitter(model), Likeness(model.face)
        self._matches(sighting, view, 0)

    def recognises(self, sighting: Sighting, time: float) -> bool:
        """Whether this is still the same person. If so, it also updates what changes slowly."""
        if not 0 <= time - self.seen <= PATIENCE_SECONDS:
            return False
        window = self._sighting.next_window
        step = abs(sighting.next_window.centre - window.centre) / abs(window.across)
        if time - self._checked < CHECK_SECONDS and step < JOLT:
            return True
        elapsed, self._checked = time - self._checked, time
        view = View.of(sighting)
        self.quality.see(view)
        return self._matches(sighting, view, elapsed)

    def see(self, sighting: Sighting, image: Image, time: float) -> None:
        self.seen, self._sighting = time, sighting
        quality, problem = self.quality.verdict(image, sighting.window, time)
        low, high = bounds(sighting.in_picture(sighting.points))
        width, height = sighting.size.real, sighting.size.imag
        box = low.real / width, low.imag / height, high.real / width, high.imag / height
        self.face = Face(self.number, measure_lips(sighting.points), quality, problem, box)

    def with_mouth(self) -> Face:
        if self.face.mouth is None:
            mouth = self._mouth.fit(self._sighting, self.face.quality, self.seen)
            self.face = replace(self.face, mouth=mouth)
        return self.face

    def _matches(self, sighting: Sighting, view: View, elapsed: float) -> bool:
        """A clear face is known by its look, and any other only by its place."""
        if view.is_clear:
            return self._likeness.matches(sighting, elapsed)
        return sighting.window.overlaps(self._sighting.next_window)
