"""trimesh's meshes and scenes, by way of its own glTF export. trimesh is never imported here."""

from copy import copy
from typing import Any, Protocol, runtime_checkable

import numpy as np


@runtime_checkable
class Trimesh(Protocol):
    """A `trimesh.Trimesh`, `trimesh.PointCloud` or `trimesh.Scene`."""

    def export(self, *args: Any, **kwargs: Any) -> Any: ...


def from_trimesh(geometry: Trimesh, *, smooth: bool = True) -> bytes:
    """A GLB of a trimesh, with its materials and its scene graph. Unless it is `smooth`, its triangles are flat."""
    exported: Any
    if hasattr(geometry, "geometry"):
        exported = copy(geometry)
        exported.geometry = {name: _with_vertex_colors(mesh) for name, mesh in geometry.geometry.items()}
    else:
        exported = _with_vertex_colors(geometry)
    glb: bytes = exported.export(file_type="glb", include_normals=smooth, tree_postprocessor=_give_plain_material)
    return glb


def _with_vertex_colors(mesh: Any) -> Any:
    """Splits the vertices of a mesh with face colours, which the export would blend."""
    if getattr(getattr(mesh, "visual", None), "kind", None) != "face":
        return mesh
    corners = mesh.faces.ravel()
    return type(mesh)(
        mesh.vertices[corners],
        np.arange(len(corners)).reshape(-1, 3),
        vertex_normals=mesh.vertex_normals[corners],
        vertex_colors=mesh.visual.face_colors.repeat(3, axis=0),
        process=False,
    )


def _give_plain_material(gltf: dict[str, Any]) -> None:
    """glTF's default material is a rough metal, which nobody means by a bare mesh."""
    materials = gltf.setdefault("materials", [])
    for mesh in gltf.get("meshes", []):
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(materials))
    materials.append({"name": "mesh", "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.5}})
