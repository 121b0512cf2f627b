from dataclasses import replace

import numpy as np
import pytest

from mcgurk import sample
from mcgurk.errors import ManifestError
from mcgurk.frontends.visual.follower import Follower
from mcgurk.frontends.visual.judge import VERDICTS
from mcgurk.frontends.visual.measurements import LIPS
from mcgurk.frontends.visual.mesh import SHIPPED
from mcgurk.manifest import Clip
from mcgurk.models.training.tracker import judge
from mcgurk.models.training.tracker.appearance import (
    MOUTH,
    Example,
    procrustes_mean,
    train_appearance,
)
from mcgurk.models.training.tracker.corpus import MOUTHS, track_together, train_trackers
from mcgurk.models.training.tracker.views import make_views, portrait
from tests.faces import drawing, photograph, scene, video
from tests.recordings import write_media


@pytest.fixture(scope="module")
def sighting():
    return Follower().follow(photograph(), 0)


@pytest.mark.parametrize(("visemic", "leading"), [(True, "speech"), (False, "identity")])
def test_the_visemic_model_leads_with_speech_and_the_plain_one_with_identity(
    sighting, visemic, leading
):
    random = np.random.default_rng(0)
    modes = {name: np.zeros(468, np.complex64) for name in ("speech", "identity")}
    for mode in modes.values():
        mode[LIPS] = random.normal(size=80).view(complex)
    examples = []
    for speaker in (-1, 1):
        for _ in range(30):
            shape = speaker * modes["identity"] + random.normal(0, 0.3) * modes["speech"]
            pose = np.complex64(np.exp(random.normal(0, 0.05, 2).view(complex)))
            examples.append(Example(str(speaker), sighting.grey, (sighting.points + shape) * pose))
    design = replace(MOUTH, visemic=visemic, spacing=0.05)
    model = train_appearance(examples, procrustes_mean(examples), design)
    planted = modes[leading][design.landmarks]
    assert abs(model.project(planted)[model.rigid]) > 0.9 * np.linalg.norm(planted)


def test_all_kinds_train_from_one_clip_without_speakers():
    models = train_trackers([Clip(media=sample.VIDEO, offset=1, duration=2.2, text="")], MOUTHS)
    *_, (_, faces) = track_together(video(drawing()[:5]), models)
    sizes = {
        kind: np.isfinite(face.mouth.coefficients.variance).sum() for kind, face in faces.items()
    }
    assert sizes == {"visemic": 32, "plain": 32, "pca": 24}


def test_clips_without_a_face_are_refused(tmp_path):
    write_media(tmp_path / "wall.mkv", images=[scene((64, 64))] * 3)
    with pytest.raises(ManifestError, match="a face in 0 frames"):
        train_trackers([Clip(media=tmp_path / "wall.mkv", text="")])


def test_the_judge_learns_its_views(sighting, monkeypatch):
    monkeypatch.setattr(judge, "STEPS", 200)
    views = list(make_views([portrait(photograph(), sighting)], 60, np.random.default_rng(0)))
    trained = judge.train_judge(views)
    assert np.mean([VERDICTS[trained.scores(x).argmax()] == label for label, x in views]) > 0.9


def test_the_shipped_networks_are_what_the_recipe_makes(tmp_path):
    for package in "mediapipe", "tflite":
        pytest.importorskip(package)
    from mcgurk.models.training.tracker.convert import convert_networks

    convert_networks(tmp_path)
    for name in "detector.onnx", "mesh.onnx":
        assert (tmp_path / name).read_bytes() == (SHIPPED / name).read_bytes()
