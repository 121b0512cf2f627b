from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator
from scipy.linalg import orthogonal_procrustes
from scipy.ndimage import map_coordinates

from mcgurk.frontends.visual.aam import REDUNDANCY, AppearanceModel, Gaussian, Pose
from mcgurk.frontends.visual.tracker_model import TrackerModel

POSE = Pose(150 - 120j, 260 * np.exp(0.1j))


@pytest.fixture(scope="module")
def model():
    return TrackerModel.load().mouth


def places(model, vertices):
    return (vertices[model.corners] * model.weights).sum(1)


def plant(model, seed):
    """Draws the model with random parameters. The mean is rescaled so that they are exact."""
    spread = np.sqrt(model.variances)
    spread[: model.rigid] = 0.05
    q = np.random.default_rng(seed).normal(0, 0.5 * spread)
    at = places(model, POSE.apply(model.mean_shape + model.deformation(q)))
    shading = model.shading(q)
    drawn = LinearNDInterpolator(np.c_[at.imag, at.real], model.mean_texture + shading, 0)
    picture = (120 + 30 * drawn(*np.mgrid[:300, :300])).astype(np.float32)
    texture = model.texture(picture, POSE.apply(model.mean_shape + model.deformation(q)))
    return q, spread, picture, replace(model.mean, texture=texture - shading)


def prior(spread):
    return Gaussian(np.zeros_like(spread), np.diag(spread**2))


@pytest.mark.parametrize("seed", range(4))
def test_planted_parameters_are_recovered(model, seed):
    q, spread, picture, mean = plant(model, seed)
    fit = model.fit(picture, POSE, mean, prior(spread), iterations=30)
    assert (fit.parameters.mean - q) / spread == pytest.approx(0, abs=0.05)


def test_covariance_is_the_inverse_hessian_by_finite_differences(model):
    q, spread, picture, mean = plant(model, 0)

    def error(q):
        vertices = POSE.apply(mean.shape + model.deformation(q))
        return model.texture(picture, vertices) - mean.texture - model.shading(q)

    jacobian = np.array(
        [(error(q + h) - error(q - h)) / (2 * h.sum()) for h in np.diag(spread / 500)]
    )
    fit = model.fit(picture, POSE, mean, replace(prior(spread), mean=q), iterations=1)
    hessian = jacobian @ jacobian.T / (REDUNDANCY * fit.residual) + np.diag(spread**-2)
    expected = np.linalg.inv(hessian).diagonal()
    assert fit.parameters.covariance.diagonal() == pytest.approx(expected, rel=0.1)


def test_what_the_model_cannot_explain_raises_every_variance(model):
    _, spread, picture, mean = plant(model, 1)
    blotches = np.random.default_rng(0).normal(0, 0.3, len(mean.texture)).astype(np.float32)
    wrong = replace(mean, texture=mean.texture + blotches)
    fits = [model.fit(picture, POSE, x, prior(spread), 20) for x in (mean, wrong)]
    clean, spoilt = (fit.parameters.covariance.diagonal() for fit in fits)
    assert (spoilt > 2 * clean).all()


def test_a_blank_picture_leaves_the_shape_to_the_prior(model):
    spread, shapes = np.sqrt(model.variances), len(model.shape_modes)
    fit = model.fit(np.zeros((50, 50), np.float32), POSE, model.mean, prior(spread), 2)
    assert fit.parameters.covariance.diagonal()[:shapes] == pytest.approx(model.variances[:shapes])


def test_warp_matches_scipy(model):
    picture = np.random.default_rng(0).uniform(0, 255, (300, 300)).astype(np.float32)
    vertices = POSE.apply(model.mean_shape)
    at = places(model, vertices)
    expected = map_coordinates(picture, [at.imag, at.real], order=1)
    expected = (expected - expected.mean()) / expected.std()
    assert model.texture(picture, vertices) == pytest.approx(expected, abs=1e-3)


def test_alignment_matches_scipy():
    random = np.random.default_rng(0)
    shape = random.normal(size=24).view(complex)
    target = shape * (2 - 1j) + 5j + random.normal(0, 0.3, 24).view(complex)
    a, b = ((x - x.mean()).view(float).reshape(-1, 2) for x in (shape, target))
    rotation, trace = orthogonal_procrustes(a, b)
    expected = (a @ rotation * trace / (a**2).sum()).ravel().view(complex) + target.mean()
    assert Pose.aligning(shape, target).apply(shape) == pytest.approx(expected, abs=1e-5)


def test_saving_keeps_every_field(model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = AppearanceModel.load(tmp_path / "model.npz")
    assert all(np.array_equal(value, getattr(model, name)) for name, value in vars(loaded).items())
