"""A scene, and the edits between its frames."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import matrix
from ._camera import Camera
from ._native import Handle, LightHandle
from ._parts import Clip, Light, Material, Mesh
from ._picture import StrPath
from ._trimesh import Trimesh, from_trimesh
from ._warnings import warn_all

#: A scene file's dotted keys, and their values.
Settings: TypeAlias = Mapping[str, Any]
Model: TypeAlias = StrPath | bytes | bytearray | memoryview | Trimesh | Mesh


class Identity(NamedTuple):
    """One placed mesh with one material."""

    handle: Handle
    object_name: str
    copy: int
    node: int
    node_name: str
    material: int
    material_name: str


class Scene:
    """Everything that a picture depends on. A change that is refused raises `Error`, and leaves the scene as it was."""

    def __init__(
        self,
        source: Model | None = None,
        *,
        size: tuple[int, int] | None = None,
        environment: StrPath | None = None,
        settings: Settings | None = None,
        variant: str | None = None,
        files: Mapping[str, bytes] | None = None,
        asset_root: StrPath | None = None,
        strict: bool = False,
    ) -> None:
        """Loads a scene file or a shader, shows a model in the studio, or makes an empty scene.

        `environment` is an image file, or "studio". `files` are what a model in memory refers to, by name.
        """
        if variant is not None and (source is None or isinstance(source, Mesh)):
            raise ValueError("only a scene file has variants")
        keys: dict[str, Any] = {"environment.preset": "studio"} if isinstance(source, Mesh) else {}
        keys |= _environment_keys(environment) | ({} if size is None else {"image.size": size}) | dict(settings or {})
        file, in_memory = (None, {}) if source is None or isinstance(source, Mesh) else _located(source, files)
        self._scene = _native.Scene(file, in_memory, variant, _json(keys), asset_root, strict)
        warn_all(self._scene.warnings())
        if isinstance(source, Mesh):
            self.spawn(source)
            self.fit_camera()

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return self._scene.size()

    @property
    def bounds(self) -> NDArray[np.float32] | None:
        """The least and the greatest corner of a box around all that is not hidden, if there is anything."""
        corners = self._scene.bounds()
        return None if corners is None else np.array(corners, np.float32)

    @property
    def camera(self) -> Camera:
        """The camera that draws. One that is assigned holds until `set` is given a key of `[camera]`."""
        return Camera(*self._scene.camera())

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._scene.set_camera(matrix("view", camera.view), matrix("projection", camera.projection))

    def fit_camera(self) -> None:
        """Frames all that the scene now holds, unless its settings give the camera a position."""
        self.set({"camera": {}})

    def set(self, settings: Settings) -> None:
        """Changes keys of the scene file, such as `image.time` or `environment.intensity`."""
        known = self._scene.warnings()
        self._scene.set(_json(settings))
        warn_all(warning for warning in self._scene.warnings() if warning not in known)

    def spawn(
        self,
        model: Model,
        transform: ArrayLike | None = None,
        *,
        material: Material | None = None,
        name: str | None = None,
        settings: Settings | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> Handle:
        """Adds a model or a mesh. `settings` are keys of an `[[object]]`, such as `material.clearcoat`."""
        placement = matrix("transform", transform)
        if isinstance(model, Mesh):
            keys, _ = _object_keys(name, None, settings)
            handle, warnings = self._scene.spawn_mesh(model, _checked(material or Material()), placement, keys)
        else:
            keys, textures = _object_keys(name, material, settings)
            file, in_memory = _located(model, files)
            handle, warnings = self._scene.spawn_model(file, in_memory | textures, placement, keys)
        warn_all(warnings)
        return handle

    def spawn_shape(
        self,
        shape: Literal["sphere", "box", "plane"],
        transform: ArrayLike | None = None,
        *,
        material: Material | None = None,
        name: str | None = None,
        settings: Settings | None = None,
    ) -> Handle:
        """Adds a shape that is 1 m across."""
        keys, textures = _object_keys(name, material, settings)
        handle, warnings = self._scene.spawn_shape(shape, textures, matrix("transform", transform), keys)
        warn_all(warnings)
        return handle

    def spawn_clone(self, handle: Handle, transform: ArrayLike | None = None) -> Handle:
        """Adds another object like this one as it was loaded. They share their meshes and textures."""
        return self._scene.spawn_clone(handle, matrix("transform", transform))

    def find(self, name: str) -> Handle | None:
        """The first object that has this name."""
        return self._scene.find(name)

    def identify(self, id: int | np.integer[Any]) -> Identity | None:
        """What a value of `Aovs.ids` stands for; `None` for the background. Ask before an object is retired."""
        found = self._scene.identify(int(id))
        return None if found is None else Identity(*found)

    def set_transform(self, handle: Handle, transform: ArrayLike) -> None:
        self._scene.set_transform(handle, matrix("transform", transform))

    def set_hidden(self, handle: Handle, hidden: bool = True) -> None:
        self._scene.set_hidden(handle, hidden)

    def retire(self, handle: Handle) -> None:
        """Removes an object."""
        self._scene.retire(handle)

    def set_mesh(self, handle: Handle, mesh: Mesh) -> None:
        """Gives a shape or a `Mesh` other vertices or triangles."""
        self._scene.set_mesh(handle, mesh)

    def material_names(self, handle: Handle) -> list[str]:
        """In the model's order, and last that of meshes which name none."""
        return self._scene.material_names(handle)

    def set_material(self, handle: Handle, material: Material, which: str | int | None = None) -> None:
        """Changes what `material` gives, in one of an object's materials or in all."""
        for chosen in range(len(self.material_names(handle))) if which is None else [which]:
            self._scene.set_material(handle, chosen, _checked(material))

    def clips(self, handle: Handle) -> list[tuple[str, float]]:
        """The name and the length in seconds of each of an object's animations."""
        return self._scene.clips(handle)

    def set_pose(self, handle: Handle, *clips: Clip) -> None:
        """Blends moments of an object's animations. With none, it follows `image.time` again."""
        self._scene.set_pose(handle, clips)

    def add_light(self, light: Light) -> LightHandle:
        return self._scene.add_light(light)

    def set_light(self, handle: LightHandle, light: Light) -> None:
        self._scene.set_light(handle, light)

    def retire_light(self, handle: LightHandle) -> None:
        self._scene.retire_light(handle)


