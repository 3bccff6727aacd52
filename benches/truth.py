"""Holds the path tracer against Cycles and Mitsuba, and prints their tables in the manual: [error] [speed] [shadows].

DIPTYCH is the binary, and DIPTYCH_SHARED the folder with `corpus/` and `peers/`. BPY is a Python that has `bpy`. Needs
numpy, OpenEXR, mitsuba, scipy and trimesh. The converged pictures are kept in target/bench-truth.
"""

import json
import os
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import OpenEXR
import trimesh

Json = dict[str, Any]
Pixels: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", ROOT / "target/release/diptych")
SHARED = Path(os.environ["DIPTYCH_SHARED"]).resolve()
WORK = ROOT / "target/bench-truth"
SKY = SHARED / "corpus/env/qwantani_afternoon_puresky_1k.hdr"
ROOM_LIGHT = SHARED / "corpus/env/lightroom_14b.hdr"
SIZE = "160x120"
CONVERGED = 512
FLOOR_WIDTH = 12


@dataclass
class Case:
    model: Path
    environment: Path
    camera: list[float]  # position, target and vertical angle
    floor: float | None = None  # its height


def write_edited(name: str, data: bytes, edit: Callable[[Json], object]) -> Path:
    """A GLB file, with its JSON changed."""
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])
    edit(document)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + length :]
    path = WORK / f"{name}.glb"
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return path


def write_model(name: str, meshes: list[trimesh.Trimesh], material: Json) -> Path:
    """Every mesh gets the same glTF material."""

    def paint(document: Json) -> None:
        document.update(materials=[material], extensionsUsed=list(material.get("extensions", {})))
        for mesh in document["meshes"]:
            mesh["primitives"][0]["material"] = 0

    return write_edited(name, trimesh.exchange.gltf.export_glb(trimesh.Scene(meshes), include_normals=True), paint)


def public_model(path: str) -> Path:
    """Blender ignores a file's tangents and plays its animations, so both are taken out."""

    def strip(document: Json) -> None:
        document.pop("animations", None)
        for primitive in (primitive for mesh in document["meshes"] for primitive in mesh["primitives"]):
            primitive["attributes"].pop("TANGENT", None)

    return write_edited(Path(path).stem, (SHARED / "corpus/gltf" / path).read_bytes(), strip)


def box(low: list[float], high: list[float]) -> trimesh.Trimesh:
    mesh = trimesh.creation.box(bounds=[low, high])
    mesh.unmerge_vertices()
    return mesh


def ball(name: str, color: list[float], metallic: float, roughness: float, **extensions: Json) -> Case:
    factors = {"baseColorFactor": [*color, 1], "metallicFactor": metallic, "roughnessFactor": roughness}
    material = {"pbrMetallicRoughness": factors, "extensions": {f"KHR_materials_{key}": it for key, it in extensions.items()}}
    return Case(write_model(name, [trimesh.creation.icosphere(4)], material), ROOM_LIGHT, [0, 1, 4, 0, 0, 0, 40], -1.001)


def room() -> Case:
    """Its roof is half open."""
    walls = [([-2, -0.1, -2], [2, 0, 2]), ([-2.1, 0, -2], [-2, 2, 2]), ([2, 0, -2], [2.1, 2, 2]), ([-2, 0, -2.1], [2, 2, -2])]
    rest = [([-2, 0, 2], [2, 2, 2.1]), ([-2, 2, -2], [0.5, 2.1, 2]), ([-1, 0.001, -1], [-0.2, 1, -0.2])]
    factors = {"baseColorFactor": [0.7, 0.6, 0.5, 1], "metallicFactor": 0}
    material = {"pbrMetallicRoughness": factors, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}}
    return Case(write_model("room", [box(*corners) for corners in walls + rest], material), SKY, [0.8, 1.2, 1.9, 0, 0.7, -1, 60])


def cases() -> dict[str, Case]:
    glass: dict[str, Json] = {"transmission": {"transmissionFactor": 1}, "volume": {"thicknessFactor": 2}}
    return {
        "Room": room(),
        "Guitar": Case(public_model("Guitar/photorealistic_guitar.glb"), SKY, [0.6, 2.4, 0.6, 0, -0.1, -0.5, 45], -0.3),
        "CesiumMan": Case(public_model("CesiumMan/CesiumMan.glb"), ROOM_LIGHT, [1, 1.2, 2.2, 0, 0.7, 0, 40], -0.05),
        "Glass": ball("glass", [1, 1, 1], 0, 0, **glass),
        "Rough glass": ball("rough-glass", [1, 1, 1], 0, 0.4, **glass),
        "Plastic": ball("plastic", [0.8, 0.2, 0.1], 0, 0.5),
        "Rough gold": ball("gold", [1, 0.77, 0.34], 1, 0.8),
    }


