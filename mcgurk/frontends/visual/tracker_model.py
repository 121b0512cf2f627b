"""The tracker's appearance models, and their files."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from mcgurk.errors import ModelError
from mcgurk.frontends.visual.aam import AppearanceModel
from mcgurk.frontends.visual.mesh import SHIPPED


@dataclass(frozen=True)
class TrackerModel:
    """The face's first vertices are ANCHORS, and the mouth's are LIPS."""

    face: AppearanceModel
    mouth: AppearanceModel

    @classmethod
    def load(cls, folder: Path = SHIPPED, shapes: int = 6, textures: int = 6) -> "TrackerModel":
        """`shapes` and `textures` are how many of the mouth's modes to fit and report."""
        try:
            face, mouth = (AppearanceModel.load(folder / f"{x}.npz") for x in ("face", "mouth"))
        except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
            raise ModelError(f"cannot read the tracker in {folder}: {error}") from error
        return cls(face, mouth.truncated(shapes, textures))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.face.save(folder / "face.npz")
        self.mouth.save(folder / "mouth.npz")