def _located(model: Model, files: Mapping[str, bytes] | None) -> tuple[StrPath, dict[str, bytes]]:
    """A model's name, and the files in memory."""
    if isinstance(model, str | os.PathLike):
        if Path(model).suffix.lower() in (".obj", ".stl", ".ply", ".off", ".dae", ".3mf"):
            raise _native.Error(f"{os.fspath(model)}: it is not glTF; pass what `trimesh.load` makes of it")
        return model, dict(files or {})
    if isinstance(model, Trimesh):
        model = from_trimesh(model)
    if not isinstance(model, bytes | bytearray | memoryview):
        raise TypeError(f"a model is a path, bytes, a Mesh or a trimesh, not {type(model).__name__}")
    return "<model>", {**(files or {}), "<model>": bytes(model)}


def _environment_keys(environment: StrPath | None) -> dict[str, Any]:
    if environment is None:
        return {}
    if environment == "studio":
        return {"environment.preset": "studio"}
    return {"environment.file": Path(environment).absolute()}


def _checked(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"a material is a Material, not {type(material).__name__}")
    return material


def _object_keys(name: str | None, material: Material | None, settings: Settings | None) -> tuple[str, dict[str, bytes]]:
    """The keys of an `[[object]]`, and the files in memory that they name."""
    keys, textures = _checked(material or Material())._as_keys()
    return _json(keys | ({} if name is None else {"name": name}) | dict(settings or {})), textures


def _json(settings: Settings) -> str:
    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"a setting cannot be a {type(value).__name__}")

    def pair(key: str, value: object) -> str:
        try:
            if value is None:
                raise TypeError("a setting cannot be None")
            return json.dumps([key, value], default=plain, allow_nan=False)
        except ValueError as error:
            raise ValueError(f"{key}: a setting cannot be NaN or infinite") from error
        except TypeError as error:
            raise TypeError(f"{key}: {error}") from error

    return f"[{','.join(pair(*entry) for entry in settings.items())}]"
