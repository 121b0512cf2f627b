"""/vosk: the protocol of vosk-server, for clients that already speak it."""

from functools import lru_cache

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, Field, TypeAdapter

import mcgurk
from mcgurk.decoder.grammar import Grammar
from mcgurk.events import Event, Final, Partial
from mcgurk.options import Options
from mcgurk.service import metrics
from mcgurk.service.channel import open_channel
from mcgurk.service.engine import Engine
from mcgurk.service.guard import check_token
from mcgurk.service.inbox import Pace
from mcgurk.service.protocol import AudioFormat, ServiceError, parse
from mcgurk.service.pump import Pump
from mcgurk.service.samples import SampleReader
from mcgurk.service.session import CACHED_GRAMMARS, counted

MAX_ALTERNATIVES = 10

router = APIRouter()


class Config(BaseModel):
    """Other keys are ignored. Above all `model`, which would name a path on the server."""

    sample_rate: int = Field(default=8_000, ge=8_000, le=96_000)
    phrase_list: list[str] | None = Field(default=None, fail_fast=True)
    words: bool = True
    max_alternatives: int = Field(default=0, ge=0)


class Command(BaseModel):
    config: Config | None = None
    eof: bool = False
    reset: bool = False


class TimedWord(BaseModel):
    conf: float
    start: float
    end: float
    word: str


class Reply(BaseModel):
    partial: str | None = None
    result: list[TimedWord] | None = None
    text: str | None = None
    confidence: float | None = None
    alternatives: list["Reply"] | None = None


COMMAND = TypeAdapter(Command)


@router.websocket("/vosk")
async def vosk(websocket: WebSocket) -> None:
    engine: Engine = websocket.app.state.engine
    async with open_channel(websocket) as channel:
        # The URL is all that most of these clients let one change.
        check_token(websocket, websocket.query_params.get("token"))
        async with engine.admit("vosk"):
            await Pump(engine, channel, VoskHandler(engine)).run()


class VoskHandler:
    """These clients block on a reply, so every message but `config` gets exactly one."""

    paused = False

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._config = Config()
        self._samples = SampleReader(AudioFormat(sample_rate=self._config.sample_rate))
        self._recognizer: mcgurk.Recognizer | None = None  # made once the rate is certain
        self._rate = 0
        self._partial = ""
        self.finished = False

    def capture_time(self, message: bytes) -> None:
        return None

    def handle(self, message: str | bytes, pace: Pace) -> list[Reply]:
        if isinstance(message, bytes):
            return [self._hear(message)]
        command = parse(COMMAND, message)
        if command.config is not None:
            self._configure(command.config)
            return []
        if not (command.eof or command.reset):
            raise ServiceError("bad_message", "expected `config`, `reset` or `eof`")
        self.finished = command.eof
        return self.flush() or [self._result([])]

    def flush(self) -> list[Reply]:
        events = counted(self._recognizer.flush()) if self._recognizer else []
        self._partial = ""
        return [self._result(events)] if events else []

    def _configure(self, change: Config) -> None:
        self._config = self._config.model_copy(update=change.model_dump(exclude_unset=True))
        if self._recognizer is None:
            self._samples = SampleReader(AudioFormat(sample_rate=self._config.sample_rate))
            self._open()  # compiles the grammar now, and away from the other streams' threads
        else:
            self._recognizer.configure(*self._task())

    def _task(self) -> tuple[Grammar, Options]:
        phrases = self._config.phrase_list
        choices = {
            "streams": "audio",
            "require_face": False,
            "alternatives": min(self._config.max_alternatives, MAX_ALTERNATIVES),
        }
        grammar = _phrase_loop(tuple(phrases)) if phrases else self._engine.grammar
        return grammar, self._engine.settings.options.model_copy(update=choices)

    def _open(self) -> "mcgurk.Recognizer":
        model, profile = self._engine.model, self._engine.profile
        self._rate = self._samples.format.sample_rate
        return mcgurk.Recognizer(
            *self._task(), model=model, profile=profile, sample_rate=self._rate
        )

    def _hear(self, message: bytes) -> Reply:
        samples = self._samples.read(message)
        if not len(samples):
            return Reply(partial=self._partial)
        self._recognizer = self._recognizer or self._open()
        if self._samples.format.sample_rate != self._rate:
            raise ServiceError("bad_media", "a WAV header changes the sample rate mid-stream")
        metrics.AUDIO_SECONDS.inc(len(samples) / self._rate)
        events = counted(self._recognizer.push_audio(samples))
        if events:
            self._partial = events[-1].text if isinstance(events[-1], Partial) else ""
        if all(isinstance(event, Partial) for event in events):
            return Reply(partial=self._partial)
        return self._result(events)

    def _result(self, events: list[Event]) -> Reply:
        """One reply for all the utterances that one message ended. Rejected speech is empty."""
        finals = [event for event in events if isinstance(event, Final)]
        words = [
            TimedWord(conf=word.confidence, start=word.start, end=word.end, word=word.word)
            for final in finals
            for word in final.words
        ]
        result = words if words and self._config.words else None
        text = " ".join(final.text for final in finals)
        if not self._config.max_alternatives:
            return Reply(result=result, text=text)
        confidence = min((final.confidence for final in finals), default=1.0)
        earlier = [final.text for final in finals[:-1]]
        others = [
            Reply(text=" ".join([*earlier, other.text]), confidence=other.confidence)
            for final in finals[-1:]
            for other in final.alternatives or []
            if other.text != final.text
        ]
        return Reply(alternatives=[Reply(result=result, text=text, confidence=confidence), *others])


@lru_cache(CACHED_GRAMMARS)
def _phrase_loop(phrases: tuple[str, ...]) -> Grammar:
    """As in Vosk, the phrases are the likeliest, but their words may come in any order."""
    words = (word for phrase in phrases for word in phrase.split() if any(map(str.isalnum, word)))
    return Grammar.from_phrases(dict.fromkeys([*phrases, *words]), repeat=True)
