"""Fits one person's mouth AAM, which their face AAM places."""

import numpy as np

from mcgurk.features import Array, Features
from mcgurk.frontends.base import Mouth
from mcgurk.frontends.visual.aam import Doubles, Pose
from mcgurk.frontends.visual.aam_filter import AppearanceFilter, Estimate
from mcgurk.frontends.visual.measurements import ANCHORS, LIPS
from mcgurk.frontends.visual.mesh import MESH_SIDE, Sighting
from mcgurk.frontends.visual.quality import DOUBTFUL, NO_EVIDENCE
from mcgurk.frontends.visual.tracker_model import TrackerModel

PLACE_SECONDS = 0.11  # between fits of the face model


class MouthFitter:
    def __init__(self, model: TrackerModel) -> None:
        self._model = model.mouth
        self._anchors = model.face.mean_shape[: len(ANCHORS)]
        self._face, self._mouth = AppearanceFilter(model.face), AppearanceFilter(model.mouth)
        self._correction = Pose(0, 1)
        self._placed = self._fitted = -np.inf

    def fit(self, sighting: Sighting, quality: float, time: float) -> Mouth:
        pose = self._place(sighting, quality, time)
        elapsed, self._fitted = time - self._fitted, time
        mouth = self._mouth.update(sighting, pose, elapsed, quality)
        size = np.array([sighting.size.real, sighting.size.imag], np.float32)
        lips = sighting.in_picture(pose.apply(mouth.shape[: len(LIPS)]))
        scale = pose.scale * sighting.window.across / MESH_SIDE
        covariance = self._covariance(mouth, quality)
        return Mouth(
            coefficients=self._coefficients(mouth, covariance, quality),
            lips=lips.view(np.float32).reshape(-1, 2) / size,
            covariances=self._lip_covariances(covariance, scale, size),
        )

    def _place(self, sighting: Sighting, quality: float, time: float) -> Pose:
        """Between the face model's fits, the mesh carries its pose along."""
        mesh = Pose.aligning(self._anchors, sighting.points[ANCHORS])
        if quality > DOUBTFUL and time - self._placed >= PLACE_SECONDS:
            elapsed, self._placed = time - self._placed, time
            face = self._face.update(sighting, mesh, elapsed, trust=1)
            self._correction = Pose.aligning(self._anchors, face.shape[: len(ANCHORS)])
        fitted = self._correction
        return Pose(mesh.origin + mesh.scale * fitted.origin, mesh.scale * fitted.scale)

    def _covariance(self, mouth: Estimate, quality: float) -> Doubles:
        """The Hessian is too sure of a bad view. The added term weighs the stream by `quality`."""
        doubt = self._model.variances * (1 / max(quality, NO_EVIDENCE) - 1)
        doubt[: self._model.rigid] = 0
        return mouth.fit.parameters.covariance + np.diag(doubt)

    def _coefficients(self, mouth: Estimate, covariance: Doubles, quality: float) -> Features:
        """In units of each coefficient's spread in training."""
        model = self._model
        if not quality:
            return Features.missing(1, len(model.variances) - model.rigid)
        mean = mouth.fit.parameters.mean / np.sqrt(model.variances)
        variance = covariance.diagonal() / model.variances
        return Features(*np.array([mean, variance], np.float32)[:, None, model.rigid :])

    def _lip_covariances(self, covariance: Doubles, scale: complex, size: Array) -> Array:
        moves = self._model.shape_modes[:, : len(LIPS)] * scale
        x, y = moves.real / size[0], moves.imag / size[1]
        covariance = covariance[: len(moves), : len(moves)]
        spread_x, spread_y = covariance @ x, covariance @ y
        return np.array([x * spread_x, x * spread_y, y * spread_y], np.float32).sum(1).T
