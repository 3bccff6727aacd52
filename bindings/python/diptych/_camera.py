"""Cameras, from the conventions that other tools use."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import floats


class Camera:
    """A view and a projection matrix, as wgpu has them: looking along -Z with +Y up, with depths from 0 to 1 or reversed.

    A *pose* is the inverse of a view: from the camera to the world.
    """

    def __init__(self, view: ArrayLike, projection: ArrayLike) -> None:
        self.view = floats("view", view, 4, 4).copy()
        self.projection = floats("projection", projection, 4, 4).copy()
        # A scene keeps a copy, which an edit of these would not reach.
        self.view.flags.writeable = self.projection.flags.writeable = False

    @property
    def pose(self) -> NDArray[np.float64]:
        return _inverse("view", self.view)

    @staticmethod
    def from_intrinsics(intrinsics: ArrayLike, size: tuple[int, int], pose: ArrayLike, near: float = 0.01) -> "Camera":
        """A pinhole camera's fx, fy, cx and cy, in pixels from the top left corner of a picture of this size."""
        projection = _native.pinhole(floats("intrinsics", intrinsics, 4).tolist(), size, near)
        return Camera(_inverse("pose", pose), projection)

    @staticmethod
    def perspective(fov: float, size: tuple[int, int], pose: ArrayLike, near: float = 0.01) -> "Camera":
        """One with this vertical field of view, in degrees."""
        if not 0 < fov < 180:
            raise ValueError(f"fov must be between 0 and 180 degrees, not {fov}")
        width, height = size
        focal_length = height / 2 / math.tan(math.radians(fov) / 2)
        return Camera.from_intrinsics((focal_length, focal_length, width / 2, height / 2), size, pose, near)

    @staticmethod
    def from_opencv(matrix: ArrayLike, size: tuple[int, int], extrinsics: ArrayLike, near: float = 0.01) -> "Camera":
        """OpenCV's 3 x 3 camera matrix, and its 4 x 4 transform from the world to a camera that looks along +Z, +Y down."""
        (fx, skew, cx), (_, fy, cy), _ = floats("matrix", matrix, 3, 3)
        if skew != 0:
            raise ValueError("a camera matrix cannot have skew")
        pose = _inverse("extrinsics", extrinsics) @ np.diag([1, -1, -1, 1])
        # It counts from the first pixel's centre.
        return Camera.from_intrinsics((fx, fy, cx + 0.5, cy + 0.5), size, pose, near)

    @staticmethod
    def from_opengl(view: ArrayLike, projection: ArrayLike) -> "Camera":
        """One whose projection gives depths from -1 to 1."""
        x, y, z, w = floats("projection", projection, 4, 4)
        return Camera(view, np.array([x, y, (z + w) / 2, w]))


def look_at(eye: ArrayLike, target: ArrayLike = (0, 0, 0), up: ArrayLike = (0, 1, 0)) -> NDArray[np.float64]:
    """The pose of a camera at `eye` that faces `target`."""
    position = floats("eye", eye, 3).astype(np.float64)
    back = position - floats("target", target, 3)
    right = np.cross(floats("up", up, 3), back)
    if not right.any():
        raise ValueError("eye and target must differ, and not lie along up")
    pose = np.eye(4)
    pose[:3] = np.column_stack([*(axis / np.linalg.norm(axis) for axis in (right, np.cross(back, right), back)), position])
    return pose


def _inverse(name: str, transform: ArrayLike) -> NDArray[np.float64]:
    return np.linalg.inv(floats(name, transform, 4, 4).astype(np.float64))
