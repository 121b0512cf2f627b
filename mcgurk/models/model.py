"""A whole recognition model: immutable, and shared by every stream that uses it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from mcgurk.decoder.grammar import Grammar
from mcgurk.decoder.graph import Graph, compile_graph
from mcgurk.decoder.hmm import Hmm
from mcgurk.decoder.lexicon import Lexicon, english
from mcgurk.frontends.audio.enhancer import Enhancer, EnhancerModel
from mcgurk.frontends.audio.network import AudioNetwork
from mcgurk.frontends.base import AudioFrontend, Tracker, VisualFrontend
from mcgurk.frontends.network import Network
from mcgurk.frontends.visual.coefficients import CoefficientModel, Coefficients
from mcgurk.frontends.visual.lip_network import LipNetwork
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel

# Each front end's name, the frozen dataclass of its parameters, and the class built from those.
FRONTENDS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "audio_network": (Network, AudioNetwork),
    "lip_network": (Network, LipNetwork),
    "enhancer": (EnhancerModel, Enhancer),
    "coefficients": (CoefficientModel, Coefficients),
}


class Frontend(NamedTuple):
    name: str  # in FRONTENDS
    parameters: Any

    def build(self) -> Any:
        return FRONTENDS[self.name][1](self.parameters)


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    hmm: Hmm
    audio: Frontend
    visual: Frontend | None
    pronunciations: Literal["english"] | Mapping[str, Sequence[Sequence[str]]] | None
    """None for a whole-word model."""
    own_tracker: TrackerModel | None = None
    """Needed where the features are the tracker's coefficients; otherwise the package's serves."""

    def audio_frontend(self) -> AudioFrontend:
        return self.audio.build()

    def visual_frontend(self) -> VisualFrontend | None:
        return self.visual.build() if self.visual else None

    def tracker(self) -> Tracker:
        return FaceTracker(self.own_tracker or _shipped_tracker(), thrifty=not self.own_tracker)

    @cached_property
    def lexicon(self) -> Lexicon | None:
        if self.pronunciations is None:
            return None
        return english() if self.pronunciations == "english" else Lexicon(self.pronunciations)

    def graph(self, grammar: Grammar | None = None) -> Graph:
        """Compiled once for as long as the grammar lives. None gives the model's own default."""
        grammar = grammar or self._default_grammar
        if grammar not in self._graphs:
            # Without the grammar, or the entry would keep its own key alive.
            compiled = compile_graph(grammar, self.hmm, self.lexicon)
            self._graphs[grammar] = replace(compiled, grammar=self._default_grammar)
        return replace(self._graphs[grammar], grammar=grammar)

    @cached_property
    def _graphs(self) -> WeakKeyDictionary[Grammar, Graph]:
        return WeakKeyDictionary()

    @cached_property
    def _default_grammar(self) -> Grammar:
        if self.pronunciations == "english":
            return Grammar.default()
        return Grammar.from_phrases(list(self.pronunciations or self.hmm.units.chains), repeat=True)


@cache
def _shipped_tracker() -> TrackerModel:
    return TrackerModel.load()
