"""Prints the Python and WebAssembly tables of docs/performance.md: [python] [wasm].

Run it with a Python that has the wheel, pyrender and Pillow, from a folder whose node_modules has the npm package and poppygl.
DIPTYCH_SHARED is the folder with `corpus/` and `peers/`, and DIPTYCH_MODELS the one that benches/models.py has filled.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import diptych
import numpy as np
from PIL import Image

SHARED = Path(os.environ["DIPTYCH_SHARED"])
MODELS = Path(os.environ["DIPTYCH_MODELS"])
SCENES = {
    "Guitar": MODELS / "guitar.glb",
    "Spheres": SHARED / "corpus/gltf/MetalRoughSpheresNoTextures/MetalRoughSpheresNoTextures.glb",
    "Courtyard": MODELS / "courtyard.glb",
}
SIZE = (640, 480)
VIEWS = 100


def output_of(*command: object, text: str = "") -> Any:
    return json.loads(subprocess.run([*map(str, command)], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout)


def views(model: str, folder: str) -> None:
    """What peers/pyrender_views.py does: a light at the camera, no shadows, and no MSAA, which OSMesa lacks."""
    settings = {"image.samples": 1, "environment.ambient": [0.1] * 3, "image.background": "#ffffff"}
    scene = diptych.Scene(size=SIZE, settings=settings)
    scene.spawn(model)
    assert scene.bounds is not None
    centre, radius = scene.bounds.mean(0), np.linalg.norm(np.diff(scene.bounds, axis=0)) / 2
    light = scene.add_light(diptych.Light())
    renderer = diptych.Renderer("cpu")
    times = []
    for index, angle in enumerate(np.linspace(0, 2 * np.pi, VIEWS, endpoint=False)):
        back = np.array([np.sin(angle), 0, np.cos(angle)])
        start = time.perf_counter()
        scene.camera = diptych.Camera.perspective(40, SIZE, diptych.look_at(centre + back * radius / np.sin(np.radians(20)), centre), float(radius / 10))
        scene.set_light(light, diptych.Light(intensity=3, direction=-back, shadows=False))
        aovs = renderer.render_aovs(scene)
        times.append(1e3 * (time.perf_counter() - start))
        Image.fromarray(aovs.picture[..., :3]).save(f"{folder}/{index:03}.png")
        np.save(f"{folder}/{index:03}.depth.npy", aovs.depths)
    print(json.dumps({"frame_ms": median(times[1:])}))


def timed(*command: object) -> tuple[float, float]:
    """The whole script's seconds, and its median frame's milliseconds."""
    start = time.perf_counter()
    frame = output_of(sys.executable, *command)["frame_ms"]
    return time.perf_counter() - start, frame


def python() -> None:
    for name, model in SCENES.items():
        with tempfile.TemporaryDirectory() as folder:
            peer = (SHARED / "peers/pyrender_views.py", model, "{}x{}".format(*SIZE), VIEWS, folder)
            rounds = np.array([[timed(__file__, "views", model, folder), timed(*peer)] for _ in range(2)])
        own, other = rounds.min(axis=0)
        print(f"| {name} | {own[1]:.1f} ms, {other[1] / own[1]:.1f}x | {own[0]:.2f} s, {other[0] / own[0]:.1f}x |", flush=True)


def wasm() -> None:
    script = Path(__file__).with_name("wasm.mjs").read_text()
    flags = ["--backend=cpu", "--threads=1", "--size={}x{}".format(*SIZE), "--frames=15", "--json"]
    for name, model in SCENES.items():
        found = output_of("node", "--input-type=module", "-", model, text=script)
        frame = found["frame"]
        native, narrow = (output_of(sys.executable, "-m", "diptych", "bench", model, *flags, f"--simd={level}")["fastest_ms"] for level in ("auto", "sse4.2"))
        whole = f"{found['whole']:.0f} ms | {found['poppygl'] / found['whole']:.2f}x | {found['realistic'] / found['whole']:.1f}x"
        print(f"| {name} | {frame:.0f} ms | {frame / native:.1f}x | {frame / narrow:.1f}x | {whole} |", flush=True)


if sys.argv[1:2] == ["views"]:
    views(*sys.argv[2:4])
else:
    for table in sys.argv[1:] or ["python", "wasm"]:
        {"python": python, "wasm": wasm}[table]()
