"""A reference PBR renderer for glTF, which gives the same bytes on every machine.

>>> import diptych
>>> picture = diptych.render("helmet.glb", size=(640, 480))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import RENDER_REVISION, VERSION, Error, Handle, LightHandle, UnavailableError
from ._warnings import RenderWarning

__version__ = VERSION

if TYPE_CHECKING:
    from ._camera import Camera, look_at
    from ._parts import Clip, Light, Material, Mesh
    from ._picture import Comparison, Picture, compare
    from ._renderer import Aovs, Pick, Renderer, render
    from ._scene import Identity, Scene
    from ._trimesh import from_trimesh
else:
    # numpy takes longer to import than most commands take to run, and pytest imports this for every project.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = ("._camera", "._parts", "._picture", "._renderer", "._scene", "._trimesh")
        return next(vars(own)[name] for module in modules if name in vars(own := import_module(module, __name__)))

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "RENDER_REVISION",
    "Aovs",
    "Camera",
    "Clip",
    "Comparison",
    "Error",
    "Handle",
    "Identity",
    "Light",
    "LightHandle",
    "Material",
    "Mesh",
    "Pick",
    "Picture",
    "RenderWarning",
    "Renderer",
    "Scene",
    "UnavailableError",
    "compare",
    "from_trimesh",
    "look_at",
    "render",
]
