import cv2
import numpy as np
import pytest

from mcgurk.errors import ModelError
from mcgurk.evaluation.degradations import HARMLESS, degrade
from mcgurk.experiments.calibration import binned, spoilt_video
from mcgurk.frontends.visual.measurements import NAMES
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import read_manifest
from mcgurk.models.store import load_model
from tests.faces import drawing, photograph, scene, swaying, video

MODEL = TrackerModel.load()


def track(pictures, model):
    tracker = FaceTracker(model)
    return [tracker.track(picture.image, picture.time) for picture in pictures]


def test_a_talking_face():
    faces = track(video(drawing()), MODEL)
    assert {(face.person, face.quality, face.problem) for face in faces} == {(0, 1, None)}
    openings = [face.measurements[NAMES.index("opening")] for face in faces]
    assert abs(np.corrcoef(openings, [x.mouth.coefficients.mean[0, 0] for x in faces])[0, 1]) > 0.9
    face = faces[-1]
    assert face.mouth.coefficients.variance.shape == (1, 12)
    assert (face.box[:2] < face.mouth.lips).all() and (face.mouth.lips < face.box[2:]).all()
    xx, xy, yy = face.mouth.covariances.T
    assert (xx > 0).all() and (xx * yy > xy**2).all()


@pytest.mark.parametrize("start", [0, 4])
@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("patch", "covered"),
        ("mask", "covered"),
        ("hand", "covered"),
        ("blurred", "blurred"),
        ("dark", "dark"),
        ("tiny", "small"),
    ],
)
def test_a_bad_view_is_distrusted_within_two_frames(fault, problem, start):
    faces = track(degrade(video(drawing()[:9]), fault, start=start / 25), MODEL)
    assert all(face.quality == 1 for face in faces[:start])
    later = faces[start + 2 if start else 0 :]
    assert {(face.problem, face.quality < 0.25) for face in later if face} == {(problem, True)}


def test_a_covered_mouth_is_missing_and_its_outline_uncertain():
    clear, *_, covered = track(degrade(video(swaying(6)), "mask", start=0.01), MODEL)
    assert np.isinf(covered.mouth.coefficients.variance).all()
    assert covered.mouth.covariances[:, 2].mean() > 10 * clear.mouth.covariances[:, 2].mean()


@pytest.mark.parametrize("change", HARMLESS)
def test_another_look_is_not_a_bad_view(change):
    assert all(face.quality > 0.5 for face in track(degrade(video(swaying(5)), change), MODEL))


def test_a_turned_head_is_distrusted():
    faces = track(degrade(video(swaying(5)), "turned"), MODEL)
    assert {face.problem for face in faces if face} == {"turned"}


def test_a_mouth_outside_the_picture_is_distrusted():
    images = swaying(6)
    mouth = round(track(video(images[:1]), MODEL)[0].mouth.lips[:, 1].mean() * 240)
    face = track(video(x[:mouth] for x in images), MODEL)[-1]
    assert face.problem == "covered"


@pytest.mark.parametrize(("fault", "frames"), [("frozen", 3), ("poster", 9)])
def test_a_still_picture_is_frozen_until_it_moves(fault, frames):
    live = video(swaying(16))
    faces = track([*degrade(live[:12], fault), *live[12:]], MODEL)
    assert {(face.problem, face.quality) for face in faces[frames:12]} == {("frozen", 0)}
    assert faces[-1].quality == 1


def test_still_lips_and_repeated_frames_are_live():
    doubled = [image for image in swaying(10) for _ in range(2)]
    assert all(face.quality == 1 for face in track(video(doubled), MODEL))


def test_a_poster_gives_way_to_a_person():
    talker = [cv2.resize(x[:, 40:280], (180, 180)) for x in drawing()]
    images = [scene((420, 240), (photograph(), 0, 0), (x, 240, 0)) for x in talker]
    first, *_, last = track(video(images, rate=8), MODEL)
    assert first.box[2] < 0.57 < last.box[0]
    assert (last.person, last.quality) == (1, 1)


def test_a_new_person_starts_afresh():
    second = [x[:, 40:280] for x in drawing()[:6]]
    faces = track(video(swaying(4) + second), MODEL)
    assert [face.person for face in faces] == [0] * 4 + [1] * 6
    alone = track(video(second), MODEL)[-1]
    assert faces[-1].mouth.coefficients.mean == pytest.approx(
        alone.mouth.coefficients.mean, abs=0.3
    )


@pytest.mark.parametrize(("later", "person"), [(1, 0), (10, 1), (-10, 1)])
def test_a_long_gap_or_a_reset_clock_starts_afresh(later, person):
    tracker, epoch = FaceTracker(MODEL), 1.8e9
    tracker.track(photograph(), epoch)
    assert tracker.track(photograph(), epoch + later).person == person


def test_grey_pictures_and_a_change_of_size_keep_the_person():
    images = swaying(12)
    images[4:8] = [cv2.cvtColor(x, cv2.COLOR_RGB2GRAY) for x in images[4:8]]
    images[8:] = [cv2.resize(x, (600, 600)) for x in images[8:]]
    assert {(face.person, face.quality) for face in track(video(images), MODEL)} == {(0, 1)}


def test_a_damaged_model_is_named(tmp_path):
    MODEL.save(tmp_path)
    (tmp_path / "mouth.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(ModelError, match="cannot read the tracker"):
        TrackerModel.load(tmp_path)


@pytest.mark.parametrize("name", ["classic", "default"])
def test_variance_rises_with_real_error(data, name):
    clips = read_manifest(data / "grid" / "unseen.jsonl")[:1]
    _, error = binned(spoilt_video(load_model(name), clips))
    assert error[-2:].mean() > 2 * error[:2].mean()


def test_a_thrifty_tracker_skips_only_a_resting_mouth():
    def faces_of(images):
        tracker = FaceTracker(MODEL, thrifty=True)
        return [tracker.track(x.image, x.time) for x in video(images)]

    opening = NAMES.index("opening")
    thrifty, full = (
        np.array([face.measurements[opening] for face in faces])
        for faces in (faces_of(drawing()), track(video(drawing()), MODEL))
    )
    assert np.abs(thrifty - full).max() < 0.2 * np.ptp(full)
    resting = faces_of([drawing()[0]] * 10)[1:]
    assert len(set(map(id, resting))) == 3
    assert resting[-1].problem == "frozen"


def test_a_thrifty_tracker_fits_the_mouth_when_asked():
    tracker, (picture,) = FaceTracker(MODEL, thrifty=True), video(drawing()[:1])
    assert tracker.track(picture.image, 0).mouth is None
    expected = track([picture], MODEL)[0].mouth.lips
    np.testing.assert_allclose(tracker.with_mouth().mouth.lips, expected)
