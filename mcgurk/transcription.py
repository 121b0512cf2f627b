"""Feeds timestamped chunks, from a file or from devices, to a recognizer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mcgurk.capture.media import Picture, Sound
from mcgurk.events import Event, Final, Partial, Rejected
from mcgurk.frontends.base import Face

if TYPE_CHECKING:
    from mcgurk.recognizer import Recognizer


@dataclass(frozen=True)
class Tracked:
    """A picture that a tracker has already seen."""

    time: float
    face: Face | None


Chunk = Sound | Picture | Tracked


@dataclass(frozen=True)
class Transcript:
    utterances: list[Final | Rejected]

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Transcript":
        return cls([event for event in events if not isinstance(event, Partial)])

    @property
    def finals(self) -> list[Final]:
        return [utterance for utterance in self.utterances if isinstance(utterance, Final)]

    @property
    def text(self) -> str:
        return " ".join(final.text for final in self.finals)


def feed(recognizer: "Recognizer", chunk: Chunk) -> list[Event]:
    if isinstance(chunk, Sound):
        return recognizer.push_audio(chunk.samples, chunk.time)
    if isinstance(chunk, Tracked):
        return recognizer.push_face(chunk.face, chunk.time)
    if recognizer.wants_video(chunk.time):
        return recognizer.push_video(chunk.image, chunk.time)
    return recognizer.skip_video(chunk.time)


def recognize(recognizer: "Recognizer", chunks: Iterable[Chunk]) -> Iterator[Event]:
    """Every event of a stream, up to its very end."""
    for chunk in chunks:
        yield from feed(recognizer, chunk)
    yield from recognizer.flush()


def transcribe(recognizer: "Recognizer", chunks: Iterable[Chunk]) -> Transcript:
    return Transcript.of(recognize(recognizer, chunks))