def read(path: Path) -> Pixels:
    channels = OpenEXR.File(str(path)).channels()
    return np.asarray((channels.get("RGBA") or channels["RGB"]).pixels[..., :3], np.float64)


def block_error(ours: Pixels, theirs: Pixels) -> float:
    a, b = (image.reshape(image.shape[0] // 8, 8, -1, 8, 3).mean((1, 3)) for image in (ours, theirs))
    return float(np.mean(abs(a - b) / (b + 0.02)))


def ours(case: Case, samples: int, size: str = SIZE, *flags: str) -> tuple[Pixels, float]:
    """The picture, and the seconds of the whole command."""
    floor = f"[[object]]\nshape = 'plane'\nscale = {FLOOR_WIDTH}\nposition = [0, {case.floor}, 0]\n"
    floor += "material = { base_color = [0.5, 0.5, 0.5], specular = 0 }"
    scene = WORK / "case.scene.toml"
    scene.write_text(f"""image.integrator = 'path'\npath.samples = {samples}\nenvironment.file = '{case.environment}'
        camera = {{ position = {case.camera[:3]}, target = {case.camera[3:6]}, fov = {case.camera[6]} }}
        [[object]]\nmodel = '{case.model}'\n{"" if case.floor is None else floor}""")
    start = time.perf_counter()
    subprocess.run([BINARY, "render", scene, "--size", size, "--backend=cpu", *flags, "-o", WORK / "ours.exr"], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    return read(WORK / "ours.exr"), seconds


def peer(name: str, case: Case, samples: int, size: str = SIZE, out: Path = WORK / "theirs.exr") -> tuple[Pixels, float]:
    """The picture, and the seconds of rendering alone."""
    python = os.environ.get("BPY", sys.executable) if name == "cycles" else sys.executable
    floor = {} if case.floor is None else {"FLOOR": f"{case.floor},{FLOOR_WIDTH}"}
    words = [python, SHARED / f"peers/{name}_render.py", case.model, case.environment, size, ",".join(map(str, case.camera)), out, samples]
    said = subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True, env=os.environ | floor).stdout
    return read(out), json.loads([line for line in said.splitlines() if line.startswith("{")][-1])["render_s"]


def converged(name: str, case: Case) -> Pixels:
    path = WORK / f"{name}.cycles.exr"
    return read(path) if path.exists() else peer("cycles", case, CONVERGED, out=path)[0]


def error() -> None:
    for name, case in cases().items():
        theirs = converged(name, case)
        traced, raster = (block_error(ours(case, CONVERGED, SIZE, f"--integrator={kind}")[0], theirs) for kind in ("path", "raster"))
        print(f"| {name} | {traced:.1%} | {raster:.0%} |", flush=True)


def frame_ms(*flags: str) -> float:
    """Of the last scene, at 640x480."""
    command = [str(BINARY), "bench", str(WORK / "case.scene.toml"), "--size=640x480", "--backend=cpu", "--frames=3", "--json", *flags]
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["fastest_ms"])


def shadows() -> None:
    flags = ("--integrator=raster", "--set=environment.shadows=true")
    for name, case in cases().items():
        if case.floor is not None and "lass" not in name:
            theirs = converged(name, case)
            own = block_error(ours(case, 1, SIZE, *flags)[0], theirs)
            samples = next(count for count in range(1, CONVERGED) if block_error(ours(case, count)[0], theirs) <= own)
            print(f"| {name} | {own:.1%} | {samples} | {frame_ms(*flags) / frame_ms():.2f} |", flush=True)


def cost(draw: Callable[[int], tuple[Pixels, float]]) -> float:
    """The seconds that a relative RMS noise of 5% in a pixel takes. Each renderer is held to its own picture of more samples."""
    # The quickest of several runs has any compiled code cached, and the difference leaves loading out.
    (few, start), (many, end) = (min((draw(samples) for _ in range(runs)), key=lambda run: run[1]) for samples, runs in ((16, 3), (128, 2)))
    squared_error = np.mean(np.minimum(((few - many) / (many + 0.02)) ** 2, 100)) * 128 / (128 - 16)
    return float((end - start) / (128 - 16) * 16 * squared_error / 0.05**2)


def speed() -> None:
    known = cases()
    for name in ("Room", "Guitar", "CesiumMan", "Glass"):
        # Mitsuba's script has neither a floor nor glass.
        versus = {"cycles": known[name]} | ({} if name == "Glass" else {"mitsuba": replace(known[name], floor=None)})
        costs = [(cost(partial(ours, case)), cost(partial(peer, kind, case))) for kind, case in versus.items()]
        print(f"| {name} | {costs[0][0]:.1f} s | " + " | ".join(f"{theirs / own:.1f}x" for own, theirs in costs) + " |", flush=True)


WORK.mkdir(parents=True, exist_ok=True)
for part in sys.argv[1:] or ["error", "speed", "shadows"]:
    {"error": error, "speed": speed, "shadows": shadows}[part]()
