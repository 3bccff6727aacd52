"""trimesh's meshes and scenes, by way of its own glTF export."""

from copy import copy
from functools import partial
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Trimesh(Protocol):
    """A `trimesh.Trimesh`, `trimesh.PointCloud` or `trimesh.Scene`."""

    def export(self, *args: Any, **kwargs: Any) -> Any: ...


def from_trimesh(geometry: Trimesh, *, smooth: bool = True) -> bytes:
    """A GLB of a trimesh, with its materials and its scene graph. Unless it is `smooth`, its triangles are flat."""
    scene: Any = copy(geometry) if hasattr(geometry, "geometry") else import_module("trimesh").Scene(geometry)
    scene.geometry = {name: _exportable(mesh, smooth) for name, mesh in scene.geometry.items()}
    blended = {name for name, mesh in scene.geometry.items() if _colors_of(mesh) and mesh.visual.transparency}
    finish = partial(_give_plain_materials, blended)
    glb: bytes = scene.export(file_type="glb", include_normals=smooth, tree_postprocessor=finish)
    return glb


def _colors_of(mesh: Any) -> str | None:
    """Whether it has colours for each "face" or each "vertex"."""
    kind = getattr(mesh.visual, "kind", None) if hasattr(mesh, "faces") else None
    return kind if kind in ("face", "vertex") else None


def _exportable(mesh: Any, smooth: bool) -> Any:
    # Without scipy, trimesh's own way to the same normals takes quadratic time.
    if smooth and hasattr(mesh, "faces") and "vertex_normals" not in mesh._cache:
        sums = np.zeros(mesh.vertices.shape)
        np.add.at(sums, mesh.faces, mesh.face_normals[:, None] * mesh.face_angles[..., None])
        mesh.vertex_normals = import_module("trimesh").unitize(sums)
    if _colors_of(mesh) != "face":
        return mesh
    # The export would blend the colours of the faces around each vertex.
    corners = mesh.faces.ravel()
    return import_module("trimesh").Trimesh(
        mesh.vertices[corners],
        np.arange(len(corners)).reshape(-1, 3),
        vertex_normals=mesh.vertex_normals[corners] if smooth else None,
        vertex_colors=mesh.visual.face_colors.repeat(3, axis=0),
        process=False,
    )


def _give_plain_materials(blended: set[str], gltf: dict[str, Any]) -> None:
    """glTF's default material is an opaque, rough metal, which nobody means by a bare mesh."""
    materials = gltf.setdefault("materials", [])
    for mesh in gltf.get("meshes", []):
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(materials) + (mesh.get("name") in blended))
    plain = {"name": "mesh", "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.5}}
    materials += [plain, plain | {"name": "blended mesh", "alphaMode": "BLEND"}]
