"""Turning what users pass into arrays of exactly the type and shape that the native module takes."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class _PillowImage(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


Image: TypeAlias = ArrayLike | _PillowImage


def floats(name: str, value: ArrayLike, *shape: int | None) -> NDArray[np.float32]:
    """`None` in the shape stands for any length."""
    array = np.ascontiguousarray(value, np.float32)
    _check_shape(name, array, shape)
    return array


def indices(name: str, value: ArrayLike, *shape: int | None) -> NDArray[np.uint32]:
    array = np.asarray(value)
    _check_shape(name, array, shape)
    if array.dtype.kind not in "iu" or np.any(array.astype(np.uint32) != array):
        raise ValueError(f"{name} must be integers from 0")
    return np.ascontiguousarray(array, np.uint32)


def _check_shape(name: str, array: NDArray[Any], shape: tuple[int | None, ...]) -> None:
    if array.ndim != len(shape) or any(wanted not in (None, found) for wanted, found in zip(shape, array.shape)):
        wanted = " x ".join("N" if length is None else str(length) for length in shape)
        raise ValueError(f"{name} must have the shape {wanted}, not {array.shape}")


def matrix(name: str, value: ArrayLike | None) -> list[list[float]]:
    """The rows of a 4 x 4 matrix, which is the identity for `None`."""
    rows: list[list[float]] = floats(name, np.eye(4) if value is None else value, 4, 4).tolist()
    return rows


def with_alpha(array: NDArray[Any]) -> NDArray[Any]:
    """Makes RGB opaque RGBA."""
    if array.shape[-1:] != (3,):
        return np.ascontiguousarray(array)
    opaque = np.iinfo(array.dtype).max if array.dtype.kind == "u" else 1
    return np.ascontiguousarray(np.insert(array, 3, opaque, axis=-1))


def rgba(name: str, value: Image) -> NDArray[Any]:
    """An image as height x width x 4, of uint8, uint16 or float32. Floats of one channel, such as depths, become grey."""
    array = np.asarray(value)
    if array.ndim == 2 and array.dtype.kind == "f":
        array = np.dstack([array] * 3)
    if array.ndim != 3 or array.shape[2] not in (3, 4) or array.size == 0:
        raise ValueError(f"{name} must have the shape height x width x 3 or 4, not {array.shape}")
    if array.dtype.kind == "f":
        array = array.astype(np.float32, copy=False)
    elif array.dtype not in (np.uint8, np.uint16):
        raise TypeError(f"{name} must hold uint8, uint16 or floats, not {array.dtype}")
    return with_alpha(array)
