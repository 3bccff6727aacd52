"""What scenes are built from. The native module reads these classes' attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Image, floats, indices, rgba, with_alpha

Vector: TypeAlias = Sequence[float] | NDArray[Any]

_FACTORS = ("base_color", "metallic", "roughness", "emissive")
_SLOTS = ("base_color", "metallic_roughness", "normal", "occlusion", "emissive")


class Mesh:
    """Triangles, anticlockwise from the front, in metres. Each optional array has a row for every position.

    Without `normals` the triangles are flat. `uvs` count from an image's top left. `colors` are linear RGB or RGBA, in 0..1.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        self._positions = floats("positions", positions, None, 3)
        count = len(self._positions)
        self._triangles = indices("triangles", triangles, None, 3)
        self._normals = None if normals is None else floats("normals", normals, count, 3)
        self._uvs = None if uvs is None else floats("uvs", uvs, count, 2)
        self._colors = None if colors is None else _colors("colors", colors, count)


class Material:
    """glTF's metallic-roughness material, in linear colours. Textures are uint8 images.

    What is left out is white, with metallic 0 and roughness 0.5; in `Scene.set_material` it stays as it was.
    """

    def __init__(
        self,
        base_color: ArrayLike | None = None,
        *,
        metallic: float | None = None,
        roughness: float | None = None,
        emissive: Vector | None = None,
        base_color_texture: Image | None = None,
        metallic_roughness_texture: Image | None = None,
        normal_texture: Image | None = None,
        occlusion_texture: Image | None = None,
        emissive_texture: Image | None = None,
    ) -> None:
        self._base_color = None if base_color is None else _colors("base_color", base_color)
        self._metallic = None if metallic is None else float(metallic)
        self._roughness = None if roughness is None else float(roughness)
        self._emissive = None if emissive is None else floats("emissive", emissive, 3)
        textures = (base_color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture)
        self._textures = [None if texture is None else _texels(texture) for texture in textures]

    def _as_keys(self) -> tuple[dict[str, object], dict[str, bytes]]:
        """The same as keys of an `[[object]]`, and the image files that those name."""
        values: dict[str, object] = {name: getattr(self, f"_{name}") for name in _FACTORS}
        files = {}
        for slot, texels in zip(_SLOTS, self._textures):
            if texels is not None:
                values[f"{slot}_texture"] = f"<{slot}>"
                files[f"<{slot}>"] = _native.encode_png(texels)
        return {f"material.{name}": value for name, value in values.items() if value is not None}, files


@dataclass(frozen=True)
class Light:
    """A `[[light]]` of a scene file, with the same units and defaults."""

    kind: Literal["directional", "point", "spot", "area"] = "directional"
    intensity: float = 1
    color: Vector = (1, 1, 1)
    position: Vector = (0, 0, 0)
    direction: Vector = (0, -1, 0)
    range: float | None = None
    inner_angle: float = 18
    outer_angle: float = 30
    size: tuple[float, float] = (2, 2)
    two_sided: bool = False
    shadows: bool | None = None


class Clip(NamedTuple):
    """A moment of one of a model's animations, by its name or index."""

    animation: str | int
    seconds: float
    weight: float = 1
    looped: bool = False


def _colors(name: str, value: ArrayLike, *count: int) -> NDArray[np.float32]:
    colors = floats(name, with_alpha(np.asarray(value, np.float32)), *count, 4)
    if np.any((colors < 0) | (colors > 1)):
        raise ValueError(f"{name} must be linear values in 0..1")
    return colors


def _texels(texture: Image) -> NDArray[np.uint8]:
    texels = rgba("a texture", texture)
    if texels.dtype != np.uint8:
        raise TypeError(f"a texture must hold uint8, not {texels.dtype}")
    return texels
