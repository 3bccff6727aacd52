"""Pictures, and comparing them."""

import json
import os
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Image, rgba

StrPath: TypeAlias = str | os.PathLike[str]
Tolerance: TypeAlias = Literal["exact", "parity", "marched", "driver"]


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """An array of height x width x 4, top row first, that shows itself in a notebook.

    uint8 holds display values with straight alpha, float32 premultiplied linear light, and uint16 PQ.
    """

    @staticmethod
    def open(path: StrPath) -> "Picture":
        """Reads an image file."""
        return _native.read_picture(path).view(Picture)

    def save(self, path: StrPath) -> None:
        """Writes a PNG, JPEG, WebP or TGA, or floats as an EXR."""
        _native.save(rgba("a picture", self), path)

    def _repr_png_(self) -> bytes | None:
        is_image = self.dtype == np.uint8 and self.ndim == 3 and self.shape[2] in (3, 4) and self.size > 0
        return _native.encode_png(rgba("a picture", self)) if is_image else None

    # What is computed from a picture, such as its mean, is no picture.
    def __array_wrap__(self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /) -> Any:
        return self if array is self else np.asarray(array)[()]


@dataclass(frozen=True)
class Comparison:
    """How two pictures differ. It is true if they pass."""

    passed: bool
    pixels: int
    #: Pixels that differ at all.
    differing: int
    #: Pixels that differ by more than one level; for floats, by more than 1% of (value + 0.01).
    over_one: int
    #: The greatest difference in any channel: in levels, or for floats in their own unit.
    max: float
    #: The column and row of the worst pixel.
    worst: tuple[int, int] | None
    #: Each bound of the tolerance that is broken.
    reasons: list[str]

    def __bool__(self) -> bool:
        return self.passed


def compare(expected: Image | StrPath, actual: Image | StrPath, tolerance: Tolerance = "exact") -> Comparison:
    """Compares two pictures or image files. Raises `Error` if their sizes or depths differ."""
    found = json.loads(_native.compare(_pixels("expected", expected), _pixels("actual", actual), tolerance))
    found |= {
        "passed": found["pass"],
        "worst": found["worst"] and tuple(found["worst"]),
        # JSON has no infinity.
        "max": float("inf") if found["max"] is None else found["max"],
    }
    return Comparison(*(found[field.name] for field in fields(Comparison)))


def _pixels(name: str, picture: Image | StrPath) -> NDArray[Any]:
    return Picture.open(picture) if isinstance(picture, str | os.PathLike) else rgba(name, picture)
