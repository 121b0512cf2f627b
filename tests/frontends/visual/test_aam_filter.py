from dataclasses import replace

import numpy as np
import pytest

from mcgurk.frontends.visual.aam import Pose
from mcgurk.frontends.visual.aam_filter import AppearanceFilter
from mcgurk.frontends.visual.follower import Follower
from mcgurk.frontends.visual.measurements import ANCHORS
from mcgurk.frontends.visual.tracker_model import TrackerModel
from tests.faces import photograph

MODEL = TrackerModel.load()


@pytest.fixture(scope="module")
def sighting():
    return Follower().follow(photograph(), 0)


def run(sightings, model=MODEL.mouth, elapsed=0.04, trusts=None):
    tracked = AppearanceFilter(model)
    for sighting, trust in zip(sightings, trusts or [1] * len(sightings), strict=True):
        pose = Pose.aligning(MODEL.face.mean_shape[: len(ANCHORS)], sighting.points[ANCHORS])
        estimate = tracked.update(sighting, pose, elapsed, trust)
    return estimate.fit


def test_the_persons_own_mean_explains_their_look(sighting):
    generic = replace(MODEL.mouth, adapts=False)
    assert run([sighting] * 3).residual < run([sighting] * 3, generic).residual / 10


def test_earlier_frames_narrow_the_covariance_until_they_are_forgotten(sighting):
    blank = replace(sighting, crop=np.zeros_like(sighting.crop))
    soon, late = (run([sighting, blank], elapsed=x, trusts=[1, 0]) for x in (0.01, 5))
    assert (soon.parameters.covariance.diagonal() < late.parameters.covariance.diagonal()).all()


def test_untrusted_frames_stay_out_of_the_mean(sighting):
    negative = replace(sighting, crop=255 - sighting.crop)
    frames = [sighting, negative, negative, sighting]
    ignored, learnt = (run(frames, elapsed=1, trusts=[1, x, x, 1]) for x in (0, 1))
    assert ignored.residual < learnt.residual / 10
