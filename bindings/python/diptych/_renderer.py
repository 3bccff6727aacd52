"""Drawing scenes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._picture import Picture, StrPath
from ._scene import Identity, Model, Scene, Settings
from ._warnings import warn_all

Backend: TypeAlias = Literal["auto", "cpu", "gpu"]


class Aovs(NamedTuple):
    """A picture, and the nearest surface at each pixel's centre. All but the picture are 0 where nothing is."""

    picture: Picture
    #: Height x width, in metres along the view axis.
    depths: NDArray[np.float32]
    #: Height x width x 3: unit normals in the world, under any normal map.
    normals: NDArray[np.float32]
    #: Height x width: what `Scene.identify` takes.
    ids: NDArray[np.uint32]


class Pick(NamedTuple):
    """The surface at a pixel's centre, in the world."""

    identity: Identity
    position: NDArray[np.float32]
    normal: NDArray[np.float32]


class Renderer:
    """Draws scenes, and keeps its memory and pipelines between them. Each thread needs its own."""

    def __init__(self, backend: Backend = "auto", *, adapter: str | None = None) -> None:
        """With "auto" it takes a hardware GPU if there is one, and with "gpu" any. `adapter` is part of a name."""
        self._renderer = _native.Renderer(backend, adapter)

    @property
    def backend(self) -> Literal["cpu", "gpu"]:
        """The path that draws."""
        return self._renderer.describe()[0]

    @property
    def device(self) -> str:
        """The adapter and its driver, or the SIMD level and the number of threads."""
        return self._renderer.describe()[1]

    @property
    def fallback_reason(self) -> str | None:
        """Why "auto" draws on the CPU, if it does."""
        return self._renderer.describe()[2]

    def render(self, scene: Scene) -> Picture:
        """Draws for the scene's `image.display`: by default, as uint8."""
        picture, warnings = self._renderer.render(scene._scene, False)
        warn_all(warnings)
        return picture.view(Picture)

    def render_linear(self, scene: Scene) -> Picture:
        """Draws linear light as float32, before exposure and tone mapping."""
        picture, warnings = self._renderer.render(scene._scene, True)
        warn_all(warnings)
        return picture.view(Picture)

    def render_aovs(self, scene: Scene) -> Aovs:
        """Draws a picture with its depths, normals and ids."""
        (picture, depths, normals, ids), warnings = self._renderer.render_aovs(scene._scene)
        warn_all(warnings)
        return Aovs(picture.view(Picture), depths[..., 0], normals, ids[..., 0])

    def pick(self, scene: Scene, column: int, row: int) -> Pick | None:
        """What a pixel shows; `None` for the background."""
        picked = self._renderer.pick(scene._scene, (column, row))
        if picked is None:
            return None
        identity, position, normal = picked
        return Pick(Identity(*identity), np.array(position, np.float32), np.array(normal, np.float32))


def render(
    source: Model,
    *,
    size: tuple[int, int] | None = None,
    environment: StrPath | None = None,
    settings: Settings | None = None,
    variant: str | None = None,
    files: Mapping[str, bytes] | None = None,
    asset_root: StrPath | None = None,
    strict: bool = False,
    backend: Backend = "cpu",
) -> Picture:
    """Loads a `Scene`, and draws it once. One picture seldom repays opening a GPU."""
    scene = Scene(
        source,
        size=size,
        environment=environment,
        settings=settings,
        variant=variant,
        files=files,
        asset_root=asset_root,
        strict=strict,
    )
    return Renderer(backend).render(scene)
