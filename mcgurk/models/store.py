"""Models on disk: a folder with a versioned description, arrays and networks, and no pickle."""

import json
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mcgurk.decoder.hmm import Hmm, Stream, Tuning
from mcgurk.decoder.mixtures import Mixtures
from mcgurk.decoder.units import Units
from mcgurk.errors import ModelError
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.models.model import FRONTENDS, Frontend, Model

FORMAT = 1
SHIPPED = ("default", "classic")
DESCRIPTION, ARRAYS, TRACKER = "model.json", "arrays.npz", "tracker"
HMM_ARRAYS = ("log_stay", "log_prior", "visual_states", "visual_log_prior")
STREAM_SETTINGS = ("weight", "variance_scale", "outlier")
ALL_MODES = 1000


def load_model(name: str | Path = "default") -> Model:
    """A shipped model by its name, loaded only once, or the model in a folder."""
    return _shipped(name) if name in SHIPPED else _load(Path(name))


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    hmm = model.hmm
    arrays = {name: getattr(hmm, name) for name in HMM_ARRAYS}
    description = {
        "format": FORMAT,
        "name": model.name,
        "frame_rate": hmm.frame_rate,
        "asynchrony": hmm.asynchrony,
        "tuning": asdict(hmm.tuning),
    }
    for role, frontend, stream in (
        ("audio", model.audio, hmm.audio),
        ("visual", model.visual, hmm.visual),
    ):
        if frontend and stream:
            _put(stream.mixtures, f"{role}.states", arrays, folder)
            description[role] = {
                "frontend": frontend.name,
                "parameters": _put(frontend.parameters, role, arrays, folder),
                **{name: getattr(stream, name) for name in STREAM_SETTINGS},
            }
    if model.own_tracker:
        model.own_tracker.save(folder / TRACKER)
    description |= {
        "tracker": bool(model.own_tracker),
        "units": hmm.units.kind,
        "pronunciations": model.pronunciations,
        "chains": hmm.units.chains,
    }
    np.savez_compressed(folder / ARRAYS, **arrays)
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    (folder / DESCRIPTION).write_text("{\n" + ",\n".join(entries) + "\n}\n")


@cache
def _shipped(name: str) -> Model:
    return _load(Path(__file__).parent / name)


def _load(folder: Path) -> Model:
    if not (folder / DESCRIPTION).is_file():
        raise ModelError(
            f"{folder} is not a model: give {', '.join(SHIPPED)} or a folder with {DESCRIPTION}"
        )
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format"] != FORMAT:
            raise ModelError(
                f"the model in {folder} has format {description['format']}, and this version of "
                f"McGurk reads format {FORMAT}: upgrade McGurk"
            )
        with np.load(folder / ARRAYS) as arrays:
            return _assemble(description, dict(arrays), folder)
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise ModelError(f"the model in {folder} is damaged: {error!r}") from error


def _assemble(description: dict[str, Any], arrays: dict[str, np.ndarray], folder: Path) -> Model:
    streams, frontends = {}, {}
    for role in description.keys() & {"audio", "visual"}:
        entry = description[role]
        mixtures = _take(Mixtures, {}, f"{role}.states", arrays, folder)
        streams[role] = Stream(mixtures, **{name: entry[name] for name in STREAM_SETTINGS})
        kind = FRONTENDS[entry["frontend"]][0]
        parameters = _take(kind, entry["parameters"], role, arrays, folder)
        frontends[role] = Frontend(entry["frontend"], parameters)
    hmm = Hmm(
        frame_rate=description["frame_rate"],
        units=Units(description["units"], description["chains"]),
        audio=streams["audio"],
        visual=streams.get("visual"),
        asynchrony=description["asynchrony"],
        tuning=Tuning(**description["tuning"]),
        **{name: arrays[name] for name in HMM_ARRAYS},
    )
    own = description["tracker"]
    return Model(
        description["name"],
        hmm,
        frontends["audio"],
        frontends.get("visual"),
        description["pronunciations"],
        TrackerModel.load(folder / TRACKER, ALL_MODES, ALL_MODES) if own else None,
    )


def _put(record: Any, prefix: str, arrays: dict[str, np.ndarray], folder: Path) -> dict[str, Any]:
    """Store a dataclass's arrays in `arrays` and its bytes as files. Gives its other fields."""
    plain = {}
    for field in fields(record):
        value, name = getattr(record, field.name), f"{prefix}.{field.name}"
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, bytes):
            (folder / name).write_bytes(value)
        else:
            plain[field.name] = value
    return plain


def _take(
    kind: type, plain: dict[str, Any], prefix: str, arrays: dict[str, np.ndarray], folder: Path
) -> Any:
    stored: dict[str, Any] = {}
    for field in fields(kind):
        name = f"{prefix}.{field.name}"
        if name in arrays:
            stored[field.name] = arrays[name]
        elif field.type is bytes:
            stored[field.name] = (folder / name).read_bytes()
    return kind(**plain, **stored)
