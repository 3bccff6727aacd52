"""Writes the benchmarks' own models, which are too large to keep: FOLDER. Needs numpy and Pillow."""

import io
import json
import os
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image


class Glb:
    def __init__(self):
        self.data = bytearray()
        self.json: dict[str, Any] = {key: [] for key in ["bufferViews", "accessors", "images", "textures", "materials", "meshes", "nodes"]}

    def append(self, key, item):
        self.json[key].append(item)
        return len(self.json[key]) - 1

    def view(self, data):
        view = self.append("bufferViews", {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.data += data + bytes(-len(data) % 4)
        return view

    def accessor(self, values, dtype="<f4"):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        return self.append("accessors", {
            "bufferView": self.view(values.tobytes()), "componentType": 5126 if dtype == "<f4" else 5125,
            "type": "SCALAR" if values.shape[1] == 1 else f"VEC{values.shape[1]}", "count": len(values),
            "min": values.min(0).tolist(), "max": values.max(0).tolist(),
        })

    def texture(self, side, seed, middle, spread):
        """Smooth noise, which compresses about as well as a photograph."""
        noise = np.random.default_rng(seed).uniform(-1, 1, (side // 16, side // 16, 3)) * spread + middle
        file = io.BytesIO()
        Image.fromarray(noise.astype(np.uint8)).resize((side, side), Image.BICUBIC).save(file, "PNG", compress_level=2)
        image = self.append("images", {"bufferView": self.view(file.getvalue()), "mimeType": "image/png"})
        return {"index": self.append("textures", {"source": image})}

    def material(self, side, maps=3):
        seed = len(self.json["images"])
        material = {"pbrMetallicRoughness": {"baseColorTexture": self.texture(side, seed, 150, 90), "metallicFactor": 0.3}}
        if maps == 3:
            material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = self.texture(side, seed + 1, 140, 70)
            material["normalTexture"] = self.texture(side, seed + 2, [128, 128, 245], [40, 40, 5])
        return self.append("materials", material)

    def mesh(self, cells, material=None, floor=0):
        """A sphere 1 m across, or a floor of that many metres, of 2 cells² triangles."""
        v, u = (grid.ravel() for grid in np.mgrid[0 : 1 : (cells + 1) * 1j, 0 : 1 : (cells + 1) * 1j])
        around, down, zero = 2 * np.pi * u, np.pi * v, 0 * u
        normal = np.stack([zero, zero + 1, zero] if floor else [np.sin(around) * np.sin(down), np.cos(down), np.cos(around) * np.sin(down)], 1)
        tangent = np.stack([zero + 1, zero, zero, zero + 1] if floor else [np.cos(around), zero, -np.sin(around), zero + 1], 1)
        position = np.stack([u - 0.5, zero, v - 0.5], 1) * floor if floor else normal / 2
        first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
        indices = (first + [0, cells + 1, 1, 1, cells + 1, cells + 2]).ravel()
        attributes = {"POSITION": position, "NORMAL": normal, "TANGENT": tangent, "TEXCOORD_0": np.stack([u, v], 1) * (floor / 4 or 1)}
        primitive = {"attributes": {name: self.accessor(values) for name, values in attributes.items()}, "indices": self.accessor(indices, "<u4")}
        return self.append("meshes", {"primitives": [primitive | ({} if material is None else {"material": material})]})

    def row(self, meshes):
        side = int(np.ceil(np.sqrt(len(meshes))))
        for index, mesh in enumerate(meshes):
            place = [(index % side + 0.5) * 4 / side - 2, (index // side + 0.5) * 4 / side - 2, 0]
            self.append("nodes", {"mesh": mesh, "translation": place, "scale": [3.8 / side] * 3})
        return self

    def write(self, path):
        root = {key: value for key, value in self.json.items() if value}
        root.setdefault("scenes", [{"nodes": list(range(len(root["nodes"])))}])
        root |= {"asset": {"version": "2.0"}, "scene": 0, "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(root).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


def courtyard():
    """Fills the frame with three 1024² textures and eight lights."""
    glb = Glb()
    material = glb.material(1024)
    glb.append("nodes", {"mesh": glb.mesh(8, material, floor=60)})
    sphere = glb.mesh(48, material)
    for x, z in [(x, z) for x in range(-6, 7, 2) for z in range(-9, 2, 2)]:
        glb.append("nodes", {"mesh": sphere, "translation": [x, 0.5, z]})
    lights = [{"type": "directional", "intensity": 2}] + [{"type": "point", "intensity": 1}] * 7
    for index in range(8):
        place = {"translation": [3 * np.cos(index), 1.4, 2 * np.sin(index) - 1]} if index else {"rotation": [-0.48, -0.36, 0, 0.8]}
        glb.append("nodes", place | {"extensions": {"KHR_lights_punctual": {"light": index}}})
    glb.json |= {"extensionsUsed": ["KHR_lights_punctual"], "extensions": {"KHR_lights_punctual": {"lights": lights}}}
    return glb


def textured(materials, side, maps):
    glb = Glb()
    return glb.row([glb.mesh(32, glb.material(side, maps)) for _ in range(materials)])


def spheres(nodes, cells):
    glb = Glb()
    return glb.row([glb.mesh(cells)] * nodes)


def without_webp(path):
    """A GLB with its WebP images as PNG, for readers that lack the extension."""
    glb, data = Glb(), path.read_bytes()
    length = struct.unpack_from("<I", data, 12)[0]
    glb.json, glb.data = json.loads(data[20 : 20 + length]), bytearray(data[28 + length :])
    for image in glb.json["images"]:
        view, file = glb.json["bufferViews"][image["bufferView"]], io.BytesIO()
        Image.open(io.BytesIO(glb.data[view.get("byteOffset", 0) :][: view["byteLength"]])).save(file, "PNG")
        image |= {"bufferView": glb.view(file.getvalue()), "mimeType": "image/png"}
    for texture in glb.json["textures"]:
        texture |= texture.pop("extensions")["EXT_texture_webp"]
    glb.json["extensionsUsed"] = glb.json["extensionsRequired"] = []
    return glb


MODELS = {
    "guitar": lambda: without_webp(Path(os.environ["DIPTYCH_SHARED"], "corpus/gltf/Guitar/photorealistic_guitar.glb")),
    "courtyard": courtyard,
    "textures-15x2k": lambda: textured(5, 2048, 3),
    "textures-10x4k": lambda: textured(10, 4096, 1),
    "textures-10": lambda: textured(10, 1024, 1),
    "textures-100": lambda: textured(100, 1024, 1),
    "nodes-10k": lambda: spheres(10_000, 3),
    "nodes-100k": lambda: spheres(100_000, 3),
    "triangles-500k": lambda: spheres(1, 500),
    "triangles-5m": lambda: spheres(1, 1581),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in MODELS.items():
        if not (folder / f"{name}.glb").exists():
            make().write(folder / f"{name}.glb")
